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
