import { expect, test } from 'vitest';
import { resolving } from '../../support/calls.js';

const text = (body) => ({ body, headers: { 'content-type': 'text/plain' } });
const inForm = (payload) => ({ form: `payload=${encodeURIComponent(JSON.stringify(payload))}` });
const inString = (args) => ({ json: { arguments: JSON.stringify(args) } });
const labels = (name, team) => ({ json: { labels: { 'app.kubernetes.io/name': name, team } } });

test.each([
  ['payload.ts', (ts, id) => inForm({ ts, id })],
  ['arguments.note', (note, id) => inString({ note, id })],
  ['**.note', (note, id) => inString({ note, id })],
  ['labels.app.kubernetes.io/name', labels],
  ['labels["app.kubernetes.io/name"]', labels],
  ['body.note', (note, id) => ({ json: [{ note, id }] })],
  ['body', (body, id) => ({ body, headers: { 'content-type': 'text/plain', 'x-id': id } })],
  ['body', (body, id) => ({ body: Buffer.from(`\xff${body}`, 'latin1'), headers: { 'x-id': id } })],
])('ignore: [%s] takes out that value, and no other', (name, request) => {
  const call = resolving({ 'POST /a': { ignore: [name] } });
  const [first, reworded, other] = [request('a', '1'), request('b', '1'), request('a', '2')].map((one) =>
    call('POST /a', one),
  );
  expect([reworded.key === first.key, other.key === first.key]).toEqual([true, false]);
  expect(reworded.exactKey()).not.toBe(first.exactKey());
  expect(reworded.loosened).toMatchObject([{ name }]);
});

test('normalize reaches a text body, and JSON in a string', () => {
  const call = resolving({ 'POST /a': { normalize: { body: ['trim'], 'arguments.q': ['casefold'] } } });
  expect(call('POST /a', text(' hi\n')).key).toBe(call('POST /a', text('hi')).key);
  expect(call('POST /a', inString({ q: 'VPN' })).key).toBe(call('POST /a', inString({ q: 'vpn' })).key);
});

test('ignore: [body] does not drop a list whose items have that field', () => {
  const call = resolving({}, { ignore: ['body'] });
  const keyOf = (body, id) => call('POST /a', { json: [{ body, id }] }).key;
  expect([keyOf('b', 1) === keyOf('a', 1), keyOf('a', 2) === keyOf('a', 1)]).toEqual([true, false]);
});

test('a call lists what ignore took out, and has the key that it would have with no config', () => {
  const request = [
    'PUT /grants/g1?nonce=n',
    { headers: { 'X-Build': '9' }, json: { lines: [{ ts: 1 }, { ts: 2 }] } },
  ];
  const call = resolving({
    grant: { http: 'PUT /grants/{id}', ignore: ['id', 'X-Build', 'nonce', '**.ts', 'absent'] },
  })(...request);
  expect(call.loosened).toEqual([
    { name: 'id', field: 'id', value: 'g1' },
    { name: 'X-Build', field: 'x-build', value: '9' },
    { name: 'nonce', field: 'nonce', value: 'n' },
    { name: '**.ts', field: 'ts', value: 1, item: '/0' },
    { name: '**.ts', field: 'ts', value: 2, item: '/1' },
  ]);
  expect(call.exactKey()).toBe(resolving()(...request).key);
});

test("a route under tools loosens a model's call, which stays a model's", () => {
  const call = resolving({ 'POST /v1/chat/completions': { ignore: ['seed'] } }, { kind: 'model' });
  const [one, two] = [1, 2].map((seed) => call('POST /v1/chat/completions', { json: { model: 'm', seed } }));
  expect(one).toMatchObject({ key: two.key, kind: 'model', effect: 'read' });
});
