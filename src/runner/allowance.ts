import { modelSpending } from '../grader/spending.js';
import { figure } from '../report/figures.js';
import type { Attempt } from './attempt.js';

/** What one command has paid live models, against `--max-usd`. */
export class Allowance {
  spent = 0;
  /** Some trial's cost was measured or reported. */
  isMeasured = false;
  private dearest: number | undefined;
  private isBlind = false;

  constructor(readonly limit: number | undefined) {}

  add({ trajectory, record }: Attempt): void {
    const live = trajectory.filter(({ outcome }) => outcome === 'live');
    const isReplayed = trajectory.some(({ kind, outcome }) => kind === 'model' && outcome === 'replayed');
    const { usd } = modelSpending(live, isReplayed ? undefined : record.reported);
    const usedLiveModel = modelSpending(live, undefined).steps !== null;
    this.isBlind ||= usd === null && usedLiveModel;
    this.isMeasured ||= usd !== null || isReplayed;
    this.spent += usd ?? 0;
    this.dearest = Math.max(this.dearest ?? 0, usd ?? 0);
  }

  /** Why no further trial may start. */
  get refusal(): string | undefined {
    if (this.limit === undefined) return undefined;
    if (this.spent >= this.limit) return `it spent $${figure(this.spent)}, and --max-usd is ${this.limit}`;
    return this.isBlind ? "a live model's price is unknown, so --max-usd cannot be kept" : undefined;
  }

  /** Near the limit, and before any cost is known, trials go one at a time: the limit is passed by one at most. */
  hasRoomBeside(running: number): boolean {
    if (this.limit === undefined || running === 0) return true;
    return this.dearest !== undefined && this.spent + running * this.dearest < this.limit;
  }
}
