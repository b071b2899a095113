import { randomBytes } from 'node:crypto';
import { cpSync, existsSync, mkdirSync, readdirSync, rmSync } from 'node:fs';
import { join, resolve } from 'node:path';
import packageFile from '../../../package.json' with { type: 'json' };
import { ToolreelError } from '../../base/errors.js';
import { displayPath } from '../../base/files/display-path.js';
import { type Case, projectPath } from '../../project/config/cases.js';
import type { Project } from '../../project/config/project.js';
import { EVERYTHING, requireKnown, type Selection, selectCases } from '../../project/config/selection.js';
import { subjectsOf } from '../../project/config/suite.js';
import { changedNames } from '../gate/changes.js';
import { gradingFiles, gradingOf, hashPaths } from './fingerprints.js';
import {
  FROZEN_FOLDER,
  GATE_FILE,
  MANIFESTS_FILE,
  REPORT_FILES,
  RESULTS_FILE,
  RUN_FILE,
  RUN_FORMAT,
  SUMMARY_FILE,
} from './format.js';
import { withoutSecrets } from './frozen-cases.js';
import { editedSince, gitState, guard, hashInputs, hashRecordings } from './inputs.js';
import {
  type Launch,
  type Manifests,
  type PlanLine,
  type Run,
  readRun,
  type Shard,
  writeJsonFile,
  writeRun,
} from './run.js';

export interface RunRequest {
  /** Every case of the project, from `loadCases`. */
  cases: readonly Case[];
  manifests: Manifests;
  /** How many trials of a case each subject gets. */
  trials: (one: Case) => number;
  mode?: Run['mode'];
  selection?: Selection;
  shard?: Shard;
  launch?: Launch;
  /** A new folder under the config's `runs` when absent. */
  out?: string;
}

export interface OpenRun {
  dir: string;
  run: Run;
}

/** It sorts by time. */
export function newRunId(): string {
  const time = new Date()
    .toISOString()
    .replace(/[-:]|\..*/g, '')
    .replace('T', '-');
  return `${time}-${randomBytes(2).toString('hex')}`;
}

/** Marks a folder whose run is not yet written. If that is cut short, the next run may take the folder over. */
const STARTING = '.starting';

export function requireEmpty(dir: string): void {
  const names = existsSync(dir) ? readdirSync(dir) : [];
  if (names.length === 0 || (names.includes(STARTING) && !names.includes(RUN_FILE))) return;
  throw new ToolreelError(
    'run_unusable',
    `${displayPath(dir)}: the folder is not empty`,
    'Name a new folder with --out.',
  );
}

function selectSubjects({ config }: Project, selection: Selection): Run['subjects'] {
  const known = subjectsOf(config);
  if (Object.keys(known).length === 0) {
    throw new ToolreelError('usage', 'there is no agent to run.', 'Add "agent: <command>" to toolreel.yaml.');
  }
  requireKnown('subject', selection.subjects, Object.keys(known));
  return Object.entries(known)
    .filter(([name]) => selection.subjects.length === 0 || selection.subjects.includes(name))
    .map(([name, { model, owner }]) => ({ name, model, owner }));
}

/** Makes the run's folder and freezes into it all that grading needs. Call it before the first trial. */
export function startRun(project: Project, request: RunRequest): OpenRun {
  const { mode = 'replay', selection = EVERYTHING, shard, launch = {}, manifests } = request;
  const cases = selectCases(request.cases, selection);
  const subjects = selectSubjects(project, selection);
  const grading = gradingOf(project, request.cases, cases);
  const id = newRunId();
  const dir = request.out ? resolve(request.out) : resolve(project.root, project.config.runs, id);
  requireEmpty(dir);
  const run: Run = {
    format: RUN_FORMAT,
    id,
    toolreel: packageFile.version,
    mode,
    startedAt: new Date().toISOString(),
    git: gitState(project.root),
    selection,
    shard,
    launch,
    subjects,
    plan: cases.flatMap((one) =>
      subjects.map(({ name }) => ({ subject: name, case: one.id, trials: request.trials(one) })),
    ),
    hashes: hashInputs(
      project,
      cases,
      subjects.map(({ name }) => name),
      manifests,
    ),
    grading: { ...grading, cases: withoutSecrets(cases, project.config.redact) },
    guarded: guard(project, grading),
    edited: [],
  };
  mkdirSync(join(dir, STARTING), { recursive: true });
  for (const file of gradingFiles(grading)) {
    const source = resolve(project.root, file);
    const inside = projectPath(project.root, source);
    if (inside.startsWith('../') || !existsSync(source)) continue;
    cpSync(source, join(dir, FROZEN_FOLDER, inside), { recursive: true, dereference: true });
  }
  writeJsonFile(join(dir, MANIFESTS_FILE), { ...manifests, format: RUN_FORMAT });
  writeRun(dir, run);
  rmSync(join(dir, STARTING), { recursive: true, force: true });
  return { dir, run };
}

