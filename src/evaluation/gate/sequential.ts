import jStat from 'jstat';
import { sum } from '../../base/arithmetic.js';
import type { GateSettings } from '../../project/config/suite.js';
import type { Finding } from '../runs/gate-report.js';
import type { Moments } from '../runs/summary.js';
import { type Change, chanceOfMoreTrouble, type Incidence } from './exact-test.js';
import { wilsonBounds } from './rates.js';
import { chanceOfCostRise } from './significance.js';

// After each batch of trials, a rule that has tripped blocks, passes, or asks for a few more.
//
// Take a case that passed 19 of 20 in the baseline, in a suite where the limit for p is 0.001.
// At 0/5, p is 0.0001: it blocks at once.
// At 3/5, p is 0.09. Its true rate may well be 35%, and 40 trials at that rate would block, so it asks for 7.
// At 15/20, p is 0.09 too. Its rate is hardly under 60%, which would not block by 40 trials, so it passes.

/** A suite of more cases than this sees an overall change with power to spare. */
const AMPLE_CASES = 25;

/**
 * Each kind of test has a part of `significance`, which its tests share equally. The parts move from `usual` towards
 * `large` as a suite grows past ample, since the tests of single cases then need what the overall ones can spare.
 */
const SHARES = {
  stableCases: { usual: 0.2, large: 0.65 },
  overallRate: { usual: 0.58, large: 0 },
  costs: { usual: 0.05, large: 0.2 },
  overallMisses: { usual: 0.03, large: 0 },
  caseMisses: { usual: 0.03, large: 0.06 },
  missedWrites: { usual: 0.11, large: 0.09 },
};

/** Where a miss always blocks, these tests are not made, and the overall rate of a small suite has their parts. */
const MISS_TESTS = ['overallMisses', 'caseMisses', 'missedWrites'] as const;

/** With fewer trials in the baseline, not even a case that always fails could be told from chance. */
const FEWEST_TO_TEST = 4;

// These trade trials against detection. The simulation in the tests holds both.
/** How many standard errors worse than it looks a case may plausibly be. */
const PLAUSIBLE_ERRORS = 1.3;
/** The least chance of a block that is worth more trials. A miss also fails its trial, so the rate's rule looks first. */
const WORTH_TRIALS = { rate: 0.21, misses: 0.6, cost: 0.3 };

const GROWTH = 1.4;
const SMALLEST_STEP = 2;
const SMALLEST_CHANCE_SHOWN = 1e-12;

/** What one test is held to. */
export interface Bar {
  /** The largest p that blocks. */
  limit: number;
  /** No case is topped up beyond this. */
  mostTrials: number;
}

export interface Weighing {
  chance: number;
  limit: number;
  /** The trials to have at the next look; absent when a block is no longer plausible. */
  trials?: number;
}

export function barOf(settings: GateSettings, kind: keyof typeof SHARES, cases: number, tests = 1): Bar {
  const hasSpare = kind === 'overallRate' && settings.unrecorded !== 'baseline' && cases <= AMPLE_CASES;
  const parts = [kind, ...(hasSpare ? MISS_TESTS : [])].map((one) => SHARES[one]);
  const smallness = Math.min(1, AMPLE_CASES / cases);
  const share = sum(parts.map(({ usual, large }) => large + (usual - large) * smallness));
  return { limit: (settings.significance * share) / tests, mostTrials: 2 * settings.confirmTrials };
}

/** Whether a baseline of so many trials is weighed against chance. If not, a rule blocks as soon as it trips. */
export function isTestable({ runs }: { runs: number }, { confirmTrials, unrecorded }: GateSettings): boolean {
  return runs >= confirmTrials || (unrecorded === 'baseline' && runs >= FEWEST_TO_TEST);
}

function weighingOf(chance: number, runs: number, bar: Bar, isBlockPlausible: () => boolean): Weighing {
  const { limit, mostTrials } = bar;
  if (chance <= limit || runs >= mostTrials || !isBlockPlausible()) return { chance, limit };
  const next = Math.max(runs + SMALLEST_STEP, Math.ceil(runs * GROWTH));
  return { chance, limit, trials: Math.min(mostTrials, next) };
}

/** The chance that the test would block once every case had the most trials: its predictive power. */
function chanceOfBlock(score: number, sizes: readonly Change<{ runs: number }>[], bar: Bar): number {
  const noise = (least: number): number =>
    sum(sizes.map(({ before, now }) => 1 / before.runs + 1 / Math.max(now.runs, least)));
  const known = noise(bar.mostTrials) / noise(0);
  return jStat.normal.cdf(score, scoreOf(bar.limit) * Math.sqrt(known), Math.sqrt(1 - known));
}

function scoreOf(chance: number): number {
  return -jStat.normal.inv(chance, 0, 1);
}

/** Whether one case has more trouble than it had. */
export function weighCase({ before, now }: Change<Incidence>, bar: Bar): Weighing {
  return weighingOf(chanceOfMoreTrouble([{ before, now }]), now.runs, bar, () => {
    const [, worstRate] = wilsonBounds(now.trials / now.runs, now.runs, PLAUSIBLE_ERRORS);
    const trials = now.trials + Math.round(worstRate * (bar.mostTrials - now.runs));
    return chanceOfMoreTrouble([{ before, now: { trials, runs: bar.mostTrials } }]) <= bar.limit;
  });
}

/** Topping up only the cases that got worse would keep the others' good luck, so those with the fewest trials go first. */
export function weighSuite(of: 'rate' | 'misses', cases: readonly Change<Incidence>[], bar: Bar): Weighing {
  const chance = chanceOfMoreTrouble(cases);
  const fewest = cases.reduce((least, { now }) => Math.min(least, now.runs), Infinity);
  // Each look is another chance of a false block, so the early ones have only a part of the limit.
  const current = { ...bar, limit: bar.limit * Math.min(1, (2 * fewest) / bar.mostTrials) };
  return weighingOf(
    chance,
    fewest,
    current,
    () => chanceOfBlock(scoreOf(chance), cases, bar) >= WORTH_TRIALS[of],
  );
}

export function weighCost(cost: Change<Moments>, bar: Bar): Weighing {
  const { chance, score } = chanceOfCostRise(cost);
  return weighingOf(chance, cost.now.runs, bar, () => chanceOfBlock(score, [cost], bar) >= WORTH_TRIALS.cost);
}

function twoDigits(chance: number): string {
  return String(Number(chance.toPrecision(2)));
}

export function findingOf(id: string | undefined, change: string, weighing: Weighing): Finding {
  const { chance, limit, trials } = weighing;
  const odds = chance < SMALLEST_CHANCE_SHOWN ? `p < ${SMALLEST_CHANCE_SHOWN}` : `p = ${twoDigits(chance)}`;
  if (chance <= limit) return { status: 'block', case: id, reason: `${change}, beyond chance (${odds})` };
  const figures = `(${odds}; the limit is ${twoDigits(limit)})`;
  if (trials === undefined)
    return { status: 'pass', case: id, reason: `${change}, within chance ${figures}` };
  return { status: 'confirm', case: id, reason: `${change}, which may still be chance ${figures}`, trials };
}
