import { JsonTooDeep } from '../../base/json/value.js';
import type { Call, LoosenedValue, UnfoldedCall } from '../calls/call.js';
import { effectShownBy } from '../calls/effect.js';
import { IdempotencyKeys, reusingIdempotencyKey } from '../calls/idempotency.js';
import type { OriginPair } from '../calls/origins.js';
import { OriginSwap } from '../calls/origins.js';
import { PROTOCOLS } from '../calls/protocols.js';
import type { Resolver } from '../calls/resolver.js';
import { decodedText } from '../calls/text-encodings.js';
import { NO_BYTES, type WireRequest, type WireResponse } from '../calls/wire.js';
import type { StoredCall, Take } from '../recordings/format.js';
import { headerList, momentAt, requestOf, responseOf } from '../recordings/stored-call.js';
import type { Renaming } from '../values/renaming.js';
import type { RenamedCall } from '../values/subject.js';
import { subjectOf } from '../values/subject.js';
import { EarlierAnswers } from './earlier-answers.js';
import { fixtureKey } from './fixture-key.js';
import { redactedSizes, withListedSizes } from './listed-sizes.js';
import { madeUpIn } from './loosening/made-up.js';
import type { RecordedWords } from './recorded-words.js';
import type { AnsweredInTake } from './world/answered.js';
import { TakeClock } from './world/clock.js';
import type { Write } from './writes.js';
import { writeOf } from './writes.js';

/** What a call takes over from the call of a newer take that it agrees with. */
export interface AdoptedValues {
  writeId?: number;
  madeUp?: readonly LoosenedValue[];
}

export interface PlayedAnswer {
  response: WireResponse;
  /** One that is `unclear` under the names that all takes share is left as it is stored, and never served. */
  naming: 'stored' | 'renamed' | 'unclear';
}

/** What all takes of an index are read with. */
export interface ReadingRules {
  resolvers: ReadonlyMap<string, Resolver>;
  /** Adds to a call's key what the config alone cannot tell. */
  refinedKey(call: Call, sentAt: number): string;
  /** Each take adds its own. */
  words?: RecordedWords;
}

function swapInto<T extends WireRequest | WireResponse>(message: T, swap: OriginSwap | undefined): T {
  return swap
    ? { ...message, headers: swap.headers(message.headers), body: swap.body(message.body, message.headers) }
    : message;
}

/** A take's calls as replay reads them: with today's origins and rules, and with the names that all takes share. */
export class PlayedTake {
  readonly clock: TakeClock;
  /** By position: the calls that are not looked up as they are stored. */
  unfolded: ReadonlyMap<number, UnfoldedCall> = new Map();
  /** From the origins of that time to today's. */
  private readonly moved: OriginSwap | undefined;
  /** By position: whose idempotency key a write uses again. */
  private readonly reuses = new Map<number, string>();
  private readonly sizes: ReadonlyMap<string, number>;
  private readonly earlier = new EarlierAnswers(
    (position) => this.storedResponseAt(position)?.body ?? NO_BYTES,
    (position) => this.resolve(position)?.kind === 'model',
  );
  private renaming: Renaming | undefined;
  private adopted: ReadonlyMap<number, AdoptedValues> | undefined;

  constructor(
    readonly file: Take,
    private readonly rules: ReadingRules,
  ) {
    this.clock = new TakeClock(file);
    this.sizes = redactedSizes(file);
    const pairs = Object.entries(file.origins).map(
      ([name, from]): OriginPair => ({ from, to: rules.resolvers.get(name)?.upstream.origin ?? from }),
    );
    this.moved = pairs.some(({ from, to }) => from !== to)
      ? new OriginSwap(pairs, { alsoPercentEncoded: true })
      : undefined;
    for (const protocol of PROTOCOLS) {
      const { takes } = protocol;
      if (!takes || !file.calls.some(takes.mayOwn)) continue;
      const positions = [...file.calls.keys()].filter(
        (position) => this.resolve(position)?.protocol === protocol,
      );
      this.unfolded = new Map([...this.unfolded, ...takes.unfold(file, positions)]);
    }
    rules.words?.addLater(() => this.storedTexts());
  }

  get words(): RecordedWords | undefined {
    return this.rules.words;
  }

  private *storedTexts(): Generator<string> {
    for (const position of this.file.calls.keys()) {
      const [request, response] = [this.storedRequestAt(position), this.storedResponseAt(position)];
      yield request.target;
      for (const { headers, body } of response ? [request, response] : [request])
        yield* [headers.join(), decodedText(body).text];
    }
  }

  /** The same take under other names. It follows the renaming as that grows. */
  renamed(renaming: Renaming, adopted: ReadonlyMap<number, AdoptedValues>): PlayedTake {
    return Object.assign(Object.create(PlayedTake.prototype), this, { renaming, adopted });
  }

