import fc from 'fast-check';
import { expect, test } from 'vitest';
import { canonicalJson } from '../../../src/base/json/canonical.js';
import { differences, preview } from '../../../src/base/json/differences.js';
import { escapeUnicode } from '../../../src/base/json/escape.js';
import { hashJson, sha256 } from '../../../src/base/json/hash.js';
import { lazyPartsOf } from '../../../src/base/json/large.js';
import { asLongText } from '../../../src/base/json/large-text.js';
import { mergedFields } from '../../../src/base/json/rewrite.js';
import { parseInRuns } from '../../../src/base/json/runs.js';
import { jsonBytes } from '../../../src/base/json/source-bytes.js';
import { JsonTooDeep, parseJson, stringifyJson, tryParseJson } from '../../../src/base/json/value.js';

const SEEDED = { seed: 16, numRuns: 150 };
const texts = fc
  .tuple(fc.jsonValue({ stringUnit: 'binary' }), fc.constantFrom(0, 1))
  .map(([value, indent]) => JSON.stringify([value, { value }], null, indent));
const inRuns = (text, runBytes = 8) => parseInRuns(Buffer.from(text), runBytes);
const outcomeOf = (parse) => {
  try {
    return stringifyJson(parse());
  } catch (error) {
    return error.constructor.name;
  }
};

test('JSON that is read in runs has the value, the hash and the preview that it has when read whole', () => {
  const holds = (text, runBytes) => {
    const [lazy, whole] = [inRuns(text, runBytes), parseJson(text)];
    expect(stringifyJson(lazy)).toBe(stringifyJson(whole));
    expect(hashJson(lazy, 'a', 'z')).toBe(sha256(`a${canonicalJson(whole)}z`));
    const written = parseJson(jsonBytes({ a: 'b', lazy }).toString());
    expect(stringifyJson(written)).toBe(stringifyJson({ a: 'b', lazy: whole }));
    expect(preview(lazy, 9)).toBe(preview(whole, 9));
  };
  fc.assert(fc.property(texts, fc.integer({ min: 1, max: 40 }), holds), SEEDED);
  holds('{"a":1,"__proto__":[1,2,3,4,5],"a":[12345678901234567890,1e999,"\\ud83d\\ude00\\\\"]}', 3);
  holds(JSON.stringify([`${'x'.repeat(2 ** 16 - 1)}😀"`]), 1000);
});

