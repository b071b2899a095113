import { join } from 'node:path';
import type { Project } from '../../../project/config/project.js';
import { SUMMARY_FILE } from '../../runs/format.js';
import type { JudgeSummary } from '../../runs/judge-summary.js';
import { readResults, type TrialResult } from '../../runs/results.js';
import { writeJsonFile } from '../../runs/run.js';
import { readSummary } from '../../runs/summary.js';
import { type GradeOptions, openGrader } from '../grade.js';
import { readTrial } from '../trial.js';
import { JudgeBrief } from './brief.js';
import type { Evidence } from './evidence.js';
import type { HashedRubric } from './judge.js';
import { isWorthJudging } from './layer.js';
import type { References } from './references.js';
import { JudgeTally } from './tally.js';

export interface GradedTrial {
  result: TrialResult;
  rubric: HashedRubric;
  /** Reads the trial from disk. */
  evidence: () => Evidence;
}

/** The trials of a graded run that a judge is asked about, for a second opinion. */
export function gradedTrials(
  project: Project,
  dir: string,
  options: GradeOptions,
): { brief: JudgeBrief; trials: AsyncIterable<GradedTrial> } {
  const { grading, root } = openGrader(project, dir, options);
  const brief = new JudgeBrief(project, grading, root);
  brief.requireRubric();
  const cases = new Map(grading.cases.map((one) => [one.id, one]));
  async function* trials(): AsyncGenerator<GradedTrial> {
    for await (const result of readResults(dir)) {
      const one = cases.get(result.case);
      const rubric = one && brief.rubricOf(one);
      if (!rubric || !isWorthJudging(result, brief.config)) continue;
      yield { result, rubric, evidence: () => brief.evidenceOf(readTrial(dir, result, one)) };
    }
  }
  return { brief, trials: trials() };
}

/** Brings the leniency in summary.json up to date with the references. Null when the run was not judged. */
export async function refreshLeniency(dir: string, references: References): Promise<JudgeSummary | null> {
  const summary = readSummary(dir);
  if (!summary.judge) return null;
  const { backend, api, requestedModel } = summary.judge;
  const tally = new JudgeTally({ backend, api, requestedModel }, references);
  for await (const result of readResults(dir)) {
    if (result.judge) tally.add(result, result.judge);
  }
  const judge = tally.summary();
  writeJsonFile(join(dir, SUMMARY_FILE), { ...summary, judge });
  return judge;
}
