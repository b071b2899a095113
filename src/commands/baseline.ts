import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { EXIT_FINDING, ToolreelError } from '../base/errors.js';
import { displayPath } from '../base/files/display-path.js';
import { figure, plural, truncatedList } from '../base/text/figures.js';
import { say } from '../base/text/terminal.js';
import { baselineFile, writeBaseline } from '../evaluation/baseline.js';
import { isActive } from '../evaluation/gate/health.js';
import { isTestable } from '../evaluation/gate/sequential.js';
import { type GradeOptions, gradeRun } from '../evaluation/grader/grade.js';
import { requireJudgeReady, usesJudge } from '../evaluation/grader/judges/preflight.js';
import { runText } from '../evaluation/report/reports.js';
import { SUMMARY_FILE } from '../evaluation/runs/format.js';
import { runFolder } from '../evaluation/runs/latest.js';
import { isFolder, readSummary, type Summary } from '../evaluation/runs/summary.js';
import { hasCases, loadCases } from '../project/config/cases.js';
import type { Project } from '../project/config/project.js';
import { subjectsOf } from '../project/config/suite.js';
import { concurrencyOf } from '../runner/batch.js';
import type { RunOptions } from '../runner/options.js';
import { type ReadyRun, readyRun, runSuite } from '../runner/run.js';

export interface BaselineOptions {
  run: RunOptions;
  grade: GradeOptions;
  /** A run or a summary to take, in place of new trials. */
  from?: string;
  file?: string;
  /** State the cost, and stop. */
  dryRun?: boolean;
}

function readIfSound(locate: () => string): Summary | undefined {
  try {
    return readSummary(locate());
  } catch {
    return undefined;
  }
}

/** A baseline of some cases would silently take the others out of the gate. */
function requireNoLoss(project: Project, file: string, ids: readonly string[]): void {
  const old = readIfSound(() => file)?.cases ?? {};
  const active = hasCases(project) ? loadCases(project).filter(isActive) : [];
  const lost = active.map(({ id }) => id).filter((id) => Object.hasOwn(old, id) && !ids.includes(id));
  if (lost.length === 0) return;
  throw new ToolreelError(
    'baseline_refused',
    `${displayPath(file)}: the new baseline would lose ${truncatedList(lost)}`,
    'Run every case, or write another file with --baseline FILE.',
  );
}

function describeCost(suite: ReadyRun, { run, grade }: BaselineOptions, file: string): string {
  const { project, selected, setups } = suite;
  const subjects = run.selection.subjects.length || Object.keys(subjectsOf(project.config)).length;
  const trials = selected.length * subjects * (run.trials ?? 0);
  const earlier = readIfSound(() => runFolder(project, undefined)) ?? readIfSound(() => file);
  const { usd, seconds } = earlier?.perRun ?? {};
  const models = setups.all.flatMap(({ upstreams }) => upstreams.filter(({ kind }) => kind === 'model'));
  const isRecorded = models.length > 0 && !models.some(({ liveInReplay }) => liveInReplay);
  const estimate = usd
    ? `about $${figure(usd.mean * trials)}, going by earlier trials`
    : 'unknown, as no earlier run measured it; --max-usd sets a limit';
  return [
    `the cost of this baseline: ${plural(trials, 'trial')} (${plural(selected.length, 'case')} × ${plural(subjects, 'subject')} × ${run.trials})`,
    'tools: replayed, so no credits are spent',
    `models: ${isRecorded ? 'replayed, so free' : estimate}`,
    ...(usesJudge(project.config.judge, selected, grade) ? ['judge: asked about each trial'] : []),
    ...(seconds ? [`time: about ${Math.ceil((seconds.mean * trials) / concurrencyOf(suite))} s`] : []),
  ].join('\n');
}

async function adopt(project: Project, path: string, file: string): Promise<number> {
  requireNoLoss(project, file, Object.keys(readSummary(path).cases));
  const { cases } = writeBaseline(project, path, file);
  if (isFolder(path)) process.stdout.write(await runText(path));
  const { gate } = project.config;
  const fewest = Object.values(cases).reduce((least, { runs }) => Math.min(least, runs), Infinity);
  const thin = `with fewer than ${gate.confirmTrials} trials a case`;
  if (!isTestable({ runs: fewest }, gate)) say(`${thin}, the gate cannot rule out chance before it blocks`);
  else if (fewest < gate.confirmTrials) say(`${thin}, the gate can tell only a large change from chance`);
  say(`wrote ${displayPath(file)}; commit it`);
  return 0;
}

/** Gives the exit code. */
export async function makeBaseline(project: Project, given: BaselineOptions): Promise<number> {
  const file = given.file ? resolve(given.file) : baselineFile(project);
  if (given.from) {
    const path = resolve(given.from);
    if (isFolder(path) && !existsSync(join(path, SUMMARY_FILE))) await gradeRun(project, path, given.grade);
    return adopt(project, path, file);
  }
  const run = { ...given.run, trials: given.run.trials ?? project.config.gate.confirmTrials };
  const suite = await readyRun(project, run);
  const ids = suite.selected.map(({ id }) => id);
  requireNoLoss(project, file, ids);
  if (!suite.earlier) say(describeCost(suite, { ...given, run }, file));
  if (given.dryRun) return 0;
  await requireJudgeReady(project, suite.selected, given.grade);

  const { dir, outcome } = await runSuite(suite);
  if (outcome.signal) return outcome.exitCode;
  await gradeRun(project, dir, given.grade, suite.allowance);
  if (outcome.exitCode === 0) return adopt(project, dir, file);
  const cause = outcome.isRedForMisses
    ? 'trials made unrecorded calls, so the gate would be red by chance'
    : 'see above';
  throw new ToolreelError(
    'baseline_refused',
    `this run cannot be a baseline: ${cause}`,
    'Mend that as shown above, and run "toolreel baseline" again.',
    { exitCode: EXIT_FINDING },
  );
}
