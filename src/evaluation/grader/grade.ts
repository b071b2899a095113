import { chmodSync, createWriteStream, existsSync, mkdirSync, renameSync, rmSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { join, resolve } from 'node:path';
import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { TEMPORARY_SUFFIX } from '../../base/files/atomic.js';
import { stringifyJson } from '../../base/json/value.js';
import { truncatedList } from '../../base/text/figures.js';
import { say } from '../../base/text/terminal.js';
import type { Case } from '../../project/config/cases.js';
import type { JudgeFlags } from '../../project/config/judge-settings.js';
import type { Project } from '../../project/config/project.js';
import { FROZEN_FOLDER, RESULTS_FILE, RUN_FORMAT, SUMMARY_FILE } from '../runs/format.js';
import { clearGrades } from '../runs/lifecycle.js';
import type { TrialResult } from '../runs/results.js';
import { type Grading, readManifests, readRun, writeJsonFile } from '../runs/run.js';
import type { Summary } from '../runs/summary.js';
import { todaysGrading } from '../runs/today.js';
import { type Slot, slotsOf } from '../runs/trial.js';
import { Allowance } from './allowance.js';
import type { Trial } from './check.js';
import type { JudgeLayer } from './judges/layer.js';
import { usesJudge } from './judges/preflight.js';
import { Scoreboard } from './scoreboard.js';
import { argsFaultsOf } from './trajectory.js';
import { type Grader, gradeTrial, NEVER_RAN, readTrial } from './trial.js';

export interface GradeOptions extends JudgeFlags {
  /** Use the answer keys and policy that the run froze, also inside a project. */
  frozen?: boolean;
  maxUsd?: number;
}

/** A CI artifact loses its files' modes and its empty folders. */
function restoreScripts(root: string, { cases }: Grading): void {
  const isInside = (path: string): boolean => `${path}/`.startsWith(join(root, '/'));
  for (const { cwd, files } of cases.flatMap(({ script }) => script ?? [])) {
    if (isInside(resolve(root, cwd))) mkdirSync(resolve(root, cwd), { recursive: true });
    for (const file of files.map((one) => resolve(root, one))) {
      if (isInside(file) && existsSync(file)) chmodSync(file, 0o755);
    }
  }
}

export function openGrader(project: Project, dir: string, { frozen }: GradeOptions): Grader {
  const run = readRun(dir);
  const argsFaults = argsFaultsOf(readManifests(dir));
  // A script that the agent may have written is never run.
  const today = frozen || run.edited.length > 0 ? undefined : todaysGrading(project, run.hashes.tasks);
  if (today) return { dir, run, argsFaults, grading: today, root: project.root };
  const root = resolve(dir, FROZEN_FOLDER);
  restoreScripts(root, run.grading);
  return { dir, run, argsFaults, grading: run.grading, root };
}

/** In the order of the plan, a few at a time, so that memory does not grow with the run. */
function gradeTrials(
  grader: Grader,
  cases: Map<string, Case>,
  judge: JudgeLayer | undefined,
): AsyncIterable<TrialResult> {
  const check = async (slot: Slot): Promise<[Trial, TrialResult]> => {
    const trial = readTrial(grader.dir, slot, cases.get(slot.case) as Case);
    return [trial, await gradeTrial(trial, grader)];
  };
  return Readable.from(slotsOf(grader.run))
    .filter((slot: Slot) => cases.has(slot.case))
    .map(check, { concurrency: availableParallelism() })
    .map(([trial, result]: [Trial, TrialResult]) => judge?.judged(trial, result) ?? result, {
      concurrency: judge?.trialsAtOnce,
    });
}

async function openJudge(
  project: Project,
  grader: Grader,
  flags: JudgeFlags,
  allowance: Allowance,
): Promise<JudgeLayer | undefined> {
  if (!usesJudge(grader.grading.judge, grader.grading.cases, flags)) return undefined;
  const { JudgeLayer } = await import('./judges/layer.js');
  return new JudgeLayer(project, grader, flags, allowance);
}

/** The last grades stand until the new ones are whole. */
async function replaceResults(dir: string, lines: AsyncIterable<string>): Promise<void> {
  const temporary = join(dir, `.${RESULTS_FILE}.${process.pid}${TEMPORARY_SUFFIX}`);
  try {
    await pipeline(lines, createWriteStream(temporary));
    clearGrades(dir);
    renameSync(temporary, join(dir, RESULTS_FILE));
  } finally {
    rmSync(temporary, { force: true });
  }
}

/** Writes results.jsonl and summary.json. Inside a project it uses today's answer keys, policy and prices. */
export async function gradeRun(
  project: Project,
  dir: string,
  options: GradeOptions = {},
  allowance = new Allowance(project, options.maxUsd),
): Promise<Summary> {
  const grader = openGrader(project, dir, options);
  const { run, grading } = grader;
  const cases = new Map(grading.cases.map((one) => [one.id, one]));
  const gone = Object.keys(run.hashes.tasks).filter((id) => !cases.has(id));
  if (gone.length > 0) say(`left out, as deleted or retired since the run: ${truncatedList(gone)}`);

  const judge = await openJudge(project, grader, options, allowance);
  const scoreboard = new Scoreboard();
  const allDrafts = grading.cases.every(({ draft }) => draft);
  let unfinished = 0;
  async function* lines(): AsyncGenerator<string> {
    for await (const result of gradeTrials(grader, cases, judge)) {
      if (result.judge) judge?.tally.add(result, result.judge);
      scoreboard.add(result, allDrafts || !cases.get(result.case)?.draft);
      if (result.error === NEVER_RAN) unfinished++;
      yield `${stringifyJson(result)}\n`;
    }
  }
  await replaceResults(dir, lines()).finally(() => judge?.close());

  const { id, mode, startedAt, git, selection, shard, launch, edited } = run;
  const summary: Summary = {
    format: RUN_FORMAT,
    run: { id, mode, startedAt, git, selection, shard, launch, unfinished, edited },
    ...scoreboard.scores(),
    hashes: { ...run.hashes, ...grading.hashes },
    suite: grading.suite,
    judge: judge?.tally.summary() ?? null,
  };
  writeJsonFile(join(dir, SUMMARY_FILE), summary);
  return summary;
}
