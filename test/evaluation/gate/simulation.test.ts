import { describe, expect, test } from 'vitest';
import { simulate } from '../../support/gate-simulation.js';

// The figures in docs/gates.md come from more rounds: SIMULATION_ROUNDS=4000 runs so many, and prints them.
const asked = Number(process.env.SIMULATION_ROUNDS);
const rounds = asked || 200;

/** A short run may be two standard errors off by luck. */
const slack = (share) => 2 * Math.sqrt((share * (1 - share)) / rounds);

const USUAL = ['caseFalls', 'suiteFalls', 'costDoubles'];

describe.each([
  ['mixed', 20, 20, USUAL],
  ['mixed', 50, 20, USUAL],
  ['missing', 25, 20, [...USUAL, 'needlessWrite', 'writeAmongMisses']],
  ['missing', 25, 4, ['needlessWrite', 'writeAmongMisses']],
  ['reliable', 30, 20, USUAL],
  ['lumpy', 40, 20, ['caseFalls', 'suiteFalls']],
  ['spread', 60, 20, ['needlessWrite']],
])('%s suite of %i cases, against %i trials', (shape, size, baselineTrials, changes) => {
  function figures(change) {
    const found = simulate({ shape, size, baselineTrials, change, rounds, seed: 2 });
    if (asked) console.log(expect.getState().currentTestName, found);
    return found;
  }

  test('an unchanged agent is blocked at most 3% of the time, for at most 1.4 times the trials', () => {
    const { blocked, trialsFactor } = figures('none');
    expect(blocked).toBeLessThanOrEqual(0.03 + slack(0.03));
    expect(trialsFactor).toBeLessThanOrEqual(1.4 + 2 / Math.sqrt(rounds));
  }, 600_000);

  test.each(changes)(
    '%s is blocked at least 95% of the time',
    (change) => {
      expect(figures(change).blocked).toBeGreaterThanOrEqual(0.95 - slack(0.95));
    },
    600_000,
  );
});

// One such baseline in ten has a failure in that case, which then does not count as stable.
test('against 5 trials, a case that breaks is still blocked nine times in ten', () => {
  const suite = { shape: 'mixed', size: 20, baselineTrials: 5, rounds, seed: 2 };
  expect(simulate({ ...suite, change: 'caseBreaks' }).blocked).toBeGreaterThanOrEqual(0.9 - slack(0.9));
}, 600_000);