/** Call it after the last trial, and also when interrupted. It notes any answer key that changed meanwhile. */
export function finishRun(project: Project, { dir, run }: OpenRun, stopped?: string): Run {
  const finished: Run = {
    ...run,
    finishedAt: new Date().toISOString(),
    stopped,
    edited: [...new Set([...run.edited, ...editedSince(project, run)])],
    hashes:
      run.mode === 'record'
        ? { ...run.hashes, recordings: hashRecordings(project, run.grading.cases) }
        : run.hashes,
  };
  writeRun(dir, finished);
  return finished;
}

/** Whether the config, a case or a recording is no longer what the run had. */
export function hasChangedSince(project: Project, run: Run): boolean {
  const recordings = hashRecordings(project, run.grading.cases);
  return editedSince(project, run).length + changedNames(run.hashes.recordings, recordings).length > 0;
}

/** Removes what was worked out from trials that are about to change. */
export function clearGrades(dir: string): void {
  const names = [...Object.values(REPORT_FILES), GATE_FILE, SUMMARY_FILE, RESULTS_FILE];
  for (const name of names) rmSync(join(dir, name), { force: true });
}

/**
 * Opens a run again, to resume it or to raise some cases to the trials in `topUp`.
 * It refuses when the new trials would not be of the same thing as the old.
 */
export function reopenRun(
  project: Project,
  dir: string,
  { cases, manifests, topUp = [] }: Pick<RunRequest, 'cases' | 'manifests'> & { topUp?: readonly PlanLine[] },
): OpenRun {
  const old = readRun(dir);
  if (old.shard && topUp.length > 0) {
    throw new ToolreelError(
      'run_unusable',
      `${displayPath(dir)}: one shard cannot be topped up`,
      'Run "toolreel merge" first.',
    );
  }
  const ids = new Set(old.plan.map((line) => line.case));
  const same = cases.filter((one) => ids.has(one.id));
  const today = hashInputs(
    project,
    same,
    old.subjects.map(({ name }) => name),
    manifests,
  );
  const changed = (Object.keys(today) as (keyof Run['hashes'])[])
    .filter((kind) => kind !== 'recordings' || old.mode === 'replay')
    .flatMap((kind) => changedNames(old.hashes[kind], today[kind]).map((name) => `${kind}: ${name}`));
  const commit = gitState(project.root)?.commit;
  if (old.git && commit && commit !== old.git.commit) changed.push('the git commit');
  if (changed.length > 0) {
    throw new ToolreelError(
      'run_unusable',
      `${displayPath(dir)}: changed since the run began: ${changed.join('; ')}`,
      'Start a new run.',
    );
  }
  const wanted = new Map(topUp.map((line) => [`${line.subject}/${line.case}`, line.trials]));
  const run: Run = {
    ...old,
    finishedAt: undefined,
    stopped: undefined,
    plan: old.plan.map((line) => ({
      ...line,
      trials: Math.max(line.trials, wanted.get(`${line.subject}/${line.case}`) ?? 0),
    })),
    // After a crash nobody checked the keys, so an edit since then may be the agent's.
    edited: old.finishedAt ? old.edited : [...new Set([...old.edited, ...editedSince(project, old)])],
    guarded: hashPaths(project.root, Object.keys(old.guarded)),
  };
  clearGrades(dir);
  writeRun(dir, run);
  return { dir, run };
}
