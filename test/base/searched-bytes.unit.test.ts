import fc from 'fast-check';
import { expect, test } from 'vitest';
import { SearchedBytes } from '../../src/base/searched-bytes.js';

test('bytes that are searched very often hold the same texts as at first', () => {
  const rows = Array.from({ length: 600 }, (_, n) => `row ${n * 7} é`);
  const whole = rows.join();
  const searched = new SearchedBytes(Buffer.from(whole));
  const holds = (start, length, edit) => {
    const text = whole.slice(start, start + length) + edit;
    expect(searched.includes(text)).toBe(whole.includes(text));
  };
  const pieces = [fc.nat(whole.length), fc.integer({ min: 1, max: 30 }), fc.constantFrom('', '1', ' ')];
  fc.assert(fc.property(...pieces, holds), { seed: 3, numRuns: 3000 });
  for (let length = 8; length < 14; length++)
    for (const start of [0, whole.length - length]) for (const edit of ['', 'r']) holds(start, length, edit);
});
