import { EXIT_FINDING } from '../base/errors.js';
import { displayPath } from '../base/files/display-path.js';
import { exitCodeOf } from '../base/processes/signals.js';
import { plural } from '../base/text/figures.js';
import { missAdvice } from '../evaluation/gate/miss-advice.js';
import { bypassFailures } from '../evaluation/grader/trajectory.js';
import { coverCommand } from '../evaluation/runs/advice.js';
import type { Slot } from '../evaluation/runs/trial.js';
import type { Case } from '../project/config/cases.js';
import { tuneCommandLine } from '../project/config/project.js';
import type { GateSettings } from '../project/config/suite.js';
import { SessionTally } from '../proxy/session/tally.js';
import { describeCounts, describeFindings, describeMisses } from '../proxy/session/wording.js';
import type { Attempt } from './attempt.js';
import type { RunOptions } from './options.js';
import { RealRuns } from './real-runs.js';

/** How a batch of trials went, short of grading. */
export class BatchResult {
  readonly tally = new SessionTally();
  trials = 0;
  /** Why trials were left. */
  stopped: string | undefined;
  signal: NodeJS.Signals | undefined;
  errors = 0;
  private readonly realRuns = new RealRuns();
  /** Trials that made no call where one was expected. */
  private readonly silences = new Set<string>();
  private isTopUp = true;
  private readonly missedCases = new Set<string>();
  private readonly missedSubjects = new Set<string>();

  constructor(
    private readonly options: RunOptions,
    private readonly gate: GateSettings,
  ) {}

  /** Gives the trial's troubles, other than its misses and its error. */
  add(slot: Slot, one: Case, { closed, record, trajectory }: Attempt): string[] {
    const bypass = bypassFailures({ case: one, record, trajectory: [...trajectory] }).map(
      ({ reason }) => reason,
    );
    this.trials++;
    this.errors += Number(record.error !== null);
    this.tally.add(closed.tally);
    if (!this.options.record) this.realRuns.add(trajectory, one.workspace !== undefined);
    for (const reason of bypass) this.silences.add(`${one.id}: ${reason}`);
    this.isTopUp &&= slot.trial > 0;
    if (closed.tally.outcomes.unrecorded > 0) {
      this.missedCases.add(slot.case);
      this.missedSubjects.add(slot.subject);
    }
    return bypass;
  }

  /**
   * An agent that varies may give up before its first call. Under `unrecorded: baseline` that only fails the trial, as long
   * as other trials show that the agent does use the proxy.
   */
  private get bypasses(): string[] {
    const isWeighed = this.gate.unrecorded === 'baseline' && (this.isTopUp || !this.tally.isIdle);
    return isWeighed ? [] : [...this.silences];
  }

  private get hasMisses(): boolean {
    return this.tally.outcomes.unrecorded > 0;
  }

  /** Under `gate: { unrecorded: baseline }`, the misses of a replay are for the gate to weigh. */
  get isRedForMisses(): boolean {
    return this.hasMisses && (this.gate.unrecorded !== 'baseline' || Boolean(this.options.record));
  }

  /** A crash or a violation is for the gate, but a crash while recording leaves a take that cannot be trusted. */
  get exitCode(): number {
    if (this.signal) return exitCodeOf(this.signal);
    const isBadTake = this.options.record && this.errors + this.tally.outcomes.failed > 0;
    return this.isRedForMisses ||
      this.tally.findings.size + this.bypasses.length > 0 ||
      this.stopped ||
      isBadTake
      ? EXIT_FINDING
      : 0;
  }

  describe(dir: string, namesSubject: boolean): string[] {
    const errors = this.errors > 0 ? ` (${this.errors} ended in an error)` : '';
    const subjects = namesSubject ? [...this.missedSubjects].sort() : [];
    const command = coverCommand(
      this.options,
      [...this.missedCases].sort(),
      this.gate.confirmTrials,
      subjects,
    );
    const tune = tuneCommandLine({ config: this.options.config }, displayPath(dir));
    const misses = [
      describeMisses(this.tally, command, tune),
      ...missAdvice(
        displayPath(dir),
        this.gate,
        [...this.tally.misses.values()].some(({ fix }) => fix),
      ),
    ];
    return [
      `ran ${plural(this.trials, 'trial')}${errors}; ${describeCounts(this.tally)}`,
      ...this.realRuns.describe(),
      ...(this.isRedForMisses && !this.options.isReportNext ? [misses.join('\n')] : []),
      ...this.bypasses,
      ...describeFindings(this.tally),
    ];
  }
}
