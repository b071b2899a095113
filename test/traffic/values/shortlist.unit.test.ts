import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Shortlist } from '../../../src/traffic/values/shortlist.js';
import { itemOf, ownerOf } from '../../../src/traffic/values/subject.js';
import { replacementAmong } from '../../../src/traffic/values/value-pair.js';

const maybe = (...values) => fc.constantFrom(undefined, ...values);
const owners = maybe('1', '2', '3');
const kinds = fc.record({
  name: fc.constantFrom('note', 'other'),
  since: fc.nat(2),
  until: maybe(1),
  shape: maybe('id,note'),
  isLoose: maybe(true),
  isFallback: maybe(true),
  isAnywhere: fc.boolean().map((answer) => () => answer),
});
const rows = fc.record({
  kind: fc.nat(2),
  to: fc.constantFrom(...'aaaaaaaabc'),
  owner: owners,
  item: maybe('rows,0', 'rows,1'),
});

function fieldIn(owner, row) {
  const siblings = [...(owner ? [{ name: 'id', value: owner }] : []), { name: 'note', value: 'ok' }];
  return { name: 'note', value: 'ok', form: 'text', path: ['rows', row, 'note'], siblings };
}

test('the shortlist of a value gives each field what all its pairs would', () => {
  let shortened = 0;
  const holds = (someKinds, manyRows, owner, row, position) => {
    const pairs = manyRows.map(({ kind, ...own }) => ({ from: 'ok', ...someKinds[kind], ...own }));
    const field = fieldIn(owner, row);
    const few = new Shortlist(pairs).for({ owner: ownerOf(field), item: itemOf(field) });
    const among = (known) =>
      replacementAmong(known, field, position, (pair) => pair.name === 'note' || pair.isAnywhere());
    expect(among(few)).toBe(among(pairs));
    shortened += Number(few.length < pairs.length);
  };
  const lists = [fc.tuple(kinds, kinds, kinds), fc.array(rows, { minLength: 200, maxLength: 250 })];
  fc.assert(fc.property(...lists, owners, fc.nat(2), fc.nat(2), holds), { seed: 5, numRuns: 400 });
  expect(shortened).toBeGreaterThan(300);
});