const names = fc.oneof(
  fc.string({ unit: 'binary', maxLength: 3 }),
  fc.stringMatching(/^[a-c" !\\é😀￮]{0,3}$/u),
);
const manyFields = fc.dictionary(names, fc.jsonValue({ maxDepth: 1 }), { minKeys: 12, maxKeys: 20 });

test('an object of many fields is read lazily, with the fields and the hash that it has when read whole', () => {
  const holds = (fields, isEscaped, indent, runBytes) => {
    const plain = JSON.stringify(fields, null, indent);
    const text = isEscaped ? escapeUnicode(plain, /[c\u0080-\uffff]/g) : plain;
    fc.pre(tryParseJson(text) !== undefined);
    const [lazy, whole] = [inRuns(text, runBytes), parseJson(text)];
    expect(lazyPartsOf(lazy)).toBeDefined();
    for (const name of [...Object.keys(whole).reverse(), 'absent']) {
      expect(Object.hasOwn(lazy, name)).toBe(Object.hasOwn(whole, name));
      expect(stringifyJson(lazy[name])).toBe(stringifyJson(whole[name]));
    }
    expect(stringifyJson(lazy)).toBe(stringifyJson(whole));
    expect(hashJson(lazy)).toBe(sha256(canonicalJson(whole)));
  };
  const ways = [fc.boolean(), fc.constantFrom(0, 1), fc.integer({ min: 1, max: 9 })];
  fc.assert(fc.property(manyFields, ...ways, holds), { ...SEEDED, numRuns: 40 });
});

test('a name that a large object repeats has its last value, however it is spelt', () => {
  const others = [...'bcdefghijk'].map((name) => `"${name}":0`).join();
  const object = inRuns(`{"a":1,${others},"\\u0061":2}`);
  expect([object.a, Object.keys(object).length]).toEqual([2, 11]);
});

test('fields merge with a lazy object as they do with any other', () => {
  const fields = Object.fromEntries([...'abcdefghijkl'].map((name) => [name, [name]]));
  const lazy = inRuns(JSON.stringify(fields));
  const [under, over] = [
    { a: 'hidden', page: 1 },
    { b: 'shown', id: 7 },
  ];
  expect({ ...mergedFields(under, lazy, over) }).toEqual({ ...under, ...fields, ...over });
  expect({ ...mergedFields(under, lazy) }).toEqual({ ...under, ...fields });
});

test('what is no JSON when read whole is none when read in runs', () => {
  const edits = fc.constantFrom('', ',', ']', '}', '[', '"', ':', '\\', ' ', '\n', '0');
  const holds = (text, place, edit, runBytes) => {
    const at = place % text.length;
    const damaged = (text.slice(0, at) + edit + text.slice(at + 1)).toWellFormed();
    expect(outcomeOf(() => inRuns(damaged, runBytes))).toBe(
      outcomeOf(() => JSON.parse(damaged) && parseJson(damaged)),
    );
  };
  fc.assert(fc.property(texts, fc.nat(), edits, fc.integer({ min: 1, max: 20 }), holds), {
    ...SEEDED,
    numRuns: 400,
  });
  for (const text of ['[1,]', '[,1]', '[1,,2]', '[1 2]', '[1, ]', '{"a":1,}', '[1}', '[1]]', '[1', '["a', ''])
    for (const runBytes of [1, 2, 3, 50]) expect(() => inRuns(text, runBytes), text).toThrow(SyntaxError);
});

test.each([1, 100, 1000])('the limit on depth is the same in runs of %i bytes', (runBytes) => {
  const nested = (depth) => '['.repeat(depth) + ']'.repeat(depth);
  expect(inRuns(nested(256), runBytes)).toHaveLength(1);
  expect(() => inRuns(nested(257), runBytes)).toThrow(JsonTooDeep);
});

test('two large lists differ in the places where they would if read whole', () => {
  const rows = Array.from({ length: 50 }, (_, id) => ({ id }));
  const [before, after] = [rows, [...rows.with(30, { id: 'x' }), 1]].map((list) => JSON.stringify({ list }));
  expect(differences(inRuns(before, 64), inRuns(after, 64), 5)).toEqual([
    { path: 'list[30].id', before: 30, after: 'x' },
    { path: 'list[50]', before: undefined, after: 1 },
  ]);
});

test('two large objects differ in the places where they would if read whole', () => {
  const fields = Object.fromEntries(Array.from({ length: 50 }, (_, id) => [`k${id}`, { id }]));
  const texts = [
    { ...fields, gone: 1 },
    { added: null, ...fields, k30: { id: 'x' } },
  ].map((value) => JSON.stringify(value));
  const [before, after] = texts.map((text) => inRuns(text, 64));
  for (const limit of [1, 2, 5])
    expect(differences(before, after, limit)).toEqual(differences(...texts.map(parseJson), limit));
  expect(differences(before, after).map(({ path }) => path)).toEqual(['k30.id', 'gone', 'added']);
});

test('JSON that is read in runs is searched as the text that it has when read whole', () => {
  const holds = (text, runBytes) => {
    const lazy = inRuns(text, runBytes);

    if (typeof lazy !== 'string')
      expect(canonicalJson(parseJson(asLongText(lazy)))).toBe(canonicalJson(lazy));
  };
  fc.assert(fc.property(texts, fc.integer({ min: 1, max: 60 }), holds), SEEDED);
  const spaced = '{ "b": [ 1.0, "\\u00e9", { "c": 12345678901234567890 } ], "a": { } }';
  expect(asLongText(inRuns(spaced, 5))).toBe('{"b":[1,"é",{"c":12345678901234567890}],"a":{}}');
});

test('a long text keeps a surrogate that has no partner, and a pair that two runs share', () => {
  for (const text of ['"a\\n\\ud800b"', '"€\\ud83d\\ude00\\n"', '"\\ufeffa\\n"', '"\ufeff€"'])
    for (const runBytes of [1, 7, 99]) expect(inRuns(text, runBytes)).toBe(JSON.parse(text));
});
