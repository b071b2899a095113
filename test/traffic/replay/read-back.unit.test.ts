import { expect, test } from 'vitest';
import { makeRecording, Reply, sending } from '../../support/in-memory.js';

function notes() {
  const all = [{ id: 1, note: null }];
  return ({ method, body }) => {
    if (method === 'POST') all.push({ id: all.length + 1, note: null, ...body });
    return method === 'POST' ? new Reply(201, all.at(-1)) : all;
  };
}

test.each([
  [{ note: 'Duplicate of #1' }, {}, ''],
  [{ note: 'Duplicate of #1' }, { note: null }, ''],
  [{}, { note: 'Not a duplicate' }, 'Not a duplicate'],
  [{ note: '' }, { note: 'Not a duplicate' }, 'Not a duplicate'],
])('where %j is recorded and %j sent, the note reads back as %j', async (recorded, sent, note) => {
  const recording = makeRecording({ ignore: ['note'] });
  await recording.record(notes(), sending(['POST /notes', recorded], 'GET /notes'));
  const { answers } = await recording.replay(sending(['POST /notes', sent], 'GET /notes'));
  expect(answers).toEqual([
    { id: 2, note },
    [
      { id: 1, note: null },
      { id: 2, note },
    ],
  ]);
});

test('items that were recorded with one text each read back their own', async () => {
  const writing = (...texts) =>
    sending(['POST /notes', { lines: texts.map((note) => ({ note })) }], 'GET /notes');
  const recording = makeRecording({ ignore: ['lines.note'] });
  await recording.record(notes(), writing('ok', 'ok'));
  const { answers } = await recording.replay(writing('torn', 'wet'));
  const lines = [{ note: 'torn' }, { note: 'wet' }];
  expect([answers[0].lines, answers[1][1].lines]).toEqual([lines, lines]);
});

test('ignored bytes read back as they were sent, from whichever take has the read', async () => {
  const store = () => {
    let kept;
    return ({ method, body }) => {
      kept = method === 'PUT' ? body : kept;
      return method === 'PUT' ? { ok: true } : kept;
    };
  };
  const image = (...bytes) => Buffer.from([0x89, 0xff, 0, ...bytes]);
  const recording = makeRecording({ tools: { 'PUT /chart': { ignore: ['body'] } } });
  await recording.record(store(), sending(['PUT /chart', image(1)], 'GET /chart', 'GET /chart?raw=1'));
  await recording.record(store(), sending(['PUT /chart', image(2, 2)], 'GET /chart'));
  const own = image(3, 3, 3);
  const { answers } = await recording.replay(sending(['PUT /chart', own], 'GET /chart', 'GET /chart?raw=1'));
  expect(answers).toEqual([{ ok: true }, own, own]);
});
