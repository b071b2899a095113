import fc from 'fast-check';
import { expect, test } from 'vitest';
import { canonicalJson } from '../../../src/base/json/canonical.js';
import { hashJson, sha256 } from '../../../src/base/json/hash.js';
import { isDeeperThan, noteRepeated, parseJson } from '../../../src/base/json/value.js';

/** The plain way to the same text. */
function spelledOut(value) {
  if (Array.isArray(value)) return `[${value.map(spelledOut)}]`;
  if (typeof value !== 'object' || value === null) return JSON.stringify(value);
  const names = Object.keys(value).sort();
  return `{${names.map((name) => `${JSON.stringify(name)}:${spelledOut(value[name])}`)}}`;
}

test('any value is written with sorted keys, and otherwise as JSON.stringify writes it', () => {
  const anyUnit = fc.integer({ min: 0, max: 0xffff }).map((code) => String.fromCharCode(code));
  const values = fc.oneof(fc.jsonValue(), fc.jsonValue({ stringUnit: anyUnit }));
  fc.assert(
    fc.property(values, (value) => canonicalJson(value) === spelledOut(value)),
    { seed: 16, numRuns: 300 },
  );
});

test('no character is lost or cut where the buffer fills, whatever its width', () => {
  for (const unit of ['a', 'é', '€', '😀', '\n', '\ufeff', '\ud800']) {
    for (let lead = 0; lead < 4; lead++) {
      const value = ['x'.repeat(65_525 + lead), unit.repeat(4), { [unit]: unit.repeat(20_000) }];
      expect(canonicalJson(value) === spelledOut(value)).toBe(true);
      expect(hashJson({ text: value[2][unit].repeat(4) })).toBe(
        sha256(spelledOut({ text: unit.repeat(80_000) })),
      );
    }
  }
});

test('a repeated item is written as any other, and a number has one spelling', () => {
  const items = Array.from({ length: 9 }, (_, at) => ({ z: at, a: [`é${at}`] }));
  for (const item of items) noteRepeated(item);
  expect([canonicalJson({ items }), canonicalJson({ items })]).toEqual(Array(2).fill(spelledOut({ items })));
  expect(canonicalJson(parseJson('[1.0, -0, 1e2, 12345678901234567890.0]'))).toBe(
    '[1,0,100,1.234567890123456789e19]',
  );
});

test('depth counts lists and objects together, and no bracket in a string', () => {
  expect(isDeeperThan(4, '[{"a":[{"b":1}]}]')).toBe(false);
  expect(isDeeperThan(4, '[{"a":[{"b":[]}]}]')).toBe(true);
  expect(isDeeperThan(4, '["[[[[[[", {}, {}, {}, {}]')).toBe(false);
});
