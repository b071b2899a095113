import { rmSync } from 'node:fs';
import { plural, truncatedList } from '../base/text/figures.js';
import { writeRun } from '../evaluation/runs/run.js';
import type { Slot } from '../evaluation/runs/trial.js';
import type { Project } from '../project/config/project.js';
import { tuneCommandLine } from '../project/config/project.js';
import { settingsText } from '../traffic/advice/settings.js';
import { type CheckedSetting, settingsCoveringNewest } from '../traffic/advice/tuning.js';
import { recordingDir, takePath } from '../traffic/recordings/read.js';
import { removeUnusedSideFiles } from '../traffic/recordings/side-files.js';
import type { ReplayIndex } from '../traffic/replay/index.js';
import type { Attempt } from './attempt.js';
import type { Batch } from './batch.js';

const DEFAULT_TAKES_FACTOR = 5;
const MAX_ERRORS_IN_A_ROW = 3;

/** Counts one case's trials under `--until-covered`. */
class Coverage {
  /**
   * The API answers the same write differently each time, in more than an id or a time. What follows such a write is new in
   * every take, so only a replay can show whether anything is missing.
   */
  isProbing = false;
  /** What `tune` would add, once the takes differ in nothing else. More takes would not help then. */
  cure: readonly CheckedSetting[] = [];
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
    return (
      this.isCovered ||
      this.cure.length > 0 ||
      this.trials >= this.most ||
      this.errorsInARow >= MAX_ERRORS_IN_A_ROW
    );
  }

  /** The most that the remaining trials can do to the live API, if none writes more than a take has so far. */
  describeRisk({ takes }: ReplayIndex): string {
    const left = this.most - this.trials;
    const trials = plural(left, this.trials > 0 ? 'more trial' : 'trial');
    if (takes.length === 0) return `up to ${trials}; the first will show how many live writes that may be`;
    const writes = takes.map(({ calls }) =>
      calls.filter(({ subject }) => subject.effect === 'write' && subject.kind === 'tool'),
    );
    const most = Math.max(...writes.map(({ length }) => length));
    const tools = truncatedList([...new Set(writes.flat().map(({ subject }) => subject.configName))]);
    if (most === 0) return `up to ${trials}, with no live writes so far`;
    return `up to ${trials}, which may make ${plural(left * most, 'live write')}, at ${most} each (${tools}). --max-takes lowers that`;
  }

  describe(tuneCommand: string): string {
    const trials = plural(this.trials, 'trial');
    if (this.isCovered) return `covered after ${trials}: the last ${this.wanted} needed nothing new`;
    if (this.cure.length > 0) {
      return [
        `stopped after ${trials}: the takes differ only in what this config cures, so more of them would not help`,
        settingsText(this.cure.map(({ setting }) => setting)),
        `To add it: ${tuneCommand}`,
        'Then run this command again.',
      ].join('\n');
    }
    if (this.errorsInARow > 0) return `not covered: the last ${this.errorsInARow} of ${trials} failed`;
    const advice =
      '\nRaise --max-takes, or look at what each take added: tune finds no setting that would make them one.';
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
  const { index } = await suite.setups.of(one);
  progress.say(`${first.case}: ${coverage.describeRisk(index)}`);
  let isRiskKnown = index.takes.length > 0;
  let slot = first;
  while (line && !coverage.isOver && batch.mayGoOn) {
    const { isProbing } = coverage;
    const attempt = await batch.attempt(
      slot,
      await (isProbing ? suite.setups.replaying(one) : suite.setups.of(one)),
    );
    if (!attempt) break;
    coverage.add(attempt);
    if (attempt.closed.saved?.review.added)
      coverage.cure = await settingsCoveringNewest((await suite.setups.replaying(one)).index);
    if (!isRiskKnown && index.takes.length > 0 && !coverage.isOver)
      progress.say(`${first.case}: ${coverage.describeRisk(index)}`);
    isRiskKnown = index.takes.length > 0;
    // A probe that missed has done its job: a take follows in its place.
    if (isProbing && !coverage.isProbing) continue;
    if (slot !== first) progress.expect(slot);
    line.trials = slot.trial + 1;
    batch.keep(slot, attempt);
    writeRun(open.dir, open.run);
    slot = { ...slot, trial: line.trials };
  }
  const verdict = `${first.case}: ${coverage.describe(tuneCommandLine({ config: suite.options.config }))}`;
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
  const dir = recordingDir(project, saved.take.recording);
  rmSync(takePath(dir, saved.take.id));
  removeUnusedSideFiles(dir);
  return true;
}
