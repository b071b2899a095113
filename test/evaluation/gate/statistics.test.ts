import { expect, test } from 'vitest';
import { chanceOfMoreTrouble } from '../../../src/evaluation/gate/exact-test.js';
import { meanRate, wilsonInterval } from '../../../src/evaluation/gate/rates.js';
import { chanceOfFall, chanceOfRise } from '../../../src/evaluation/gate/significance.js';

test.each([
  [2, 3, 0.2077, 0.9385],
  [0, 3, 0, 0.5615],
  [3, 3, 0.4385, 1],
  [7, 9, 0.4526, 0.9368],
  [10, 12, 0.552, 0.953],
])("Wilson's interval for %i of %i", (pass, runs, low, high) => {
  expect(wilsonInterval([{ pass, runs }])).toEqual([expect.closeTo(low, 4), expect.closeTo(high, 4)]);
});

test('a topped-up case weighs no more than another', () => {
  expect(
    meanRate([
      { pass: 5, runs: 5 },
      { pass: 0, runs: 20 },
    ]),
  ).toBe(0.5);
});

test("Fisher's test gives the tea-tasting figure", () => {
  expect(chanceOfFall({ before: { pass: 3, runs: 4 }, now: { pass: 1, runs: 4 } })).toBeCloseTo(17 / 70, 10);
});

test("Welch's test gives 2.5% at the tabled t of 2.228 on 10 degrees of freedom", () => {
  const before = { runs: 6, mean: 0, variance: 3 };
  expect(chanceOfRise({ before, now: { ...before, mean: 2.228 } })).toBeCloseTo(0.025, 4);
});

test('over several cases, the chances of the ways to deal out their troubles multiply', () => {
  const oneNew = { before: { trials: 0, runs: 20 }, now: { trials: 1, runs: 5 } };
  const oneOld = { before: { trials: 1, runs: 20 }, now: { trials: 0, runs: 5 } };
  expect(chanceOfMoreTrouble([oneNew, oneNew])).toBeCloseTo(0.2 ** 2, 10);
  expect(chanceOfMoreTrouble([oneNew, oneOld])).toBeCloseTo(1 - 0.8 ** 2, 10);
});

test('the exact test copes with thousands of trials, where it agrees with the normal curve', () => {
  const change = { before: { trials: 2500, runs: 5000 }, now: { trials: 2510, runs: 5000 } };
  expect(chanceOfMoreTrouble(Array(100).fill(change))).toBeCloseTo(0.0228, 3);
});
