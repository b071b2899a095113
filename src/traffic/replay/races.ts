import { firstAbove } from '../../base/bisect.js';
import type { RecordedCall } from './recorded.js';
import { touches } from './writes.js';

/** When 4,000 writes overlap, keeping each one's list of the others would take gigabytes. */
const MOST_KEPT = 64;

/** The writes that touch a call and overlapped it: the call may stand on either side of each. */
export class Race {
  private kept: RecordedCall[] | undefined;

  /** `writesOfTake` are in order of their start. */
  constructor(
    private readonly call: RecordedCall,
    readonly count: number,
    private readonly writesOfTake: readonly RecordedCall[],
  ) {}

  /** In order of their start. */
  get writes(): readonly RecordedCall[] {
    if (this.kept) return this.kept;
    const { call, writesOfTake } = this;
    const found: RecordedCall[] = [];
    let at = firstAbove(writesOfTake, call.end, ({ position }) => position);
    while (found.length < this.count && at > 0) {
      const other = writesOfTake[--at] as RecordedCall;
      if (other !== call && other.end > call.position && touches(other.subject, call.subject))
        found.push(other);
    }
    found.reverse();
    if (this.count <= MOST_KEPT) this.kept = found;
    return found;
  }
}

export function addToRuns(runs: Map<number, RecordedCall[][]>, state: number, call: RecordedCall): void {
  const inState = runs.get(state);
  const last = inState?.at(-1);
  if (last?.[0]?.take === call.take) last.push(call);
  else if (inState) inState.push([call]);
  else runs.set(state, [[call]]);
}

/** One key's answers that overlapped a write, filed under the numbers of writes that they may stand after. */
export class RacedAnswers {
  private readonly calls: RecordedCall[] = [];
  private filed: Map<number, RecordedCall[][]> | undefined;
  /** How many numbers share a place. It is as wide as the widest long race, so that no call is in many places. */
  private width = 1;

  add(call: RecordedCall, { count }: Race): void {
    this.calls.push(call);
    if (count > MOST_KEPT) this.width = Math.max(this.width, count);
    this.filed = undefined;
  }

  /** For each take, oldest first: the answers that may stand after so many writes, and perhaps a few more. */
  after(writes: number): readonly RecordedCall[][] {
    const placeOf = (count: number): number => Math.floor(count / this.width);
    if (!this.filed) {
      this.filed = new Map();
      for (const call of this.calls) {
        const last = placeOf(call.state.count + (call.racing?.count ?? 0));
        for (let place = placeOf(call.state.count); place <= last; place++)
          addToRuns(this.filed, place, call);
      }
    }
    return this.filed.get(placeOf(writes)) ?? [];
  }
}
