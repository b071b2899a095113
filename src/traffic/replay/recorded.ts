import type { Call } from '../calls/call.js';
import type { WireRequest, WireResponse } from '../calls/wire.js';
import type { StoredCall, Take } from '../recordings/format.js';
import { Ledger, type WriteTotal } from './ledger.js';
import type { PlayedAnswer, PlayedTake } from './played-take.js';
import { Race } from './races.js';
import type { AnsweredInTake } from './world/answered.js';
import type { AgreedAnswers } from './world/world.js';
import { type CallIdentity, callIdentityOf, touches, type Write } from './writes.js';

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
  racing: Race | undefined;
  answered: boolean;
  answer: PlayedAnswer | undefined;
  /** What other takes answered alike, in the same state. */
  agreed?: AgreedAnswers;
  /** Another take polled on from here to a later answer. */
  stopsEarly?: boolean;
  /** It shows how takes pair up, or that they disagree. Without it, other calls would be served differently. */
  isEvidence?: boolean;
}

/** A take with the state of each call worked out under today's rules. */
export class IndexedTake {
  readonly calls: RecordedCall[] = [];
  /** Equal writes, in order, by id. */
  readonly writes = new Map<number, RecordedCall[]>();

  /** A higher `rank` is a newer take. `seen` gets each call once, while it is at hand. */
  constructor(
    readonly file: Take,
    readonly played: PlayedTake,
    readonly rank: number,
    private readonly seen: (call: Call) => void,
  ) {
    played.forEachCall((call, position) => {
      seen(call);
      this.calls.push(this.recordedCall(call, position));
    });
    if (this.writes.size > 0) this.workOutStates();
  }

  /** The same take, indexed again after its calls were renamed or its rules changed. */
  withCalls(played: PlayedTake): IndexedTake {
    return new IndexedTake(this.file, played, this.rank, this.seen);
  }

  get unfolded(): PlayedTake['unfolded'] {
    return this.played.unfolded;
  }

  private recordedCall(call: Call, position: number): RecordedCall {
    const stored = this.file.calls[position] as StoredCall;
    const write = this.played.writeAt(position, call);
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
      answer: undefined,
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
    const writes = this.calls.filter(({ write }) => write);
    const byEnd = this.calls.toSorted((a, b) => a.end - b.end);
    const [started, ended] = [new Ledger(), new Ledger()];
    let next = 0;
    const endCallsBefore = (position: number): void => {
      for (let call = byEnd[next]; call && call.end < position; call = byEnd[++next]) {
        const { write, subject } = call;
        const itself = Number(write !== undefined && touches(write, subject));
        const count = started.stateOf(subject).count - call.state.count - itself;
        if (count > 0) call.racing = new Race(call, count, writes);
        if (write) ended.add(write);
      }
    };
    for (const call of this.calls) {
      endCallsBefore(call.position);
      call.state = ended.stateOf(call.subject);
      if (call.write) started.add(call.write);
    }
    endCallsBefore(Number.POSITIVE_INFINITY);
  }

  requestAt(position: number): WireRequest {
    return this.played.requestAt(position);
  }

  responseAt(position: number): WireResponse | undefined {
    return this.played.answerAt(position)?.response;
  }

  /** The whole call again; the index keeps only what matching needs. */
  resolve({ position }: RecordedCall): Call {
    return this.played.callAt(position) as Call;
  }
}

const EMPTY = new Ledger();

/** The answer's bytes are built on first use, and then kept. */
export function playedAnswerOf(recorded: RecordedCall): PlayedAnswer {
  recorded.answer ??= recorded.take.played.answerAt(recorded.position);
  return recorded.answer as PlayedAnswer;
}

export function answerOf(recorded: RecordedCall): WireResponse {
  return playedAnswerOf(recorded).response;
}

/** An answered call, in the form in which two are compared. */
export function answeredOf(recorded: RecordedCall): AnsweredInTake {
  const { take, position } = recorded;
  return { take: take.played, position, call: take.resolve(recorded), response: answerOf(recorded) };
}
