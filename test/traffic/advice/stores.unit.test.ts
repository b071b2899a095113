import { expect, test } from 'vitest';
import { makeRecording, sending } from '../../support/in-memory.js';

const inBase64 = (text) => Buffer.from(text).toString('base64');
const put = (key) => ['POST /v3/kv/put', { key: inBase64(key), value: inBase64('1') }];

async function patchFor(...takes) {
  const recording = makeRecording();
  for (const calls of takes) await recording.record(() => ({ ok: true }), sending(...calls));
  return (await recording.tune()).patch.tools;
}

test.each(['10023', 'ORD-10023'])(
  'takes that replace records %s4 and the next do not make its number an invented name',
  async (stem) => {
    const replacing = (last) => [[`PUT /orders/${stem}${last}`, { state: 'held' }]];
    expect(await patchFor(replacing(4), replacing(5))).toBeUndefined();
  },
);

test('a key in base64 is invented only if its text has a random part', async () => {
  expect(await patchFor([put('/jobs/8f3a1c')], [put('/jobs/77b2e0')])).toEqual({
    'POST /v3/kv/put': { ignore: ['key'] },
  });
  expect(await patchFor([put('/config/left')], [put('/config/right')])).toBeUndefined();
});

test.each([
  [
    'etcd',
    ['POST /v3/kv/range', { key: 'YQ==' }],
    (at) => ({ kvs: [{ create_revision: `${at}`, mod_revision: `${at}` }] }),
  ],
  ['Consul', 'GET /v1/kv/a', (at) => [{ CreateIndex: at, ModifyIndex: at }]],
])("takes agree although %s's counter of changes has moved on", async (_store, read, answerAt) => {
  const recording = makeRecording();
  for (const at of [13, 19]) await recording.record(() => answerAt(at), sending(read, `GET /seen/by-${at}`));
  const { miss } = await recording.replay(sending('GET /seen/by-13', read, 'GET /seen/by-19'));
  expect(miss).toBeUndefined();
});
