import { sum } from '../../base/arithmetic.js';
import { percent, plural, truncatedList } from '../../base/text/figures.js';
import type { CaseTotals } from '../runs/summary.js';

/** A case in which this share of the trials miss says next to nothing about the agent. */
const UNTESTED_SHARE = 0.8;
const MOST_NAMED = 10;

/** A file that was written by hand may count only calls. Each is then taken for a trial, as far as trials failed. */
export function missedTrialsOf({ missedTrials, verdicts, unrecorded, pass, runs }: CaseTotals): number {
  return missedTrials ?? verdicts?.unrecorded ?? Math.min(unrecorded, Math.max(1, runs - pass), runs);
}

type NamedTotals = readonly (readonly [id: string, totals: CaseTotals])[];

function missLines(cases: NamedTotals): string[] {
  const missing = cases.filter(([, totals]) => missedTrialsOf(totals) > 0);
  if (missing.length === 0) return [];
  const missed = sum(missing.map(([, totals]) => missedTrialsOf(totals)));
  const runs = sum(cases.map(([, totals]) => totals.runs));
  const lines = [`Blind: ${missed} of ${plural(runs, 'trial')} (${percent(missed / runs)}) had a miss.`];

  if (missing.every(([, { leftKey }]) => leftKey !== undefined)) {
    const left = sum(missing.map(([, { leftKey = 0 }]) => leftKey));
    const where = missing.flatMap(([id, { leftKey }]) => (leftKey ? [`${id}: ${leftKey}`] : []));
    const named = left > 0 ? ` (${truncatedList(where, MOST_NAMED)})` : '';
    const rest = left < missed ? `; ${missed - left} might have passed` : '';
    lines.push(`Of those, ${left} had already left the answer key${named}${rest}.`);
  }
  const untested = missing
    .filter(([, totals]) => missedTrialsOf(totals) / totals.runs >= UNTESTED_SHARE)
    .map(([id, totals]) => `${id} (${missedTrialsOf(totals)}/${totals.runs})`);
  if (untested.length > 0)
    lines.push(`Untested, because nearly all trials missed: ${truncatedList(untested, MOST_NAMED)}.`);
  return lines;
}

/** What the recordings could not answer, or answered only roughly. Empty when every answer was exact. */
export function blindLines(cases: NamedTotals): string[] {
  const rough = cases.filter(([, { approximate }]) => approximate);
  if (rough.length === 0) return missLines(cases);
  const answers = plural(sum(rough.map(([, { approximate = 0 }]) => approximate)), 'approximate answer');
  const where = truncatedList(
    rough.map(([id]) => id),
    MOST_NAMED,
  );
  return [...missLines(cases), `${answers}, recorded for a call of similar wording, in ${where}.`];
}
