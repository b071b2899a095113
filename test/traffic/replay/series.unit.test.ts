import { afterEach, expect, test, vi } from 'vitest';
import { movedBy } from '../../../src/traffic/values/times.js';
import { makeRecording, sending } from '../../support/in-memory.js';

afterEach(() => void vi.useRealTimers());
const at = (time) => vi.useFakeTimers({ toFake: ['Date'], now: Date.parse(time) });
const seconds = (time) => Date.parse(time) / 1000;

const config = { tools: { 'GET /range': { normalize: { start: ['age'], end: ['age'] } } } };
const metrics = ({ query: { start, end, name } }) => ({
  start: Number(start),
  values: [0, 1800, 3600].map((step) => [Number(start) + step, `${name} ${step}`]),
  incidents: [{ id: 'disk-full', time: Number(end) - 60 }],
});
const lastHourOf =
  (...names) =>
  (send) => {
    const now = Date.now() / 1000;
    return sending(...names.map((name) => `GET /range?name=${name}&start=${now - 3600}&end=${now}`))(send);
  };

test.each([
  ['half an hour later, when one point takes the place of another', '2027-01-04T10:30:00Z'],
  ['on another day', '2027-03-01T15:30:07Z'],
])('the points of a series lie in the range that was asked for: %s', async (_, later) => {
  const recording = makeRecording(config);
  at('2027-01-04T10:00:00Z');
  await recording.record(metrics, lastHourOf('cpu'));
  at(later);
  const [{ start, values, incidents }] = (await recording.replay(lastHourOf('cpu'))).answers;
  expect([start, ...values.map(([time]) => time)].map((time) => seconds(later) - time)).toEqual([
    3600, 3600, 1800, 0,
  ]);
  expect(incidents[0].time).toBe(seconds('2027-01-04T09:59:00Z'));
});

test('takes from different days serve one session', async () => {
  const recording = makeRecording(config);
  at('2027-01-04T10:00:00Z');
  await recording.record(metrics, lastHourOf('cpu', 'disk'));
  at('2027-01-06T17:00:00Z');
  await recording.record(metrics, lastHourOf('cpu', 'memory'));
  at('2027-02-01T08:00:00Z');
  const { answers } = await recording.replay(lastHourOf('memory', 'cpu', 'disk'));
  const now = Date.now() / 1000;
  expect(answers.map(({ values }) => values.at(-1))).toEqual(
    ['memory', 'cpu', 'disk'].map((name) => [now, `${name} 3600`]),
  );
});

test('a write that carries the time at which it was sent is one write in takes from different days', async () => {
  const recording = makeRecording({ tools: { 'POST /events': { normalize: { at: ['age'] } } } });
  const log =
    (events = []) =>
    ({ body, path }) => {
      if (body) events.push(body);
      return { ...events.at(-1), path };
    };
  const logging =
    (...reads) =>
    (send) =>
      sending(['POST /events', { at: new Date().toISOString() }], ...reads)(send);
  at('2027-01-04T10:00:00Z');
  await recording.record(log(), logging('GET /first'));
  at('2027-01-06T17:00:00Z');
  await recording.record(log(), logging('GET /second'));
  at('2027-02-01T08:00:00Z');
  const { answers } = await recording.replay(logging('GET /first', 'GET /second'));
  expect(answers.map((answer) => answer.at)).toEqual(Array(3).fill('2027-02-01T08:00:00.000Z'));
});

test.each([
  ['1799056800', '1799060400'],
  ['1799056800.25', '1799060400.25'],
  ['1799056800000000001', '1799060400000000001'],
  ['2027-01-04T23:30:00+02:00', '2027-01-05T00:30:00+02:00'],
  ['2027-01-04 10:00:00.123456', '2027-01-04 11:00:00.123456'],
])('%s keeps its spelling an hour later', (time, later) => {
  expect(movedBy(time, 3_600_000)).toBe(later);
});
