import jStat from 'jstat';
import { sum } from '../../base/arithmetic.js';
import type { Moments } from '../runs/summary.js';
import { type Count, rateOf } from './rates.js';

// Each function gives the one-sided chance of a change for the worse at least this large, if nothing changed.

export interface Change<T> {
  before: T;
  now: T;
}

/** Fisher's exact test. */
export function chanceOfFall({ before, now }: Change<Count>): number {
  return jStat.hypgeom.cdf(now.pass, before.runs + now.runs, before.pass + now.pass, now.runs);
}

/** Each case is compared with itself, so that easy and hard cases do not count as noise. */
export function chanceOfOverallFall(cases: readonly Change<Count>[]): number {
  const change = sum(cases.map(({ before, now }) => rateOf(now) - rateOf(before)));
  const variances = cases.map(({ before, now }) => {
    const runs = before.runs + now.runs;
    const pooled = (before.pass + now.pass) / runs;
    return ((pooled * (1 - pooled) * runs) / (runs - 1)) * (1 / before.runs + 1 / now.runs);
  });
  return change < 0 ? jStat.normal.cdf(change, 0, Math.sqrt(sum(variances))) : 1;
}

/** Welch's test. */
export function chanceOfRise({ before, now }: Change<Moments>): number {
  const sides = [before, now];
  const variance = sum(sides.map((side) => side.variance / side.runs));
  if (variance === 0) return now.mean > before.mean ? 0 : 1;
  const freedom =
    variance ** 2 / sum(sides.map((side) => (side.variance / side.runs) ** 2 / (side.runs - 1)));
  return jStat.studentt.cdf((before.mean - now.mean) / Math.sqrt(variance), freedom);
}
