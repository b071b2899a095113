import { expect, test } from 'vitest';
import * as z from 'zod';
import { formatField, openStored } from '../../../src/base/files/stored-format.js';
import { storedTake } from '../../../src/traffic/recordings/format.js';

const format = {
  upgrades: [
    ({ name, ...rest }) => ({ ...rest, names: [name] }),
    (old) => ({ ...old, count: old.names.length }),
  ],
  schema: z.strictObject({ format: formatField, names: z.array(z.string()), count: z.int() }),
};

test.each([
  [{ name: 'a' }],
  [{ format: 1, name: 'a' }],
  [{ format: 2, names: ['a'] }],
  [{ format: 3, names: ['a'], count: 1 }],
])('%j passes through the upgrades that it lacks, and then the schema', (stored) => {
  expect(openStored('f.json', stored, format)).toEqual({ format: 3, names: ['a'], count: 1 });
});

test('a file from a newer release is refused as that, whatever else it holds', () => {
  expect(() => openStored('f.json', { format: 4, other: true }, format)).toThrow(
    expect.objectContaining({ code: 'newer_format', message: expect.stringContaining('format 4') }),
  );
});

const call = { upstream: 'api', request: { method: 'GET', url: '/' }, response: { status: 200 } };
const take = {
  format: 1,
  recordedAt: '2027-01-02T00:00:00Z',
  now: '',
  manifests: [],
  origins: {},
  calls: [call],
};

test.each([
  ['the take', { ...take, extra: 1 }],
  ['a call', { ...take, calls: [{ ...call, extra: 1 }] }],
  ['a request', { ...take, calls: [{ ...call, request: { ...call.request, extra: 1 } }] }],
  ['an answer', { ...take, calls: [{ ...call, response: { status: 200, extra: 1 } }] }],
  ['a moment', { ...take, moments: [{ extra: 1 }] }],
])('an unknown field of %s is refused', (_, stored) => {
  expect(openStored('t.json', take, storedTake).calls).toHaveLength(1);
  expect(() => openStored('t.json', stored, storedTake)).toThrow('unknown key "extra"');
});
