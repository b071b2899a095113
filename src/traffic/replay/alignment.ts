import { firstAbove } from '../../base/bisect.js';
import type { IndexedTake, RecordedCall } from './recorded.js';
import { type CallIdentity, mustKeepOrder, touches, type Write } from './writes.js';

/** A write of the session, as it was served. */
export interface AppliedWrite {
  write: Write;
  occurrence: number;
  /** The sum of its own state at that moment. */
  sum: number;
  servedFrom: IndexedTake | undefined;
}

/** A write of the take that the session has made too. */
interface Twin {
  call: RecordedCall;
  /** The highest position up to here in its list. */
  reach: number;
}

function append(twins: Twin[], call: RecordedCall): void {
  twins.push({ call, reach: Math.max(call.position, twins.at(-1)?.reach ?? 0) });
}

/**
 * Equal sums show that a session and a take hold the same writes; this checks their order. Two writes can be the wrong
 * way round only if one of them met another state in the session than in the take, so only such writes are compared.
 */
export class Alignment {
  private checked = 0;
  private readonly twins: Twin[] = [];
  private readonly outOfStep: Twin[] = [];
  private readonly inversions: [CallIdentity, CallIdentity][] = [];

  constructor(
    private readonly take: IndexedTake,
    private readonly applied: readonly AppliedWrite[],
  ) {}

  /** Whether the writes that touch the call came in an order that the take vouches for. */
  holdsFor(call: CallIdentity): boolean {
    for (; this.checked < this.applied.length; this.checked++)
      this.check(this.applied[this.checked] as AppliedWrite);
    return !this.inversions.some(([a, b]) => touches(a, call) && touches(b, call));
  }

  private check({ write, occurrence, sum, servedFrom }: AppliedWrite): void {
    const twin = this.take.writes.get(write.id)?.[occurrence];
    if (!twin) return;
    const inStep = servedFrom === this.take || (!twin.racing && twin.state.sum === sum);
    const others = inStep ? this.outOfStep : this.twins;
    for (const { call: earlier } of others.slice(firstAbove(others, twin.end, ({ reach }) => reach))) {
      if (twin.end < earlier.position && mustKeepOrder(twin.subject, earlier.subject))
        this.inversions.push([twin.subject, earlier.subject]);
    }
    append(this.twins, twin);
    if (!inStep) append(this.outOfStep, twin);
  }
}
