import { expect, test } from 'vitest';
import { writeEvidence } from '../../../src/traffic/replay/write-evidence.js';
import { makeRecording, Reply, sending } from '../../support/in-memory.js';

function counter() {
  let count = 0;
  return ({ path }) => (path === '/count' ? { count } : { ok: ++count > 0 });
}

test.each([
  ['POST /comments', () => new Reply(201, {}), '201'],
  ['POST /comments', ({ body }) => ({ id: 8, text: body.text }), 'something new'],
  ['POST /comments', () => ({ id: 8, created_at: new Date().toISOString() }), 'something new'],
  ['POST /comments', counter(), 'answered differently'],
  ['POST /orders/7/cancel', () => ({}), 'name'],
  ['DELETE /orders/7', () => ({}), 'DELETE'],
  ['POST /query', () => ({ rows: [{ id: 1, text: 'hello' }] }), undefined],
  ['POST /lookup', ({ body }) => ({ id: 8, text: body.text }), undefined],
])('%s, declared a read, shows itself (%#)', async (line, api, evidence) => {
  const recording = makeRecording({ tools: { [line]: { readOnly: true } } });
  await recording.record(api, sending('GET /count', [line, { text: 'hello' }], 'GET /count'));
  const { index } = (await recording.replay(sending())).plan;
  expect(writeEvidence(index, index.takes[0].calls[1])).toEqual(
    evidence && expect.stringContaining(evidence),
  );
});

test.each([
  [['POST /graphql', { query: 'mutation { star { ok } }' }], true],
  [['POST /graphql', [{ query: '{ a }' }, { query: 'mutation { star }' }]], true],
  [['POST /rpc', { jsonrpc: '2.0', id: 1, method: 'order.create' }], true],
  [['GET /api?action=delete'], true],
  [['POST /graphql', { query: '{ stars }' }], false],
  [['POST /rpc', { jsonrpc: '2.0', id: 1, method: 'order.get' }], false],
])('on an upstream that is declared to only read, %j is a write: %s', async (request, isWrite) => {
  const recording = makeRecording({ upstreams: { api: { url: 'http://api.test', readOnly: true } } });
  await recording.record(() => ({ ok: true }), sending(request));
  const { index } = (await recording.replay(sending())).plan;
  expect(writeEvidence(index, index.takes[0].calls[0]) !== undefined).toBe(isWrite);
});
