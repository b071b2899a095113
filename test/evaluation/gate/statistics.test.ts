import { expect, test } from 'vitest';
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
