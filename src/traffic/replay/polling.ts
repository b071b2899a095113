import { firstAbove } from '../../base/bisect.js';
import { saysRead } from '../calls/effect.js';
import { isPassingFault } from '../calls/wire.js';
import type { IndexedTake, RecordedCall } from './recorded.js';
import { answeredOf, answerOf } from './recorded.js';
import { differInOneTake } from './world/differences.js';
import type { CallIdentity } from './writes.js';
import { isAboutData, touches } from './writes.js';

/*
 * One read may have several answers in one state. With nothing between them, time alone changed the answer, and they
 * are served in turn. With a call between them that could have changed it, that call may be a write in disguise:
 *
 *   GET /stock -> 5    POST /reserve -> 400    GET /stock -> 4
 *
 * A session gets 4 only once it has made that call too, and 5 until then. Both are right, whichever the cause was.
 */

/** A call that may have changed an answer, and how many such calls its take had made by then. */
export interface SuspectCall {
  call: RecordedCall;
  count: number;
}

/** Only the last so many calls between two answers are looked at. */
const MAX_SUSPECTS = 20;

function mayBeWriteInDisguise({ kind, effect, rules, tool, protocol }: CallIdentity): boolean {
  if (kind !== 'tool') return false;
  return effect === 'write' || !(rules.readOnly || saysRead(tool) || protocol.name === 'graphql');
}

function couldHaveChanged({ subject, write }: RecordedCall, asked: CallIdentity): boolean {
  // A write that counts and is not in the state was declared to leave this call alone.
  return !write && subject.key !== asked.key && touches(subject, asked) && mayBeWriteInDisguise(subject);
}

/** The suspects of each take's polling sequences. They are found when a sequence is first served. */
export class PollingSuspects {
  private readonly byRun = new Map<readonly RecordedCall[], SuspectCall[][]>();
  private readonly counts = new Map<IndexedTake, Map<RecordedCall, number>>();

  private countOf(call: RecordedCall): number {
    let counts = this.counts.get(call.take);
    if (!counts) {
      const made = new Map<string, number>();
      counts = new Map();
      for (const one of call.take.calls) {
        made.set(one.subject.key, (made.get(one.subject.key) ?? 0) + 1);
        counts.set(one, made.get(one.subject.key) as number);
      }
      this.counts.set(call.take, counts);
    }
    return counts.get(call) as number;
  }

  private between(earlier: RecordedCall, later: RecordedCall): SuspectCall[] {
    const { calls } = later.take;
    const indexOf = ({ position }: RecordedCall): number =>
      firstAbove(calls, position, (call) => call.position);
    const found: RecordedCall[] = [];
    for (let at = indexOf(later) - 2; at >= indexOf(earlier) && found.length < MAX_SUSPECTS; at--)
      if (couldHaveChanged(calls[at] as RecordedCall, later.subject)) found.push(calls[at] as RecordedCall);
    if (found.length === 0 || !isAboutData(later.subject)) return [];
    // A retry after an outage needs no cause.
    if ([earlier, later].some((call) => isPassingFault(answerOf(call)))) return [];
    const hasChanged = differInOneTake({ mine: answeredOf(later), theirs: answeredOf(earlier) });
    return hasChanged ? found.map((call) => ({ call, count: this.countOf(call) })) : [];
  }

  /** For each answer of the run: the calls that could have made it differ from the one before. */
  of(run: readonly RecordedCall[]): readonly SuspectCall[][] {
    const suspects =
      this.byRun.get(run) ??
      run.map((call, at) => (at === 0 ? [] : this.between(run[at - 1] as RecordedCall, call)));
    this.byRun.set(run, suspects);
    return suspects;
  }
}

/** An agent that waits for an answer which will not come must not wait for ever. */
const MAX_REPEATS = 5;

/** Where one session is in each polling sequence. */
export class PollingProgress {
  /** How many answers of a run are used up. */
  private readonly cursors = new Map<readonly RecordedCall[], number>();
  private readonly repeats = new Map<RecordedCall, number>();
  private readonly made = new Map<string, number>();

  constructor(private readonly suspects: PollingSuspects) {}

  /** Counts a call that was served and is no write of the state. */
  noteMade(call: CallIdentity): void {
    if (mayBeWriteInDisguise(call)) this.made.set(call.key, (this.made.get(call.key) ?? 0) + 1);
  }

  private readonly isMade = ({ call, count }: SuspectCall): boolean =>
    (this.made.get(call.subject.key) ?? 0) >= count;

  /** The index of the answer that is due, which is past the end once all are used up; or the calls that are lacking. */
  due(run: readonly RecordedCall[]): number | SuspectCall[] {
    const cursor = this.cursors.get(run) ?? 0;
    if (run.length === 1) return cursor;
    const all = this.suspects.of(run);
    let due = cursor;
    for (let at = Math.max(cursor, 1); at < run.length; at++) {
      const suspects = all[at] as SuspectCall[];
      if (suspects.length === 0) continue;
      if (suspects.every(this.isMade)) {
        due = at;
        continue;
      }
      const isStuck = at === due && (this.repeats.get(run[at] as RecordedCall) ?? 0) >= MAX_REPEATS;
      if (isStuck || suspects.some(this.isMade)) return suspects.filter((suspect) => !this.isMade(suspect));
      return Math.min(due, at - 1);
    }
    return due;
  }

  /** Notes that the answer at this index was served. */
  advance(run: readonly RecordedCall[], index: number): void {
    const next = run[index + 1];
    if (next && this.cursors.get(run) === index + 1)
      this.repeats.set(next, (this.repeats.get(next) ?? 0) + 1);
    this.cursors.set(run, index + 1);
  }
}
