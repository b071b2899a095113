import { figure } from '../../base/text/figures.js';
import type { Project } from '../../project/config/project.js';
import type { TrajectoryEntry } from '../../project/trajectory/entry.js';
import type { TrialRecord } from '../runs/trial.js';
import { modelSpending, whyUnmeasured } from './spending.js';

/** What one command has paid live models and the judge, against `--max-usd`. */
export class Allowance {
  spent = 0;
  /** Some trial's cost was measured or reported. */
  isMeasured = false;
  private dearest: number | undefined;
  private isBlind = false;
  private whyBlind: string | undefined;

  readonly limit: number | undefined;

  constructor({ config }: Project, maxUsd: number | undefined) {
    this.limit = maxUsd ?? config.maxUsd;
  }

  /** Null is a charge of unknown size. */
  pay(usd: number | null): void {
    this.isBlind ||= usd === null;
    this.spent += usd ?? 0;
  }

  add({ trajectory, record }: { trajectory: readonly TrajectoryEntry[]; record: TrialRecord }): void {
    const live = trajectory.filter(({ outcome }) => outcome === 'live');
    const isReplayed = trajectory.some(({ kind, outcome }) => kind === 'model' && outcome === 'replayed');
    const { usd } = modelSpending(live, isReplayed ? undefined : record.reported);
    const usedLiveModel = modelSpending(live, undefined).steps !== null;
    this.pay(usedLiveModel ? usd : (usd ?? 0));
    if (usd === null) this.whyBlind ??= whyUnmeasured(live, 'usd');
    this.isMeasured ||= usd !== null || isReplayed;
    this.dearest = Math.max(this.dearest ?? 0, usd ?? 0);
  }

  /** Why no further trial or request to the judge may start. */
  get refusal(): string | undefined {
    if (this.limit === undefined) return undefined;
    if (this.spent >= this.limit) return `it spent $${figure(this.spent)}, and --max-usd is ${this.limit}`;
    const why = this.whyBlind ? ` (${this.whyBlind})` : '';
    return this.isBlind ? `a live model's price is unknown, so --max-usd cannot be kept${why}` : undefined;
  }

  /** Near the limit, and before any cost is known, trials go one at a time: the limit is passed by one at most. */
  hasRoomBeside(running: number): boolean {
    if (this.limit === undefined || running === 0) return true;
    return this.dearest !== undefined && this.spent + running * this.dearest < this.limit;
  }
}
