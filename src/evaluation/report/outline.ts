import { ownField } from '../../base/json/paths.js';
import { figure, fraction, percent, plural } from '../../base/text/figures.js';
import { blindLines } from '../gate/blind.js';
import type { GateReport } from '../runs/gate-report.js';
import type { TrialResult } from '../runs/results.js';
import {
  type CaseTotals,
  MEASURES,
  type Measure,
  type Moments,
  type Scores,
  type Summary,
} from '../runs/summary.js';
import { judgeLines } from './judge-text.js';
import { partialNote } from './run-wording.js';

// What the terminal and the Markdown report both say, as plain text.

const REASONS_KEPT_A_CASE = 5;
const REASON_LENGTH = 1500;

/** A reason such as "answer.total: expected 5" names its check already. */
function opensWithPlace(reason: string, check: string): boolean {
  return [':', '.', '['].some((mark) => reason.startsWith(check + mark));
}

/** Why a trial did not pass. */
export function reasonsOf(result: TrialResult): string[] {
  const failed = result.checks
    .filter(({ passed }) => !passed)
    .map(({ name, reason = '' }) => (opensWithPlace(reason, name) ? reason : `${name}: ${reason}`));
  return result.error === null ? failed : [`error: ${result.error}`, ...failed];
}

export interface FailingCase {
  name: string;
  /** The first few distinct reasons, each with the trials that had it. */
  reasons: Map<string, { first: number; trials: number }>;
  more: boolean;
}

export function caseLabel(summary: Summary, subject: string, id: string): string {
  return Object.keys(summary.subjects ?? {}).length > 1 ? `${subject} / ${id}` : id;
}

export async function failingCases(
  summary: Summary,
  results: AsyncIterable<TrialResult>,
): Promise<FailingCase[]> {
  const cases = new Map<string, FailingCase>();
  for await (const result of results) {
    if (result.verdict === 'pass') continue;
    const name = caseLabel(summary, result.subject, result.case);
    const failing: FailingCase = cases.get(name) ?? { name, reasons: new Map(), more: false };
    cases.set(name, failing);
    const reasons = reasonsOf(result).map((text) =>
      text.length > REASON_LENGTH ? `${text.slice(0, REASON_LENGTH)}…` : text,
    );
    for (const reason of new Set(reasons.length > 0 ? reasons : [result.verdict])) {
      const seen = failing.reasons.get(reason);
      if (seen) seen.trials++;
      else if (failing.reasons.size < REASONS_KEPT_A_CASE)
        failing.reasons.set(reason, { first: result.trial, trials: 1 });
      else failing.more = true;
    }
  }
  return [...cases.values()];
}

export function reasonLines({ reasons, more }: FailingCase): string[] {
  const lines = [...reasons].map(
    ([reason, { first, trials }]) =>
      `${reason} [trial ${first}${trials > 1 ? ` and ${trials - 1} more` : ''}]`,
  );
  return more ? [...lines, 'and other reasons: see results.jsonl'] : lines;
}

function subjectsOf(summary: Summary): [string, Scores][] {
  return Object.entries(summary.subjects ?? { '': summary });
}

/** The figures that were measured and say something. */
function shownMeasures({ perRun }: Scores): Measure[] {
  return MEASURES.filter((measure) => perRun?.[measure] && (measure !== 'credits' || perRun.credits?.mean));
}

function meanText(moments: Moments | undefined, runs: number): string {
  return moments ? figure(moments.mean) + partialNote(moments.runs, runs) : '-';
}

function intervalText({ interval }: Pick<CaseTotals, 'interval'>): string {
  return interval ? `${percent(interval[0])} to ${percent(interval[1])}` : '';
}

function remark(summary: Summary, id: string, { verdicts = {}, approximate }: CaseTotals): string {
  const standing = ownField(summary.suite?.cases, id);
  const counts = Object.entries(verdicts).flatMap(([verdict, trials]) =>
    verdict === 'pass' ? [] : [`${trials} ${verdict}`],
  );
  return [
    ...counts,
    approximate && plural(approximate, 'approximate answer'),
    standing?.draft && 'draft',
    standing?.knownFailure && 'known failure',
    counts.length > 0 && standing?.owner && `owner: ${standing.owner}`,
  ]
    .filter(Boolean)
    .join(', ');
}

/** A header and one row a case. Past `most` rows, the worst come first and the rest are counted. */
export function caseTable(summary: Summary, most: number): { rows: string[][]; left: number } {
  const measures = shownMeasures(summary);
  const all = subjectsOf(summary).flatMap(([subject, { cases }]) =>
    Object.entries(cases).map(([id, tally]) => ({ subject, id, tally })),
  );
  if (all.length > most) all.sort((a, b) => (a.tally.passRate ?? 0) - (b.tally.passRate ?? 0));
  const rows = all
    .slice(0, most)
    .map(({ subject, id, tally }) => [
      caseLabel(summary, subject, id),
      fraction(tally),
      intervalText(tally),
      ...measures.map((measure) => meanText(tally.perRun?.[measure], tally.runs)),
      remark(summary, id, tally),
    ]);
  return {
    rows: [['case', 'passed', '95% interval', ...measures, ''], ...rows],
    left: all.length - rows.length,
  };
}

/** For each subject: its rate, pass^k and cost. */
function subjectLines(summary: Summary): string[] {
  const subjects = subjectsOf(summary);
  return subjects.flatMap(([subject, scores]) => {
    const {
      pass = 0,
      runs = 0,
      passRate = 0,
      passHatK = {},
      passAtK = {},
      perRun,
      perPassedRun,
      retries,
    } = scores;
    const k = Object.keys(passHatK).at(-1) ?? '1';
    const repeats =
      k === '1' ? '' : `; pass^${k} ${percent(passHatK[k] ?? 0)}, pass@${k} ${percent(passAtK[k] ?? 0)}`;
    const costs = shownMeasures(scores)
      .filter((measure) => measure === 'credits' || measure === 'tokens' || measure === 'usd')
      .map((measure) => {
        const perPass = perPassedRun?.[measure];
        return `${measure}: ${figure(perRun?.[measure]?.mean ?? 0)} per run${partialNote(perRun?.[measure]?.runs, runs)}${perPass === undefined ? '' : `, ${figure(perPass)} per passed run`}`;
      });
    const lines = [
      `${pass} of ${plural(runs, 'trial')} passed: ${percent(passRate)} (${intervalText(scores)})${repeats}`,
      ...costs,
      ...(retries ? [`${plural(retries, 'attempt')} lost to a model's error and run again`] : []),
    ];
    return lines.map((line) => (subjects.length > 1 ? `${subject}: ${line}` : line));
  });
}

/** How much of each subject's run is blind. */
export function blindLinesOf(summary: Summary): string[] {
  const subjects = subjectsOf(summary);
  return subjects.flatMap(([subject, { cases }]) =>
    blindLines(Object.entries(cases)).map((line) => (subjects.length > 1 ? `${subject}: ${line}` : line)),
  );
}

/** What the notes of the gate will say is left out. */
export function overallLines(summary: Summary, gate?: GateReport): string[] {
  return [
    ...subjectLines(summary),
    ...blindLinesOf(summary).filter((line) => !gate?.notes.includes(line)),
    ...(summary.judge ? judgeLines(summary.judge) : []),
  ];
}