  private storedRequestAt(position: number): WireRequest {
    const stored = this.unfolded.get(position)?.request ?? requestOf(this.file.calls[position] as StoredCall);
    const request = swapInto(stored, this.moved);
    return this.moved ? { ...request, target: this.moved.text(request.target) } : request;
  }

  private storedResponseAt(position: number): WireResponse | undefined {
    const response = this.unfolded.get(position)?.response ?? responseOf(this.file, position);
    return response && withListedSizes(swapInto(response, this.moved), this.sizes);
  }

  private resolve(position: number, request = this.storedRequestAt(position)): Call | undefined {
    try {
      return this.rules.resolvers.get((this.file.calls[position] as StoredCall).upstream)?.resolve(request);
    } catch (error) {
      // The proxy refuses such a request, so it can never be asked for.
      if (error instanceof JsonTooDeep) return undefined;
      throw error;
    }
  }

  /** Most messages hold nothing to rename, so the subject is worked out only when it is asked for. */
  private renamedCallAt(position: number): RenamedCall {
    let subject: RenamedCall['subject'] | undefined;
    const find = (call = this.resolve(position)): RenamedCall['subject'] =>
      call ? subjectOf(call) : { noun: '' };
    return {
      position,
      get subject() {
        subject ??= find();
        return subject;
      },
    };
  }

  requestAt(position: number): WireRequest {
    const request = this.storedRequestAt(position);
    return this.renaming?.isEmpty === false
      ? this.renaming.request(request, this.renamedCallAt(position))
      : request;
  }

  /** Undefined when no answer came. */
  answerAt(position: number): PlayedAnswer | undefined {
    const stored = this.storedResponseAt(position);
    if (!stored) return undefined;
    const renamed =
      this.renaming?.isEmpty === false
        ? this.renaming.response(stored, this.renamedCallAt(position))
        : stored;
    if (!renamed) return { response: stored, naming: 'unclear' };
    return { response: renamed, naming: renamed === stored ? 'stored' : 'renamed' };
  }

  /** A time's age is by its own take's clock, so it is read from the call as it was before any renaming. */
  private refinedKey(call: Call, position: number): string {
    if (call.rules.aged.length === 0) return this.rules.refinedKey(call, 0);
    const stored = this.renaming?.isEmpty === false ? this.resolve(position) : undefined;
    return this.rules.refinedKey(stored ? { ...call, args: stored.args } : call, this.clock.sentAt(position));
  }

  private withKey(call: Call, position: number): Call {
    const { file, rules } = this;
    const stored = file.calls[position] as StoredCall;
    const manifest = rules.resolvers.get(call.upstream)?.upstream.manifest;
    const key = file.fixture
      ? fixtureKey(call, stored.tool ?? call.tool, manifest)
      : this.refinedKey(call, position);
    const effect = effectShownBy(call, stored.response?.status);
    return key === call.key && effect === call.effect ? call : { ...call, key, effect };
  }

  /** Undefined for a call that can never be asked for. */
  callAt(position: number): Call | undefined {
    const call = this.resolve(position, this.requestAt(position));
    return call && this.withKey(reusingIdempotencyKey(call, this.reuses.get(position)), position);
  }

  /** Every call in turn. Only this finds which writes are retries, so it comes before any other reading. */
  forEachCall(visit: (call: Call, position: number) => void): void {
    const idempotencyKeys = new IdempotencyKeys();
    for (const position of this.file.calls.keys()) {
      const resolved = this.resolve(position, this.requestAt(position));
      if (!resolved) continue;
      const call = this.file.fixture ? resolved : idempotencyKeys.note(resolved);
      if (call.keyed.reusesIdempotencyKey) this.reuses.set(position, call.keyed.reusesIdempotencyKey);
      visit(this.withKey(call, position), position);
    }
  }

  writeAt(position: number, call = this.callAt(position)): Write | undefined {
    if (call?.effect !== 'write' || this.unfolded.get(position)?.isRejected) return undefined;
    const write = writeOf(call, this.answerAt(position)?.response);
    return write && { ...write, id: this.adopted?.get(position)?.writeId ?? write.id };
  }

  answeredAt(position: number): AnsweredInTake | undefined {
    const [call, answer] = [this.callAt(position), this.answerAt(position)];
    return call && answer && { take: this, position, call, response: answer.response };
  }

  /** What the agent made up for this call, as it stands in the answers under the shared names. */
  madeUpAt(position: number, call: Call): readonly LoosenedValue[] {
    return (
      this.adopted?.get(position)?.madeUp ?? madeUpIn(call, headerList(momentAt(this.file, position)?.echoed))
    );
  }

  hasEchoedIds(position: number): boolean {
    return momentAt(this.file, position)?.echoed !== undefined;
  }

  /** Whether the API had shown this value before the call at that position. */
  showedBefore(value: string, position: number): boolean {
    return this.earlier.show(value, position);
  }
}
