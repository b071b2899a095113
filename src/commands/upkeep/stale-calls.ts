import type { Take } from '../../traffic/recordings/format.js';
import { Ledger } from '../../traffic/replay/ledger.js';
import type { IndexedTake, RecordedCall } from '../../traffic/replay/recorded.js';
import { isInterwoven, withCallsAt } from './recordings.js';

export interface Cleaned {
  take: Take;
  dropped: RecordedCall[];
  /** They stay in the file, but came after a dropped write that touches them, so no session reaches them. */
  stranded: RecordedCall[];
}

/**
 * Without its definition, or the exchanges around it, a write may read as harmless, and then nothing can mark where it stood.
 * Every call on its upstream that was not over by then goes with it.
 */
function cutAfterLostWrites(before: IndexedTake, after: IndexedTake, stale: Set<number>): void {
  const writes = after.calls.filter(({ write }) => write).map(({ position }) => position);
  const [counted, stillWrites] = [new Set(writes), new Set(isInterwoven(after) ? [] : writes)];
  const cuts = new Map<string, number>();
  for (let size = -1; size !== stale.size; ) {
    size = stale.size;
    for (const { position, end, write, subject } of before.calls) {
      const cut = cuts.get(subject.upstream) ?? Number.POSITIVE_INFINITY;
      if (end > cut) stale.add(position);
      if ((write || counted.has(position)) && stale.has(position) && !stillWrites.has(position))
        cuts.set(subject.upstream, Math.min(cut, position));
    }
  }
}

function strandedBy(stale: ReadonlySet<number>, { calls }: IndexedTake): RecordedCall[] {
  const lost = new Ledger();
  const stranded = new Set<RecordedCall>();
  const isLost = (call: RecordedCall): boolean => stale.has(call.position) || stranded.has(call);
  for (const call of calls) {
    // A call may still stand before a write that it raced.
    const raced =
      call.racing?.writes.filter((other) => other.position < call.position && isLost(other)).length ?? 0;
    if (call.answered && !isLost(call) && lost.stateOf(call.subject).count > raced) stranded.add(call);
    if (call.write && isLost(call)) lost.add(call.write);
  }
  return [...stranded];
}

/**
 * Takes out the calls at the `stale` positions, given the take under the old tools and under the new.
 * A write leaves its request with no answer: nothing matches that, and later answers keep the state that they belong to.
 */
export function withoutStale(before: IndexedTake, after: IndexedTake, stale: Set<number>): Cleaned {
  cutAfterLostWrites(before, after, stale);
  const lastEnds = new Map<string, number>();
  for (const { subject, position, end } of after.calls)
    if (!stale.has(position))
      lastEnds.set(subject.upstream, Math.max(end, lastEnds.get(subject.upstream) ?? 0));
  const marks = after.calls.filter(
    ({ write, position }) => write && stale.has(position) && position < (lastEnds.get(write.upstream) ?? 0),
  );
  const marked = new Set(marks.map(({ position }) => position));
  const { file } = after;
  const unanswered = {
    ...file,
    calls: file.calls.map((call, position) => (marked.has(position) ? { ...call, response: null } : call)),
    moments: file.moments?.map((moment, position) => (marked.has(position) ? {} : moment)),
  };
  return {
    take: withCallsAt(unanswered, (position) => !stale.has(position) || marked.has(position)),
    dropped: before.calls.filter(({ position, answered }) => answered && stale.has(position)),
    stranded: strandedBy(stale, after),
  };
}
