import { expect, test } from 'vitest';
import { makeRecording, sending } from '../../support/in-memory.js';

const DAY = 1440;
const ago = (minutes) => Math.floor(Date.now() / 1000) - minutes * 60;
const range = (from, to) => `GET /load?start=${ago(from)}&end=${ago(to)}`;
const point = (at) => `GET /load?start=${ago(at)}`;
const minutesAgo = ({ query }) => ({ minutes: Math.round((ago(0) - query.start) / 60) });

async function replayed(recorded, sent) {
  const recording = makeRecording({
    tools: { 'GET /load': { normalize: { start: ['age'], end: ['age'] } } },
  });
  await recording.record(minutesAgo, sending(...recorded));
  const { answers } = await recording.replay(sending(...sent));
  return answers.map(({ minutes }) => minutes);
}

test('two ranges of yesterday that lie side by side are not swapped', async () => {
  const ranges = [range(DAY, DAY - 4), range(DAY - 4, DAY - 8)];
  expect(await replayed(ranges, ranges.toReversed())).toEqual([DAY - 4, DAY]);
});

test('nor are two moments a minute apart', async () => {
  const points = [point(DAY), point(DAY - 1)];
  expect(await replayed(points, points.toReversed())).toEqual([DAY - 1, DAY]);
});

test('the range before a recorded one misses, and a long range may be a minute off', async () => {
  expect(await replayed([range(DAY, DAY - 4)], [range(DAY + 4, DAY)])).toEqual([]);
  expect(await replayed([range(DAY, 0)], [range(DAY + 1, 1)])).toEqual([DAY]);
});
