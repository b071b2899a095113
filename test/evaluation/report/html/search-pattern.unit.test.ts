import fc from 'fast-check';
import { expect, test } from 'vitest';
import { escapeUnicode } from '../../../../src/base/json/escape.js';
import { searchPattern } from '../../../../src/evaluation/report/html/browser/search-pattern.js';

const SPELLINGS = [
  (text) => text,
  (text) => JSON.stringify(text),
  (text) => JSON.stringify(JSON.stringify(text)),
  (text) => escapeUnicode(JSON.stringify(text), /[<>&'\x7f-\uffff]/g).replaceAll('/', '\\/'),
  (text) => String(new URLSearchParams({ text })),
  encodeURIComponent,
];

test('any part of a value is found, however JSON or an address spells the value', () => {
  const piece = fc.string({ unit: fc.constantFrom(...'aZ9 "\\/\n\'<&%+.*([{:,]}é中😀'), maxLength: 8 });
  fc.assert(
    fc.property(piece, piece, piece, (before, wanted, after) => {
      const pattern = searchPattern(wanted.trim());
      for (const spell of SPELLINGS) expect(spell(before + wanted + after)).toMatch(pattern);
    }),
    { seed: 15, numRuns: 400 },
  );
});

test('case and the indenting of JSON do not count, and other characters do', () => {
  expect(JSON.stringify({ É: [1, 2] }, null, 2)).toMatch(searchPattern('{"é":[1,2]}'));
  for (const text of ['axb', 'a b', 'ab']) expect(text).not.toMatch(searchPattern('a.b'));
});
