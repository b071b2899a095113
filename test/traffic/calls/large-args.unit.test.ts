import { expect, test } from 'vitest';
import { hashJson } from '../../../src/base/json/hash.js';
import { parseInRuns } from '../../../src/base/json/runs.js';
import { reportsFailure } from '../../../src/project/trajectory/reported-failure.js';
import { argPaths, valuesAt, withoutPaths } from '../../../src/traffic/calls/arg-rules.js';

const rows = Array.from({ length: 40 }, (_, id) => ({
  id,
  tags: ['a'],
  ...(id % 9 < 2 && { note: `n${id}` }),
}));
const byId = Object.fromEntries(rows.map((row) => [`k${row.id}`, row]));
const body = { rows, byId, inText: [JSON.stringify({ note: 1, b: 2 })], note: 'top' };
const lazily = (value, runBytes = 90) => parseInRuns(Buffer.from(JSON.stringify(value)), runBytes);

test.each(['note', 'rows.note', 'rows.19.id', 'byId.k7', 'byId.*', 'byId.*.note', '**.note', '**.absent'])(
  'ignoring %s takes the same out of a large body as out of a small one',
  (name) => {
    const paths = argPaths(name);
    for (const runBytes of [10, 90]) {
      const lazy = lazily(body, runBytes);
      expect(hashJson(withoutPaths(lazy, paths))).toBe(hashJson(withoutPaths(body, paths)));
      expect(JSON.stringify(valuesAt(lazy, paths.at(-1)))).toBe(JSON.stringify(valuesAt(body, paths.at(-1))));
    }
  },
);

test('a search at any depth finds a name that a large body spells with an escape', () => {
  const text = JSON.stringify({ rows }).replaceAll('note', '\\u006eote');
  expect(valuesAt(parseInRuns(Buffer.from(text), 90), ['**', 'note'])).toHaveLength(10);
});

test('an answer with very many fields reports a failure as a small one does', () => {
  expect(reportsFailure(lazily(byId), 'write')).toBe(false);
  expect(reportsFailure(lazily({ ...byId, Exit_Code: 2 }), 'read')).toBe(true);
  expect(reportsFailure(lazily({ ...byId, error: 'slow' }), 'read')).toBe(false);
  expect(reportsFailure(lazily({ data: { ...byId, last: { userErrors: ['no'] } } }), 'write')).toBe(true);
});
