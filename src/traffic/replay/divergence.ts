import { firstAbove } from '../../base/bisect.js';
import type { AppliedWrite } from './alignment.js';
import type { IndexedTake, RecordedCall } from './recorded.js';
import { WriteGroups } from './write-groups.js';
import type { CallIdentity, Write } from './writes.js';

/** After one miss every later call may miss too, so each looks only this far past the first write at fault. */
const WRITES_COMPARED = 100;

export interface Culprits {
  /** Earliest first. */
  writes: Write[];
  /** There may be more. */
  isCut: boolean;
}

interface Made {
  write: Write;
  order: number;
  /** Where the take has it, or infinity. */
  position: number;
  /** The highest `position` up to here in its list. */
  reach: number;
}

interface Expected {
  calls: RecordedCall[];
  /** The session has made all that come before this one. */
  next: number;
}

/** The writes that set a session apart from a take. It is built on the first miss that asks. */
export class Divergence {
  private readonly made = new WriteGroups<Made[]>();
  private readonly expected = new WriteGroups<Expected>();
  private readonly twins = new Set<RecordedCall>();
  private seen = 0;

  constructor(
    private readonly take: IndexedTake,
    private readonly applied: readonly AppliedWrite[],
  ) {
    for (const call of take.calls) {
      if (!call.write) continue;
      this.expected.add(call.write, (cell = { calls: [], next: 0 }) => {
        cell.calls.push(call);
        return cell;
      });
    }
  }

  private catchUp(): void {
    for (; this.seen < this.applied.length; this.seen++) {
      const { write, occurrence } = this.applied[this.seen] as AppliedWrite;
      const twin = this.take.writes.get(write.id)?.[occurrence];
      if (twin) this.twins.add(twin);
      const position = twin?.position ?? Number.POSITIVE_INFINITY;
      this.made.add(write, (list = []) => {
        list.push({ write, order: this.seen, position, reach: Math.max(position, list.at(-1)?.reach ?? 0) });
        return list;
      });
    }
  }

  /** What the session has done, and the take had not by the time of `recorded`. */
  extra(call: CallIdentity, { end }: RecordedCall): Culprits {
    this.catchUp();
    let isCut = false;
    const found = this.made.touching(call).flatMap((list) => {
      const first = firstAbove(list, end, ({ reach }) => reach);
      isCut ||= first + WRITES_COMPARED < list.length;
      return list.slice(first, first + WRITES_COMPARED).filter(({ position }) => position > end);
    });
    return { writes: found.sort((a, b) => a.order - b.order).map(({ write }) => write), isCut };
  }

  /** What the take had done before `recorded`, and the session has not. */
  missing(call: CallIdentity, { position }: RecordedCall): Culprits {
    this.catchUp();
    let isCut = false;
    const found = this.expected.touching(call).flatMap((cell) => {
      while (this.twins.has(cell.calls[cell.next] as RecordedCall)) cell.next++;
      const ended: RecordedCall[] = [];
      for (let at = cell.next; ended.length < WRITES_COMPARED; at++) {
        const other = cell.calls[at];
        if (!other || other.position >= position) return ended;
        if (other.end < position && !this.twins.has(other)) ended.push(other);
      }
      isCut = true;
      return ended;
    });
    return {
      writes: found.sort((a, b) => a.position - b.position).map(({ write }) => write as Write),
      isCut,
    };
  }
}
