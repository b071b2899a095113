import { WriteGroups } from './write-groups.js';
import { type CallIdentity, ID_RANGE, type Write } from './writes.js';

/** The writes that touch a call, without their order: how many, and the sum of their ids. */
export interface WriteTotal {
  count: number;
  sum: number;
}

const NO_WRITES: WriteTotal = { count: 0, sum: 0 };

function together(a: WriteTotal, b: WriteTotal): WriteTotal {
  return { count: a.count + b.count, sum: (a.sum + b.sum) % ID_RANGE };
}

/** Running totals of writes, so that a call's state costs the same after ten writes as after ten thousand. */
export class Ledger {
  private readonly totals = new WriteGroups<WriteTotal>();

  add(write: Write): void {
    this.totals.add(write, (total = NO_WRITES) => together(total, { count: 1, sum: write.id }));
  }

  stateOf(call: CallIdentity): WriteTotal {
    return this.totals.isEmpty ? NO_WRITES : this.totals.touching(call).reduce(together, NO_WRITES);
  }
}
