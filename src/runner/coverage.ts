import { rmSync } from 'node:fs';
import { plural } from '../base/text/figures.js';
import { writeRun } from '../evaluation/runs/run.js';
import type { Slot } from '../evaluation/runs/trial.js';
import type { Project } from '../project/config/project.js';
import { recordingDir, takePath } from '../traffic/recordings/read.js';
import type { Attempt } from './attempt.js';
import type { Batch } from './batch.js';

const DEFAULT_TAKES_FACTOR = 5;
const MAX_ERRORS_IN_A_ROW = 3;

/** Counts one case's trials under `--until-covered`. */
class Coverage {
  /**
   * The API answers the same write differently each time, as with a new id. What follows such a write is new in
   * every take, so only a replay can show whether anything is missing.
   */
  isProbing = false;
  private trials = 0;
  private quietInARow = 0;
  private errorsInARow = 0;

  constructor(
    private readonly wanted: number,
    private readonly most: number = wanted * DEFAULT_TAKES_FACTOR,
  ) {}

  add({ closed: { tally, saved }, record }: Attempt): void {
    const hasFailed = record.error !== null || tally.outcomes.failed > 0;
    const isNew = Boolean(saved?.review.added) || tally.outcomes.unrecorded > 0;
    const writeVaries = saved?.review.disagreements.some(({ tool }) =>
      saved.review.effects.write.includes(tool),
    );
    this.isProbing = saved ? isNew && Boolean(writeVaries) : this.isProbing && !isNew;
    this.trials++;
    this.errorsInARow = hasFailed && tally.outcomes.unrecorded === 0 ? this.errorsInARow + 1 : 0;
    this.quietInARow = hasFailed || isNew ? 0 : this.quietInARow + 1;
  }

  get isCovered(): boolean {
    return this.quietInARow >= this.wanted;
  }

  get isOver(): boolean {
    return this.isCovered || this.trials >= this.most || this.errorsInARow >= MAX_ERRORS_IN_A_ROW;
  }

  describe(): string {
    const trials = plural(this.trials, 'trial');
    if (this.isCovered) return `covered after ${trials}: the last ${this.wanted} needed nothing new`;
    if (this.errorsInARow > 0) return `not covered: the last ${this.errorsInARow} of ${trials} failed`;
    const advice = '\nRaise --max-takes, or name under "ignore" a value that changes on every run.';
    return `not covered after ${trials}: the last ${this.quietInARow} needed nothing new${this.isOver ? advice : ''}`;
  }
}

/** Records a case until `wanted` trials in a row need nothing new, and adds each to the run's plan. */
export async function cover(batch: Batch, first: Slot, wanted: number): Promise<void> {
  const { suite, open, progress, outcome } = batch;
  const coverage = new Coverage(wanted, suite.options.maxTakes);
  const one = batch.caseOf(first);
  const line = open.run.plan.find(
    (planned) => planned.case === first.case && planned.subject === first.subject,
  );
  let slot = first;
  while (line && !coverage.isOver && batch.mayGoOn) {
    const { isProbing } = coverage;
    const attempt = await batch.attempt(
      slot,
      await (isProbing ? suite.setups.replaying(one) : suite.setups.of(one)),
    );
    if (!attempt) break;
    coverage.add(attempt);
    // A probe that missed has done its job: a take follows in its place.
    if (isProbing && !coverage.isProbing) continue;
    if (slot !== first) progress.expect(slot);
    line.trials = slot.trial + 1;
    batch.keep(slot, attempt);
    writeRun(open.dir, open.run);
    slot = { ...slot, trial: line.trials };
  }
  const verdict = `${first.case}: ${coverage.describe()}`;
  if (coverage.isCovered) progress.say(verdict);
  else outcome.tally.findings.add(verdict);
}

/** Removes a take that brought neither a new call nor a new answer, and says whether it did. */
export function dropIfIdle(
  project: Project,
  slot: Slot,
  { closed: { saved }, trajectory }: Attempt,
): boolean {
  if (!saved || saved.review.added > 0 || saved.review.disagreements.length > 0) return false;
  // The first take pins the tools that are sent to the model.
  if (slot.trial === 0 && trajectory.some(({ kind }) => kind === 'model')) return false;
  rmSync(takePath(recordingDir(project, saved.take.recording), saved.take.id));
  return true;
}
