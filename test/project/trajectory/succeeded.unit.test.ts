import { expect, test } from 'vitest';
import { succeeded } from '../../../src/project/trajectory/entry.js';

const entry = (result, effect, more = {}) => ({
  kind: 'tool',
  outcome: 'replayed',
  status: 200,
  effect,
  result,
  ...more,
});
const verdicts = (result) => ['read', 'write'].map((effect) => succeeded(entry(result, effect)));

test.each([
  { ok: false, error: 'channel_not_found' },
  { success: false },
  { Success: 'false', id: 7 },
  { error: { code: 5, message: 'no' } },
  { errcode: 40001, errmsg: 'invalid credential' },
  { status: 'error', message: 'no such order' },
  { errors: [{ message: 'no' }] },
  { errors: [{ message: 'no' }], data: null },
  { errors: [{ message: 'no' }], data: { refund: null }, extensions: { cost: 1 } },
  { jsonrpc: '2.0', id: 1, error: { code: -32601, message: 'no' } },
  { jsonrpc: '2.0', id: 1, result: { success: false } },
  { output: '', exit_code: 7 },
  { stdout: '', exitCode: 1 },
  { stdout: '', code: 7 },
  { exit_code: '7' },
  { ok: 0 },
  { status: false, message: 'no' },
  { code: 500, message: 'no' },
  '<methodResponse><fault><value/></fault></methodResponse>',
  { output: 'x', metadata: { exit_code: 2 } },
  { content: [{ type: 'text', text: '{"ok":false}' }] },
  { content: [], structuredContent: { success: false } },
  '{"ok": false}',
])('a 200 with %j did not succeed', (result) => {
  expect(verdicts(result)).toEqual([false, false]);
});

test.each([
  { id: 7, status: 'failed' },
  { id: 7, error: 'card declined' },
  { errors: [{ message: 'no' }], data: { a: { id: 1 }, b: null } },
  { data: { refund: { userErrors: [{ message: 'too late' }] } } },
  { result: { ok: false } },
  'Error: no such order',
  'Wall time: 1s\nProcess exited with code 7\nOutput:',
])('%j is data from a read, and a failure from a write', (result) => {
  expect(verdicts(result)).toEqual([true, false]);
});

test.each([
  [{ ok: true, error: null }],
  [{ errors: [], data: { refund: { id: 1, userErrors: [] } } }],
  [{ errors: [{ message: 'deprecated' }], data: { refund: { id: 1 } } }],
  [{ errcode: 0, errmsg: 'ok' }],
  [{ jsonrpc: '2.0', id: 1, result: null }],
  [{ exit_code: 0, output: 'Error: none' }],
  [{ jobs: [{ ok: false }] }],
  [[{ ok: false }]],
  ['Exit code: 0\nOutput:\nExit code: 1'],
  [null],
])('%j succeeded', (result) => {
  expect(verdicts(result)).toEqual([true, true]);
});

test('a batch succeeds only as a whole', () => {
  const batch = (...replies) => succeeded(entry(replies, 'write', { request: { body: [{}, {}] } }));
  const good = { jsonrpc: '2.0', id: 1, result: 1 };
  expect(batch(good, good)).toBe(true);
  expect(batch(good, { jsonrpc: '2.0', id: 2, error: { code: 1 } })).toBe(false);
});
