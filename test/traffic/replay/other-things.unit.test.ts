import { expect, test } from 'vitest';
import { makeRecording, sending } from '../../support/in-memory.js';

async function followsOlderTake(write, field, [older, newer]) {
  const recording = makeRecording();
  await recording.record(() => ({ [field]: older }), sending(write, `GET /things/${older}`));
  await recording.record(() => ({ [field]: newer }), sending(write));
  return (await recording.replay(sending(write, `GET /things/${newer}`))).miss === undefined;
}

test.each([
  ['POST /rides/1/assign', 'vehicle_id', false],
  ['POST /orders/1/ship', 'warehouse_id', false],
  ['POST /orders/1/ship', 'shipment_id', true],
  ['POST /v3/lease/grant', 'ID', true],
])('in the answer to %s, %s is minted: %s', async (write, field, isMinted) => {
  expect(await followsOlderTake(write, field, ['x_a81f03', 'x_b72c19'])).toBe(isMinted);
});

const UUIDS = ['8f3a1c22-aaaa-4bbb-8ccc-000000000001', '77b2e011-aaaa-4bbb-8ccc-000000000002'];

test.each([
  ['run_id', [11, 12], ['second', 'first']],
  ['client_id', ['a1', 'b2'], ['second', 'first']],
  ['order', UUIDS, ['second', 'first']],
  ['call_id', UUIDS, ['first', 'second']],
  ['nonce', [11, 12], ['first', 'second']],
])('reads that differ in an ignored %s, sent the other way round', async (name, values, wanted) => {
  const recording = makeRecording({ ignore: [name] });
  const reads = values.map((value) => `GET /logs?${name}=${value}`);
  const answers = ['first', 'second'];
  await recording.record(() => answers.shift(), sending(...reads));
  expect((await recording.replay(sending(...reads.toReversed()))).answers).toEqual(wanted);
});

/** Two takes make comment 8 and comment 7. Only the older one goes on to read the board. */
async function boardAfterComment(board) {
  const recording = makeRecording();
  const write = ['POST /comments', { text: 'Hi' }];
  const api =
    (id) =>
    ({ method }) =>
      method === 'POST' ? { id, text: 'Hi' } : board;
  await recording.record(api(8), sending(write, 'GET /board'));
  await recording.record(api(7), sending(write));
  return (await recording.replay(sending(write, 'GET /board'))).answers[1];
}

test.each([
  [{ pinned: 8 }, undefined],
  [{ featured: [8] }, undefined],
  [{ pinned: '8' }, undefined],
  [{ pinned: 3 }, { pinned: 3 }],
  [{ comment: 8 }, { comment: 7 }],
  [
    { quantity: 8, unread_count: 8, author: 8, stars: 8 },
    { quantity: 8, unread_count: 8, author: 8, stars: 8 },
  ],
])('a renamed id under another name: %j is served as %j', async (board, served) => {
  expect(await boardAfterComment(board)).toEqual(served);
});

test('a number that both takes send in the same call is no id of theirs', async () => {
  const recording = makeRecording();
  const writes = [
    ['POST /comments', { text: 'Hi' }],
    ['PUT /board', { zoom: 8 }],
  ];
  const api =
    (id) =>
    ({ path }) =>
      path === '/comments' ? { id, text: 'Hi' } : { zoom: 8 };
  await recording.record(api(8), sending(...writes, 'GET /board'));
  await recording.record(api(7), sending(...writes));
  expect((await recording.replay(sending(...writes, 'GET /board'))).answers[2]).toEqual({ zoom: 8 });
});

test.each([
  ['duration', [30, 60], false],
  ['duration', [1.5, 0.75], false],
  ['duration', ['PT30M', 'PT1H'], false],
  ['duration', [{ value: 30 }, { value: 60 }], false],
  ['duration_ms', [1800000, 3600000], false],
  ['run_time', [90, 120], false],
  ['duration', [0.0132, 0.02], true],
  ['duration', ['PT0.012S', 'PT0.009S'], true],
  ['duration', ['12ms', '15ms'], true],
  ['duration_ms', [30, 60], true],
  ['query_duration', [30, 60], true],
  ['total_duration', [5191566416, 4883583458], true],
  ['meta', [{ duration: 30 }, { duration: 60 }], true],
])('takes whose %s is %j agree: %s', async (name, [older, newer], agree) => {
  const recording = makeRecording();
  await recording.record(() => ({ title: 'Sync', [name]: older }), sending('GET /meeting', 'GET /room'));
  await recording.record(() => ({ title: 'Sync', [name]: newer }), sending('GET /meeting'));
  expect((await recording.replay(sending('GET /meeting', 'GET /room'))).miss === undefined).toBe(agree);
});
