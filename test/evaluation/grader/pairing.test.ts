import fc from 'fast-check';
import { expect, test } from 'vitest';
import { bestPairing, orderedPairing } from '../../../src/evaluation/grader/pairing.js';

const EXPECTED = [0, 1, 2, 3];
const problems = fc.array(fc.record({ fits: fc.subarray(EXPECTED), owed: fc.boolean() }), { maxLength: 6 });

/** Every way to give each expected call a call of its own, or none. */
function* allPairings(calls, chosen = []) {
  if (chosen.length === EXPECTED.length) return yield chosen;
  yield* allPairings(calls, [...chosen, undefined]);
  for (const [index, { fits }] of calls.entries()) {
    if (fits.includes(chosen.length) && !chosen.includes(index))
      yield* allPairings(calls, [...chosen, index]);
  }
}

function score(calls, chosen) {
  const used = chosen.filter((index) => index !== undefined);
  return used.length * 100 + used.filter((index) => calls[index].owed).length;
}

const isOrdered = (chosen) =>
  chosen.every((index, at) => at === 0 || index === undefined || index > chosen[at - 1]);

test.each([
  ['in any order', bestPairing, () => true],
  ['in order', orderedPairing, isOrdered],
])('the pairing %s is as good as the best that a search of all finds', (_, pair, isAllowed) => {
  const property = fc.property(problems, (calls) => {
    const pairs = pair(
      calls.map(({ fits }) => fits),
      (index) => calls[index].owed,
    );
    const chosen = EXPECTED.map((expected) => pairs.get(expected));
    const allowed = [...allPairings(calls)].filter(isAllowed);
    expect(allowed).toContainEqual(chosen);
    expect(score(calls, chosen)).toBe(Math.max(...allowed.map((one) => score(calls, one))));
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});
