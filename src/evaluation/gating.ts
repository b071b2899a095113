import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { explain, ToolreelError } from '../base/errors.js';
import { displayPath } from '../base/files/display-path.js';
import { ownField } from '../base/json/paths.js';
import { truncatedList } from '../base/text/figures.js';
import { say } from '../base/text/terminal.js';
import { hasCases, loadCases } from '../project/config/cases.js';
import type { Project } from '../project/config/project.js';
import { EVERYTHING, isSelected, requireKnown, type Selection } from '../project/config/selection.js';
import type { GateSettings } from '../project/config/suite.js';
import { baselineFile } from './baseline.js';
import { changedNames } from './gate/changes.js';
import { gate } from './gate/gate.js';
import { isActive, utcDay } from './gate/health.js';
import { gradingOf } from './runs/fingerprints.js';
import { GATE_FILE, RESULTS_FILE } from './runs/format.js';
import { type GateReport, readGateReport } from './runs/gate-report.js';
import { countNeverCalls } from './runs/never-calls.js';
import { requireGraded } from './runs/results.js';
import { readRun, type SuiteStanding, writeJsonFile } from './runs/run.js';
import { isFolder, readSummary, type Summary } from './runs/summary.js';
import { todaysGrading } from './runs/today.js';

export interface GateOptions extends Pick<GateSettings, 'minPassRate' | 'minCasePassRate' | 'minTrials'> {
  /** A file; false for none; the project's when absent. */
  baseline?: string | false;
  selection?: Selection;
  /** Go by the cases and thresholds that the run froze, also inside a project. */
  frozen?: boolean;
}

/** Today's suite. It refuses a summary that today's cases would not have given. */
function todaysSuite(project: Project, summary: Summary, selection: Selection): SuiteStanding | undefined {
  const { hashes, run } = summary;
  if (!hashes) return hasCases(project) ? gradingOf(project, loadCases(project), []).suite : undefined;
  const today = todaysGrading(project, hashes.tasks);
  if (!today) return undefined;

  const unrun = Object.entries(today.suite.cases)
    .filter(([id, standing]) => isActive(standing) && !ownField(hashes.tasks, id))
    .filter(
      ([id, { tags }]) =>
        isSelected(selection, id, tags) && isSelected(run?.selection ?? EVERYTHING, id, tags),
    )
    .map(([id]) => id);
  const refusal = "the run was graded on other cases than today's";
  if (unrun.length > 0)
    throw new ToolreelError(
      'run_outdated',
      `${refusal}: it lacks ${truncatedList(unrun)}`,
      'Start a new run.',
    );

  const stale = [
    ...Object.keys(summary.cases).filter((id) => !ownField(today.suite.cases, id)),
    ...(['keys', 'budgets', 'rubrics'] as const).flatMap((kind) =>
      changedNames(hashes[kind], today.hashes[kind]),
    ),
    ...(['policy', 'prices'] as const)
      .filter((kind) => hashes[kind] !== today.hashes[kind])
      .map((kind) => `the ${kind}`),
  ];
  if (stale.length > 0) {
    throw new ToolreelError(
      'run_outdated',
      `${refusal}: ${truncatedList([...new Set(stale)])} changed since`,
      'Grade it again with "toolreel grade"; that runs no agent.',
    );
  }
  return today.suite;
}

export function findBaseline(project: Project, { baseline }: GateOptions): string | undefined {
  if (baseline !== undefined) return baseline === false ? undefined : resolve(baseline);
  const file = baselineFile(project);
  return project.config.baseline !== undefined || existsSync(file) ? file : undefined;
}

function checkSelection(selection: Selection, summary: Summary, suite: SuiteStanding | undefined): void {
  requireKnown('case in the run named', selection.cases, Object.keys(summary.cases));
  const tags = Object.keys(summary.cases).flatMap((id) => ownField(suite?.cases, id)?.tags ?? []);
  requireKnown('case in the run with the tag', selection.tags, tags);
  requireKnown('subject in the run named', selection.subjects, Object.keys(summary.subjects ?? {}));
}

/** Gates a run folder or a summary file. A run folder keeps the report, for `report` and `run --top-up`. */
export function gateRun(project: Project, path: string, options: GateOptions = {}): GateReport {
  const { selection = EVERYTHING } = options;
  const summary = readSummary(path);
  countNeverCalls(summary, path);
  // Files that were edited during the run are not to be trusted, and the gate's first rule names them.
  const frozen = options.frozen || Boolean(summary.run?.edited.length);
  const suite = (frozen ? undefined : todaysSuite(project, summary, selection)) ?? summary.suite;
  checkSelection(selection, summary, suite);
  const configured =
    project.configFile && !frozen ? project.config.gate : (suite?.gate ?? project.config.gate);
  const file = findBaseline(project, options);
  const report = gate({
    summary,
    baseline: file === undefined ? undefined : { file: displayPath(file), summary: readSummary(file) },
    settings: {
      ...configured,
      minPassRate: options.minPassRate ?? configured.minPassRate,
      minCasePassRate: options.minCasePassRate ?? configured.minCasePassRate,
      minTrials: options.minTrials ?? configured.minTrials,
    },
    suite,
    selection,
    folder: isFolder(path) ? displayPath(path) : undefined,
    today: utcDay(new Date()),
  });
  if (isFolder(path)) writeJsonFile(join(path, GATE_FILE), report);
  return report;
}

/** The run's last gate, unless flags ask for another. A run that the gate refuses is still reported. */
export function gateForReport(
  project: Project,
  dir: string,
  options: GateOptions = {},
): GateReport | undefined {
  readRun(dir);
  requireGraded(dir, RESULTS_FILE);
  const { selection = EVERYTHING, ...flags } = options;
  const isAsked = [...Object.values(flags), ...Object.values(selection).flat()].some(
    (flag) => flag !== undefined,
  );
  if (isAsked) return gateRun(project, dir, options);
  try {
    return readGateReport(dir) ?? gateRun(project, dir);
  } catch (error) {
    if (!(error instanceof ToolreelError)) throw error;
    say(`the reports have no verdict of the gate: ${explain(error)}`);
    return undefined;
  }
}
