import { figure, plural } from '../../base/text/figures.js';
import type { JudgeComparison } from '../runs/judge-comparison.js';
import type { JudgeScores, JudgeSummary, Leniency } from '../runs/judge-summary.js';

const MOST_DISAGREEMENTS_LISTED = 20;

export function signed(value: number): string {
  const digits = Math.abs(value).toFixed(3);
  return `${value < 0 && Number(digits) > 0 ? '-' : '+'}${digits}`;
}

/** The figures never stand without who made the references. */
export function leniencyLine({
  label,
  pairs,
  leniency,
  meanAbsoluteError,
  reading,
  questions,
}: Leniency): string {
  const parts = [];
  if (leniency !== null) {
    parts.push(
      `leniency ${signed(leniency)}, mean absolute error ${meanAbsoluteError?.toFixed(3)} (${reading})`,
    );
  }
  if (questions.asked > 0)
    parts.push(`the same answer to ${questions.agreed} of ${plural(questions.asked, 'question')}`);
  return `judge against ${plural(pairs, 'reference')}, ${label}: ${parts.join('; ')}`;
}

function scoresText({ judged, scored, meanScore, dimensions, verdicts }: JudgeScores): string {
  const means = dimensions.map(({ name, mean, scale }) => `${name} ${mean.toFixed(2)}/${scale}`);
  const counts = Object.entries(verdicts).flatMap(([verdict, trials]) =>
    trials ? [`${trials} ${verdict}`] : [],
  );
  const score = meanScore === null ? '' : `; mean ${meanScore.toFixed(3)} (${means.join(', ')})`;
  return `scored ${scored} of ${plural(judged, 'trial')}${judged > 0 ? ` (${counts.join(', ')})` : ''}${score}`;
}

function costText({ requests, sent, meanLatencyMs, usd }: JudgeSummary): string {
  const price = usd === null ? 'price unknown' : `${figure(usd)} USD`;
  return `${plural(requests, 'request')} (${sent} sent now), ${Math.round(meanLatencyMs ?? 0)} ms each, ${price}`;
}

export function nameOf({ backend, requestedModel, resolvedModels }: JudgeSummary): string {
  const others = resolvedModels.filter((model) => model !== requestedModel);
  return `${backend}, ${requestedModel}${others.length > 0 ? ` as ${others.join(' and ')}` : ''}`;
}

export function judgeLines(judge: JudgeSummary): string[] {
  const subjects = Object.entries(judge.subjects);
  const ofSubject = ([subject, scores]: [string, JudgeScores]): string[] =>
    [`judge ${scoresText(scores)}`, ...scores.leniency.map(leniencyLine)].map(
      (line) => `${subject}: ${line}`,
    );
  return [
    `judge (${nameOf(judge)}) ${scoresText(judge)}`,
    ...judge.leniency.map(leniencyLine),
    ...(subjects.length > 1 ? subjects.flatMap(ofSubject) : []),
    ...(judge.requests > 0 ? [`judge cost, apart from the agent's: ${costText(judge)}`] : []),
  ];
}

function sideLines(side: string, judge: JudgeSummary): string[] {
  const problems = judge.problems.map(
    ({ reason, trials }) => `${plural(trials, 'trial')} incomplete: ${reason}`,
  );
  const details = [scoresText(judge), costText(judge), ...judge.leniency.map(leniencyLine), ...problems];
  return [`${side}: ${nameOf(judge)}`, ...details.map((line) => `  ${line}`), ''];
}

function differenceLine(name: string, mean: number, meanAbsolute: number): string {
  return `  ${name}: ${signed(mean)} on average, ${meanAbsolute.toFixed(3)} apart`;
}

export function comparisonLines(comparison: JudgeComparison): string[] {
  const { paired, meanDifference, meanAbsoluteDifference, dimensions, disagreements, trials } = comparison;
  const said = ({ verdict, score }: JudgeComparison['trials'][number]['first']): string =>
    score === null ? verdict : `${verdict} (${score.toFixed(3)})`;
  const listed = trials.filter(({ disagree }) => disagree).slice(0, MOST_DISAGREEMENTS_LISTED);
  const differences =
    meanDifference === null
      ? []
      : [
          'Second minus first:',
          differenceLine('score', meanDifference, meanAbsoluteDifference ?? 0),
          ...dimensions.map((one) =>
            differenceLine(one.name, one.meanDifference, one.meanAbsoluteDifference),
          ),
        ];
  return [
    ...sideLines('First', comparison.first),
    ...sideLines('Second', comparison.second),
    ...differences,
    `The verdicts differ on ${disagreements} of the ${plural(paired, 'trial')} that both scored.`,
    ...listed.map(
      (row) =>
        `  ${row.subject} / ${row.case}, trial ${row.trial}: ${said(row.first)}, then ${said(row.second)}`,
    ),
    ...(disagreements > listed.length ? [`  and ${disagreements - listed.length} more`] : []),
  ];
}
