import fc from 'fast-check';
import { expect, test } from 'vitest';
import { canonicalJson } from '../../../src/base/json/canonical.js';
import { parseJson } from '../../../src/base/json/value.js';
import { matches, OPERATORS, patternFaults } from '../../../src/project/rules/matcher.js';
import { anyJson, forAll, jsonOf } from '../../support/fuzz.js';

const typing = fc.constantFrom('strict', 'text');

test('a value matches itself, and $eq matches nothing else', () =>
  forAll(fc.tuple(anyJson, anyJson), ([a, b]) => {
    expect(matches(a, a)).toBe(true);
    expect(matches({ $eq: a }, b)).toBe(canonicalJson(a) === canonicalJson(b));
  }));

test('a pattern that passes its check never crashes, and $not turns it round', () => {
  const operator = fc.constantFrom(...OPERATORS);
  const odd = fc.constantFrom('1e999', '0x10', '.5', '-', 'i', '(');
  const [pattern, value] = [jsonOf([operator, operator, operator], [odd]), jsonOf([], [odd])];
  forAll(
    fc.tuple(pattern, value, typing),
    ([candidate, sent, how]) => {
      if (patternFaults(candidate).length > 0) return;
      expect(matches({ $not: candidate }, sent, how)).toBe(!matches(candidate, sent, how));
    },
    3000,
  );
});

test('numbers of any size are ordered as numbers, also when sent as text', () => {
  const size = fc.bigInt(-(10n ** 20n), 10n ** 20n);
  forAll(fc.tuple(size, fc.oneof(size, fc.bigInt(-1n, 1n))), ([bound, step]) => {
    for (const sent of [parseJson(String(bound + step)), String(bound + step)])
      expect(matches({ $gt: parseJson(String(bound)) }, sent, 'text')).toBe(step > 0n);
  });
});
