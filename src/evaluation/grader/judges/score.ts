import { sum } from '../../../base/arithmetic.js';
import type { Question, Rubric } from '../../../project/config/rubric.js';
import type { DimensionScore, JudgeResult, QuestionAnswer } from '../../runs/judge-result.js';
import type { Grades } from './backend.js';
import { EPSILON } from './distribution.js';

export type Scored = Pick<JudgeResult, 'verdict' | 'reasons' | 'score' | 'dimensions' | 'questions'>;

function short(value: number): number {
  return Number(value.toFixed(4));
}

function answerTo(
  question: Question,
  { probabilities, reasoning }: Grades['questions'][number],
): QuestionAnswer {
  const wanted = sum([...new Set(question.want)].map((label) => probabilities[label] ?? 0));
  const [answer] = Object.entries(probabilities).reduce((best, next) => (next[1] > best[1] ? next : best));
  let verdict: QuestionAnswer['verdict'] = 'review_needed';
  if (wanted >= question.pass_at - EPSILON) verdict = 'pass';
  if (wanted <= question.fail_at + EPSILON) verdict = 'fail';
  return { name: question.name, answer, probabilities, wanted, verdict, reasoning };
}

function isUnsure({ confidence }: DimensionScore, rubric: Rubric): boolean {
  return typeof confidence === 'number' ? confidence < rubric.min_confidence : confidence === 'low';
}

function belowThreshold(score: number, threshold: number, dimensions: DimensionScore[]): string {
  const parts = dimensions.map((one) => `${one.name} ${short(one.score)}/${one.scale}`);
  return `the judge scored ${short(score)}, below ${threshold} (${parts.join(', ')})`;
}

/** Applies the rubric's weights and thresholds. A failure outranks a doubt. */
export function scoreGrades({ dimensions, questions: given }: Grades, rubric: Rubric): Scored {
  const weighted = dimensions.map(({ weight, score, scale }) => (weight * score) / scale);
  const score = dimensions.length > 0 ? sum(weighted) : null;
  const threshold = rubric.pass_threshold ?? 0;
  const failures: string[] = [];
  const doubts: string[] = [];
  if (score !== null && score < threshold - EPSILON)
    failures.push(belowThreshold(score, threshold, dimensions));
  for (const { name, confidence } of dimensions.filter((one) => isUnsure(one, rubric))) {
    doubts.push(`the judge is unsure of ${name} (confidence ${confidence})`);
  }

  const questions = rubric.questions.map((question, at) => {
    const answer = answerTo(question, given[at] as Grades['questions'][number]);
    const gave = `the judge gave ${question.want.map((label) => `"${label}"`).join(' or ')} ${short(answer.wanted)}`;
    const reason = `${question.name}: ${gave}, and ${question.pass_at} passes (${question.ask})`;
    if (answer.verdict === 'fail') failures.push(reason);
    if (answer.verdict === 'review_needed') doubts.push(reason);
    return answer;
  });

  const unfailed = doubts.length > 0 ? 'review_needed' : 'pass';
  const verdict = failures.length > 0 ? 'fail' : unfailed;
  return { verdict, reasons: [...failures, ...doubts], score, dimensions, questions };
}
