import jStat from 'jstat';
import { sum } from '../../base/arithmetic.js';
import type { Moments } from '../runs/summary.js';
import { type Change, chanceOfMoreTrouble, type Incidence } from './exact-test.js';
import type { Count } from './rates.js';

// A chance here is the one-sided chance of a change for the worse at least this large, if nothing changed.

export function failuresOf({ before, now }: Change<Count>): Change<Incidence> {
  return {
    before: { trials: before.runs - before.pass, runs: before.runs },
    now: { trials: now.runs - now.pass, runs: now.runs },
  };
}

/** Fisher's exact test. */
export function chanceOfFall(change: Change<Count>): number {
  return chanceOfMoreTrouble([failuresOf(change)]);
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

/**
 * Costs are lumpy, and a few trials may all cost the same by luck. Welch's test is then too sure, so this takes the
 * most cautious of it, Student's test, and the chance that the run drew the very dearest trials. `score` is Student's t.
 */
export function chanceOfCostRise({ before, now }: Change<Moments>): { chance: number; score: number } {
  const freedom = before.runs + now.runs - 2;
  const pooled = ((before.runs - 1) * before.variance + (now.runs - 1) * now.variance) / freedom;
  const dearest = Math.exp(-jStat.combinationln(before.runs + now.runs, now.runs));
  if (pooled === 0) return { chance: dearest, score: Infinity };
  const score = (now.mean - before.mean) / Math.sqrt(pooled * (1 / before.runs + 1 / now.runs));
  // One trial has no variance of its own.
  const welch = Math.min(before.runs, now.runs) > 1 ? chanceOfRise({ before, now }) : 0;
  return { chance: Math.max(dearest, welch, jStat.studentt.cdf(-score, freedom)), score };
}
