import { expect, test } from 'vitest';
import { neededPositions } from '../../../src/commands/upkeep/needed-calls.js';
import { makeRecording, Reply, sending } from '../../support/in-memory.js';

async function keptOf(recording, isUsed) {
  const { plan } = await recording.replay(sending());
  return neededPositions(plan.index, isUsed).map((positions) => [...positions].sort());
}

test('a call that may have changed a polled answer stays with that answer', async () => {
  const recording = makeRecording();
  let stock = 5;
  const api = ({ method }) => (method === 'GET' ? { stock } : new Reply(400, { left: --stock }));
  await recording.record(api, sending('GET /stock', 'POST /reserve', 'GET /stock', 'GET /other'));
  expect(await keptOf(recording, ({ position }) => position === 0)).toEqual([[0, 1, 2]]);
});

test('the calls that disprove a line of config stay, also in a take that no run used', async () => {
  const recording = makeRecording({ ignore: ['q'] });
  const api = ({ query }) => ({ hits: query.q?.length });
  await recording.record(api, sending('GET /other', 'GET /search?q=vpn', 'GET /search?q=refunds'));
  await recording.record(api, sending('GET /search?q=printer'));
  expect(await keptOf(recording, ({ take }) => take.rank === 1)).toEqual([[1, 2], [0]]);
});
