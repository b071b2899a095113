import { sum } from '../../../base/arithmetic.js';
import type { JudgeResult } from '../../runs/judge-result.js';
import type { Leniency } from '../../runs/judge-summary.js';
import { meanOrNull } from './distribution.js';
import type { Reference } from './references.js';

const LEAST_PAIRS = 3;
const CALIBRATED_BELOW = 0.1;
const SLIGHT_BIAS_UP_TO = 0.25;

/** One output as the judge and as a reference graded it. */
export interface Pair {
  reference: Reference;
  /** For each dimension, weight x (judge - reference) / scale. */
  differences: number[];
  /** For each question that the reference answers, whether the judge agrees. */
  agreements: boolean[];
}

/** Nothing when the reference lacks a dimension or is off its scale: part of a sum would mislead. */
export function pairOf({ dimensions, questions }: JudgeResult, reference: Reference): Pair | undefined {
  const differences: number[] = [];
  for (const { name, weight, score, scale } of dimensions) {
    const given = reference.scores[name];
    if (typeof given !== 'number' || given > scale) return undefined;
    differences.push((weight * (score - given)) / scale);
  }
  const answered = questions.filter(({ name }) => Object.hasOwn(reference.answers, name));
  return {
    reference,
    differences,
    agreements: answered.map((one) => one.answer === reference.answers[one.name]),
  };
}

function readingOf(leniency: number | null, pairs: number): Leniency['reading'] {
  if (leniency === null || pairs < LEAST_PAIRS) return 'too few references';
  if (Math.abs(leniency) < CALIBRATED_BELOW) return 'calibrated';
  return Math.abs(leniency) <= SLIGHT_BIAS_UP_TO ? 'slight bias' : 'significant bias';
}

function leniencyAgainst(gradedBy: Leniency['gradedBy'], pairs: Pair[]): Leniency {
  const rows = pairs.map(({ differences }) => differences).filter((row) => row.length > 0);
  const agreements = pairs.flatMap((pair) => pair.agreements);
  const graders = [...new Set(pairs.flatMap(({ reference }) => reference.grader ?? []))].sort();
  const names = graders.length > 0 ? ` (${graders.join(', ')})` : '';
  const leniency = meanOrNull(rows.map(sum));
  return {
    gradedBy,
    label: gradedBy === 'human' ? `human-graded${names}` : `model-graded${names}, directional only`,
    directional: gradedBy === 'model',
    pairs: pairs.length,
    leniency,
    meanAbsoluteError: meanOrNull(rows.map((row) => sum(row.map(Math.abs)))),
    reading: readingOf(leniency, rows.length),
    questions: { agreed: agreements.filter(Boolean).length, asked: agreements.length },
  };
}

/** People's and models' references are never pooled. */
export function leniencyOf(pairs: Pair[]): Leniency[] {
  return (['human', 'model'] as const).flatMap((gradedBy) => {
    const theirs = pairs.filter(({ reference }) => reference.graded_by === gradedBy);
    return theirs.length > 0 ? [leniencyAgainst(gradedBy, theirs)] : [];
  });
}
