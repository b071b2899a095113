import { Readable } from 'node:stream';
import { ToolreelError } from '../../../base/errors.js';
import type { Project } from '../../../project/config/project.js';
import {
  COMPARISON_FORMAT,
  type JudgeComparison,
  writeJudgeComparison,
} from '../../runs/judge-comparison.js';
import type { GradeOptions } from '../grade.js';
import { meanOrNull } from './distribution.js';
import { type GradedTrial, gradedTrials, refreshLeniency } from './graded-trials.js';
import type { Judge } from './judge.js';
import { type Reference, type References, referenceTo } from './references.js';
import { JudgeTally } from './tally.js';

export interface CompareOptions extends GradeOptions {
  /** Keep the second judge's grades as model-made references. */
  saveReferences?: boolean;
}

type Row = JudgeComparison['trials'][number];

async function rowOf({ result, rubric, evidence }: GradedTrial, [one, other]: [Judge, Judge]): Promise<Row> {
  const shown = evidence();
  const [first, second] = await Promise.all([one.judge(shown, rubric), other.judge(shown, rubric)]);
  return {
    case: result.case,
    subject: result.subject,
    trial: result.trial,
    difference: first.score === null || second.score === null ? null : second.score - first.score,
    disagree: !first.error && !second.error && first.verdict !== second.verdict,
    first,
    second,
  };
}

function dimensionDifferences(rows: Row[]): JudgeComparison['dimensions'] {
  const byName = new Map<string, number[]>();
  for (const { first, second } of rows) {
    for (const [at, { name, score }] of first.dimensions.entries()) {
      const other = second.dimensions[at];
      if (!other) continue;
      const differences = byName.get(name) ?? [];
      differences.push(other.score - score);
      byName.set(name, differences);
    }
  }
  return [...byName].map(([name, differences]) => ({
    name,
    meanDifference: meanOrNull(differences) ?? 0,
    meanAbsoluteDifference: meanOrNull(differences.map(Math.abs)) ?? 0,
  }));
}

function comparisonOf(rows: Row[], [one, other]: [Judge, Judge], references: References): JudgeComparison {
  const summaryOf = (judge: Judge, side: 'first' | 'second'): JudgeComparison['first'] => {
    const tally = new JudgeTally(judge.identity, references);
    for (const row of rows) tally.add(row, row[side]);
    return tally.summary();
  };
  const differences = rows.flatMap(({ difference }) => difference ?? []);
  return {
    format: COMPARISON_FORMAT,
    first: summaryOf(one, 'first'),
    second: summaryOf(other, 'second'),
    paired: rows.filter(({ first, second }) => !first.error && !second.error).length,
    meanDifference: meanOrNull(differences),
    meanAbsoluteDifference: meanOrNull(differences.map(Math.abs)),
    dimensions: dimensionDifferences(rows),
    disagreements: rows.filter(({ disagree }) => disagree).length,
    trials: rows,
  };
}

function modelReferences(rows: Row[], references: References): Reference[] {
  const made = new Map<string, Reference>();
  for (const { case: id, second } of rows) {
    const grader = second.resolvedModel;
    if (second.error || !grader) continue;
    const known = references.matching(id, second.hashes);
    if (known.some((one) => one.graded_by === 'model' && one.grader === grader)) continue;
    made.set(`${id} ${second.exchange}`, {
      ...referenceTo(id, second.hashes),
      graded_by: 'model',
      grader,
      scores: Object.fromEntries(second.dimensions.map(({ name, score }) => [name, score])),
      answers: Object.fromEntries(second.questions.map(({ name, answer }) => [name, answer])),
    });
  }
  return [...made.values()];
}

/** The configured judge against the one that the flags name. The run's verdicts stay as they are. */
export async function compareJudges(
  project: Project,
  dir: string,
  options: CompareOptions,
): Promise<{ comparison: JudgeComparison; file: string }> {
  const { brief, trials } = gradedTrials(project, dir, options);
  const judges: [Judge, Judge] = [brief.openJudge(dir, {}), brief.openJudge(dir, options)];
  const [first, second] = judges.map(({ settings }) => `${settings.model} at ${settings.endpoint}`);
  if (first === second) {
    throw new ToolreelError(
      'judge_unusable',
      `both judges are ${first}`,
      'Name the second with --judge-backend and --judge-model.',
    );
  }
  const rows: Row[] = await Readable.from(trials)
    .map((trial: GradedTrial) => rowOf(trial, judges), { concurrency: judges[0].trialsAtOnce })
    .toArray()
    .finally(() => Promise.all(judges.map((judge) => judge.close())));
  if (rows.length === 0) {
    throw new ToolreelError(
      'judge_unusable',
      'no trial passed its checks, so none is judged',
      'Set "judge: { when: always }" to judge failed ones.',
    );
  }
  const comparison = comparisonOf(rows, judges, brief.references);
  const file = writeJudgeComparison(dir, comparison);
  if (options.saveReferences) {
    brief.references.add(modelReferences(rows, brief.references));
    await refreshLeniency(dir, brief.references);
  }
  return { comparison, file };
}
