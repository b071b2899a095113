import { JsonTooDeep } from '../../base/json/value.js';
import type { Call, UnfoldedCall } from '../calls/call.js';
import { IdempotencyKeys } from '../calls/idempotency.js';
import { type OriginPair, OriginSwap } from '../calls/origins.js';
import { PROTOCOLS } from '../calls/protocols.js';
import type { Resolver } from '../calls/resolver.js';
import type { WireRequest, WireResponse } from '../calls/wire.js';
import type { StoredCall, Take } from '../recordings/format.js';
import { requestOf, responseOf } from '../recordings/stored-call.js';
import { fixtureKey } from './fixture-key.js';
import { Ledger, type WriteTotal } from './ledger.js';
import { type CallIdentity, callIdentityOf, touches, type Write, writeOf } from './writes.js';

/** One call of a take, with its place among the take's writes. */
export interface RecordedCall {
  take: IndexedTake;
  /** Its place in the take, which is also when it started. */
  position: number;
  /** When it was answered, between two positions. */
  end: number;
  subject: CallIdentity;
  write: Write | undefined;
  /** How many equal writes came before it. */
  occurrence: number;
  /** The writes that touch it and had ended when it started. */
  state: WriteTotal;
  /** The writes that touch it and overlapped it: it may stand on either side of each. */
  racing: RecordedCall[] | undefined;
  answered: boolean;
  response: WireResponse | undefined;
}

function swapInto<T extends WireRequest | WireResponse>(message: T, swap: OriginSwap | undefined): T {
  return swap
    ? { ...message, headers: swap.headers(message.headers), body: swap.body(message.body, message.headers) }
    : message;
}

/** A take with the state of each call worked out under today's rules. */
export class IndexedTake {
  readonly calls: RecordedCall[] = [];
  /** Equal writes, in order, by id. */
  readonly writes = new Map<number, RecordedCall[]>();
  /** By position: the calls that are not looked up as they are stored. */
  readonly unfolded: ReadonlyMap<number, UnfoldedCall> = new Map();
  /** From the origins of that time to today's. */
  private readonly moved: OriginSwap | undefined;

  /** A higher `rank` is a newer take. `seen` gets each call once, while it is at hand. */
  constructor(
    readonly file: Take,
    /** The same, as it is served: with the placeholders that all takes share. */
    private readonly played: Take,
    readonly rank: number,
    private readonly resolvers: ReadonlyMap<string, Resolver>,
    seen: (call: Call) => void,
  ) {
    const pairs = Object.entries(file.origins).map(
      ([name, from]): OriginPair => ({ from, to: resolvers.get(name)?.upstream.origin ?? from }),
    );
    this.moved = pairs.some(({ from, to }) => from !== to)
      ? new OriginSwap(pairs, { alsoPercentEncoded: true })
      : undefined;
    for (const protocol of PROTOCOLS) {
      const { takes } = protocol;
      if (!takes || !file.calls.some(takes.mayOwn)) continue;
      const positions = [...file.calls.keys()].filter(
        (position) => this.tryResolve(position)?.protocol === protocol,
      );
      this.unfolded = new Map([...this.unfolded, ...takes.unfold(played, positions)]);
    }
    const idempotencyKeys = new IdempotencyKeys();
    file.calls.forEach((stored, position) => {
      const resolved = this.tryResolve(position);
      if (!resolved) return;
      const call = file.fixture ? resolved : idempotencyKeys.note(resolved);
      seen(call);
      this.calls.push(this.recordedCall(call, stored, position));
    });
    if (this.writes.size > 0) this.workOutStates();
  }

  private tryResolve(position: number): Call | undefined {
    const stored = this.file.calls[position] as StoredCall;
    try {
      const resolver = this.resolvers.get(stored.upstream);
      const call = resolver?.resolve(this.requestAt(position));
      if (!call || !this.file.fixture) return call;
      return { ...call, key: fixtureKey(call, stored.tool ?? call.tool, resolver?.upstream.manifest) };
    } catch (error) {
      // The proxy refuses such a request, so it can never be asked for.
      if (error instanceof JsonTooDeep) return undefined;
      throw error;
    }
  }

  private recordedCall(call: Call, stored: StoredCall, position: number): RecordedCall {
    const write = call.effect === 'write' ? writeOf(call, this.responseAt(position)) : undefined;
    const equals = write && (this.writes.get(write.id) ?? []);
    const recorded: RecordedCall = {
      take: this,
      position,
      end: position + (this.unfolded.get(position)?.overlaps ?? stored.overlaps ?? 0) + 0.5,
      subject: write ?? callIdentityOf(call),
      write,
      occurrence: equals?.length ?? 0,
      state: EMPTY.stateOf(call),
      racing: undefined,
      answered: stored.response !== null,
      response: undefined,
    };
    if (write && equals?.push(recorded) === 1) this.writes.set(write.id, equals);
    return recorded;
  }

  private workOutStates(): void {
    // Equal writes cannot be told apart, so the first to start may as well be the first to end.
    for (const equals of this.writes.values()) {
      const ends = equals.map(({ end }) => end).sort((a, b) => a - b);
      for (const call of equals) call.end = ends[call.occurrence] as number;
    }
    const ledger = new Ledger();
    let open: RecordedCall[] = [];
    for (const call of this.calls) {
      for (const { write, end } of open) if (write && end < call.position) ledger.add(write);
      open = open.filter(({ end }) => end > call.position);
      call.state = ledger.stateOf(call.subject);
      for (const other of open) {
        race(call, other);
        race(other, call);
      }
      open.push(call);
    }
  }

  requestAt(position: number): WireRequest {
    const stored =
      this.unfolded.get(position)?.request ?? requestOf(this.played.calls[position] as StoredCall);
    const request = swapInto(stored, this.moved);
    return this.moved ? { ...request, target: this.moved.text(request.target) } : request;
  }

  responseAt(position: number): WireResponse | undefined {
    const response = this.unfolded.get(position)?.response ?? responseOf(this.played, position);
    return response && swapInto(response, this.moved);
  }

  /** The whole call again; the index keeps only what matching needs. */
  resolve({ position }: RecordedCall): Call {
    return this.tryResolve(position) as Call;
  }
}

const EMPTY = new Ledger();

function race(call: RecordedCall, other: RecordedCall): void {
  if (!other.write || !touches(other.write, call.subject)) return;
  call.racing ??= [];
  call.racing.push(other);
}

/** The answer's bytes are built on first use, and then kept. */
export function answerOf(recorded: RecordedCall): WireResponse {
  recorded.response ??= recorded.take.responseAt(recorded.position);
  return recorded.response as WireResponse;
}
