import { describe, expect, test } from 'vitest';
import { gate } from '../../../src/evaluation/gate/gate.js';
import { gateSettingsSchema } from '../../../src/project/config/suite.js';

const ROUNDS = 1000;
const settings = gateSettingsSchema.parse({});

function seeded(seed) {
  let state = seed;
  return () => {
    state = (Math.imul(state, 1_664_525) + 1_013_904_223) >>> 0;
    return state / 2 ** 32;
  };
}

/** Six cases in ten are near-certain, a quarter are shaky, and the rest are hard. */
function trueRates(size, random) {
  return Array.from({ length: size }, (_, at) => {
    if (at < size * 0.6) return 0.98;
    return at < size * 0.85 ? 0.7 + 0.25 * random() : 0.3 + 0.4 * random();
  });
}

/** Three to seven calls, and one trial in twenty wanders for twice as long. Tokens follow the calls. */
function trial(rate, random, costFactor, isSteady) {
  if (isSteady) return { passed: random() < rate, credits: 5, tokens: 5 };
  const credits = (3 + Math.floor(5 * random())) * (random() < 0.05 ? 2 : 1) * costFactor;
  return { passed: random() < rate, credits, tokens: credits * (800 + 400 * random()) };
}

function tally(trials) {
  const runs = trials.length;
  const counts = { pass: trials.filter(({ passed }) => passed).length, runs, perRun: {} };
  for (const cost of ['credits', 'tokens']) {
    counts[cost] = trials.reduce((total, one) => total + one[cost], 0);
    const mean = counts[cost] / runs;
    const variance = trials.reduce((total, one) => total + (one[cost] - mean) ** 2, 0) / (runs - 1);
    counts.perRun[cost] = { runs, mean, variance };
  }
  return { ...counts, unrecorded: 0, policyViolations: 0, ungraded: 0 };
}

const summaryOf = (cases) => ({ cases: Object.fromEntries(cases.map((trials, id) => [id, tally(trials)])) });

/** Five trials a case, topped up for as long as the gate asks, as `toolreel eval` does. */
function simulate(
  size,
  { change = (rate) => rate, costs = () => 1, baselineTrials = 20, isSteady = false } = {},
) {
  const random = seeded(size);
  let [blocks, trials] = [0, 0];
  for (let round = 0; round < ROUNDS; round++) {
    const rates = trueRates(size, random);
    const before = rates.map((rate) =>
      Array.from({ length: baselineTrials }, () => trial(rate, random, 1, isSteady)),
    );
    const baseline = { file: 'baseline.json', summary: summaryOf(before) };
    const now = rates.map(() => []);
    let report = { topUp: rates.map((_, id) => ({ case: id, trials: 5 })) };
    while (report.topUp.length > 0) {
      for (const line of report.topUp) {
        const id = Number(line.case);
        while (now[id].length < line.trials)
          now[id].push(trial(change(rates[id], id), random, costs(id), isSteady));
      }
      report = gate({ summary: summaryOf(now), baseline, settings, today: '2027-01-01' });
    }
    expect(report.verdict).not.toBe('confirm');
    if (report.verdict === 'block') blocks++;
    trials += now.flat().length;
  }
  const figures = { blocked: blocks / ROUNDS, trialsFactor: trials / (ROUNDS * size * 5) };
  if (process.env.SHOW_FIGURES) console.log(expect.getState().currentTestName, figures);
  return figures;
}

describe.each([20, 50])('%i cases', (size) => {
  test('an unchanged agent is blocked at most 5% of the time', () => {
    expect(simulate(size).blocked).toBeLessThanOrEqual(0.05);
  });

  test('an unchanged agent whose cost is steady needs at most 1.6 times the trials', () => {
    expect(simulate(size, { isSteady: true }).trialsFactor).toBeLessThanOrEqual(1.6);
  });

  test('a near-certain case that falls to 30% is caught at least 90% of the time', () => {
    expect(simulate(size, { change: (rate, id) => (id === 0 ? 0.3 : rate) }).blocked).toBeGreaterThanOrEqual(
      0.9,
    );
  });

  test('an overall drop of 10 points is caught at least 90% of the time', () => {
    expect(simulate(size, { change: (rate) => rate - 0.1 }).blocked).toBeGreaterThanOrEqual(0.9);
  });

  test('a case whose cost doubles is caught at least 90% of the time', () => {
    expect(simulate(size, { costs: (id) => (id === 0 ? 2 : 1) }).blocked).toBeGreaterThanOrEqual(0.9);
  });

  test('against a thin baseline the plain rules mostly block an unchanged agent', () => {
    expect(simulate(size, { baselineTrials: 5 }).blocked).toBeGreaterThan(0.5);
  });
});
