import { firstAbove } from '../../base/bisect.js';
import type { AppliedWrite } from './alignment.js';
import type { IndexedTake, RecordedCall } from './recorded.js';

/**
 * How far a session is through a take's writes. It settles the usual case of a race without going through the writes
 * that overlapped, of which there may be thousands. A `false` only means that they must be gone through.
 *
 *   take      A ├────┤   C ├──────┤
 *             B   ├────┤   D ├──────┤
 *
 * After B, A and D, every write that had ended before D began is made, and none began after C ended. So C may come next.
 */
export class RaceProgress {
  private readonly byStart: RecordedCall[];
  private readonly byEnd: RecordedCall[];
  private readonly made = new Set<RecordedCall>();
  private checked = 0;
  private lastStart = -1;
  /** The first write in `byEnd` that is not made. */
  private unmade = 0;

  constructor(
    private readonly take: IndexedTake,
    private readonly applied: readonly AppliedWrite[],
  ) {
    this.byStart = take.calls.filter(({ write }) => write);
    this.byEnd = this.byStart.toSorted((a, b) => a.end - b.end);
  }

  /** Whether the take has every write of the session. */
  private isWithinTake(): boolean {
    for (; this.checked < this.applied.length; this.checked++) {
      const { write, occurrence } = this.applied[this.checked] as AppliedWrite;
      const twin = this.take.writes.get(write.id)?.[occurrence];
      if (!twin) return false;
      this.made.add(twin);
      this.lastStart = Math.max(this.lastStart, twin.position);
    }
    while (this.made.has(this.byEnd[this.unmade] as RecordedCall)) this.unmade++;
    return true;
  }

  /** True if the session has skipped no write that had ended, and has made none that began after the call ended. */
  allows({ position, end }: RecordedCall): boolean {
    if (!this.isWithinTake()) return false;
    const firstUnmadeEnd = this.byEnd[this.unmade]?.end ?? Number.POSITIVE_INFINITY;
    return this.lastStart < end && firstUnmadeEnd > Math.max(position, this.lastStart);
  }

  /** True if the session has made just the writes that began before the call. */
  isJustBefore({ position }: RecordedCall): boolean {
    if (!this.isWithinTake() || this.lastStart >= position) return false;
    return this.made.size === firstAbove(this.byStart, position - 1, (write) => write.position);
  }
}
