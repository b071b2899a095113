import { expect, test } from 'vitest';
import { makeRecording, sending } from '../../support/in-memory.js';

/** A take, and then a newer visit of `explore`. */
async function takeThenVisit(take, visit) {
  const recording = makeRecording();
  for (const answers of [take, visit])
    await recording.record(
      ({ path }) => answers[path],
      sending(...Object.keys(answers).map((path) => `GET ${path}`)),
    );
  recording.takes[1].explored = 'file';
  return recording;
}

test('an explored answer is served only where no take has one, and is marked', async () => {
  const recording = await takeThenVisit({ '/a': { n: 1 } }, { '/a': { n: 1 }, '/b': { n: 2 } });
  const { logged } = await recording.replay(sending('GET /b', 'GET /a'));
  expect(logged.map(({ source, explored }) => [source.take, explored])).toEqual([
    ['t2', true],
    ['t1', undefined],
  ]);
});

test('a visit that a take contradicts is not served, so it cannot shut the take out', async () => {
  const recording = await takeThenVisit({ '/a': { n: 1 } }, { '/a': { n: 5 }, '/b': { n: 2 } });
  expect((await recording.replay(sending('GET /a'))).answers).toEqual([{ n: 1 }]);
  expect((await recording.replay(sending('GET /b'))).miss).toMatchObject({ reason: 'new' });
});
