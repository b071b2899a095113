import type { IndexedTake, RecordedCall } from './recorded.js';
import { mustKeepOrder, type Subject, touches, type Write } from './writes.js';

/** A write of the session, as it was served. */
export interface AppliedWrite {
  write: Write;
  occurrence: number;
  /** The sum of its own state at that moment. */
  sum: number;
  servedFrom: IndexedTake | undefined;
}

/**
 * Equal sums show that a session and a take hold the same writes; this checks their order. Two writes can be the wrong
 * way round only if one of them met another state in the session than in the take, so only such writes are compared.
 */
export class Alignment {
  private checked = 0;
  private readonly twins: RecordedCall[] = [];
  private readonly outOfStep: RecordedCall[] = [];
  private readonly inversions: [Subject, Subject][] = [];

  constructor(
    private readonly take: IndexedTake,
    private readonly applied: readonly AppliedWrite[],
  ) {}

  /** Whether the writes that touch the call came in an order that the take vouches for. */
  holdsFor(call: Subject): boolean {
    for (; this.checked < this.applied.length; this.checked++)
      this.check(this.applied[this.checked] as AppliedWrite);
    return !this.inversions.some(([a, b]) => touches(a, call) && touches(b, call));
  }

  private check({ write, occurrence, sum, servedFrom }: AppliedWrite): void {
    const twin = this.take.writes.get(write.id)?.[occurrence];
    if (!twin) return;
    const inStep = servedFrom === this.take || (!twin.racing && twin.state.sum === sum);
    for (const earlier of inStep ? this.outOfStep : this.twins) {
      if (twin.end < earlier.position && mustKeepOrder(twin.subject, earlier.subject))
        this.inversions.push([twin.subject, earlier.subject]);
    }
    this.twins.push(twin);
    if (!inStep) this.outOfStep.push(twin);
  }
}
