import { afterEach, describe, expect, test, vi } from 'vitest';
import { nearness, wordingOf } from '../../../src/traffic/replay/loosening/similar.js';
import { makeRecording, Reply, sending } from '../../support/in-memory.js';

afterEach(() => void vi.useRealTimers());

function notes(first = 1) {
  const all = [{ id: 100, note: 'ok', status: 'ok' }];
  return ({ method, body }) => {
    if (method === 'GET') return all;
    all.push({
      id: first++,
      ...body,
      status: 'ok',
      ...(body.note.length > 11 && { html: `<p>${body.note}</p>` }),
    });
    return all.at(-1);
  };
}
const writes = (...texts) => sending(...texts.map((note) => ['POST /notes', { note }]), 'GET /notes');

describe('an ignored value comes back as it was sent', () => {
  const config = { ignore: ['note'] };

  test('a long one, anywhere and in later answers', async () => {
    const recording = makeRecording(config);
    await recording.record(notes(), writes('Duplicate of #1'));
    const { answers } = await recording.replay(writes('Not "a" duplicate'));
    expect(answers[0]).toEqual({
      id: 1,
      note: 'Not "a" duplicate',
      status: 'ok',
      html: '<p>Not "a" duplicate</p>',
    });
    expect(answers[1][1]).toEqual(answers[0]);
  });

  test('a short one, only in its own field and its own object', async () => {
    const recording = makeRecording(config);
    await recording.record(notes(), writes('ok', 'ok'));
    const { answers } = await recording.replay(writes('fine', 'good'));
    expect(answers[2].map(({ note, status }) => `${note} ${status}`)).toEqual([
      'ok ok',
      'fine ok',
      'good ok',
    ]);
  });

  test('also from a take that had another text, and other ids', async () => {
    const recording = makeRecording(config);
    await recording.record(notes(1), writes('The first wording'));
    await recording.record(notes(5), sending(['POST /notes', { note: 'The second wording' }]));
    const { answers } = await recording.replay(writes('A third wording'));
    expect(answers[1][1]).toEqual({
      id: 5,
      note: 'A third wording',
      status: 'ok',
      html: '<p>A third wording</p>',
    });
  });

  test.each([
    ['g1', 'g2'],
    ['grant-5f1c2a9e77', 'grant-0b3d4e6f88'],
  ])('an invented name is followed into later calls: %s', async (recorded, sent) => {
    const recording = makeRecording({ tools: { grant: { http: 'PUT /grants/{id}', ignore: ['id'] } } });
    const agent = (made, asked = made) => sending([`PUT /grants/${made}`, {}], `GET /grants/${asked}`);
    await recording.record(({ path }) => ({ id: path.split('/')[2] }), agent(recorded));
    expect((await recording.replay(agent(sent))).answers).toEqual([{ id: sent }, { id: sent }]);
    expect((await recording.replay(agent(sent, recorded))).miss.reason).toBe('new');
  });

  test('a list, and a plain-text body', async () => {
    const recording = makeRecording({ ignore: ['tags', 'body'] });
    const agent = (tags, text) => sending(['POST /a', { tags }], ['PUT /file', text], 'GET /file');
    await recording.record(({ path, body }) => (path === '/a' ? body : 'one'), agent(['x'], 'one'));
    expect((await recording.replay(agent(['y', 'z'], 'two'))).answers).toEqual([
      { tags: ['y', 'z'] },
      'two',
      'two',
    ]);
  });

  test('a request id, with no config', async () => {
    const recording = makeRecording();
    const api = ({ headers }) =>
      new Reply(200, { requestId: headers['x-request-id'] }, { 'x-request-id': headers['x-request-id'] });
    const agent = (id) => sending(['GET /a', undefined, { headers: { 'x-request-id': id } }]);
    await recording.record(api, agent('r-1'));
    const { answers, logged } = await recording.replay(agent('r-2'));
    expect([answers[0], new Map(logged[0].response.headers).get('x-request-id')]).toEqual([
      { requestId: 'r-2' },
      'r-2',
    ]);
  });

  test("a read's limit does not stand in for a later call's", async () => {
    const recording = makeRecording({ tools: { 'GET /a': { ignore: ['limit'] } } });
    await recording.record(() => ({}), sending('GET /a?limit=10', 'GET /b?limit=10'));
    expect((await recording.replay(sending('GET /a?limit=20', 'GET /b?limit=20'))).miss.reason).toBe('new');
  });
});

describe('a disproved line serves nothing', () => {
  test.each([
    ['q', { ignore: ['q'] }, 'refund', 'vpn', 'printer'],
    ['order_id', { ignore: ['order_id'] }, '7', '8', '9'],
    ['code', { tools: { 'GET /find': { normalize: { code: ['casefold'] } } } }, 'ab', 'AB', 'Ab'],
  ])('%s', async (name, config, first, second, other) => {
    const recording = makeRecording(config);
    const asking = (...values) => sending(...values.map((value) => `GET /find?${name}=${value}`));
    await recording.record(({ query }) => ({ found: query[name] }), asking(first, second));
    const { answers, miss } = await recording.replay(asking(second, first, other));
    expect(answers).toEqual([{ found: second }, { found: first }]);
    expect(miss.message).toMatch(new RegExp(`${name}.*is disproved.*call 1 .*${first}.*call 2 .*${second}`));
    expect(miss.fix).toBeUndefined();
  });

  test.each([
    ['nonce', (n) => `n${n}`],
    ['_', (n) => n],
    ['ts', (n) => Date.now() + n],
  ])('calls that differ only in %s are polling', async (name, value) => {
    const recording = makeRecording({ ignore: [name] });
    const polling = (from) => sending(...[from, from + 1].map((n) => `GET /job?${name}=${value(n)}`));
    const states = ['pending', 'done'];
    await recording.record(() => states.shift(), polling(1));
    expect((await recording.replay(polling(5))).answers).toEqual(['pending', 'done']);
  });
});

describe('age', () => {
  const config = { tools: { 'GET /range': { normalize: { start: ['age'], end: ['age'] } } } };

  test.each([
    ['seconds', (ms) => ms / 1000],
    ['milliseconds', (ms) => ms],
    ['ISO text', (ms) => new Date(ms).toISOString()],
  ])('a time matches by its distance from the call: %s', async (_, spell) => {
    vi.useFakeTimers({ toFake: ['Date'], now: Date.parse('2027-01-04T09:00:00Z') });
    const asking =
      (...spans) =>
      async (send) => {
        const now = Date.now();
        vi.setSystemTime(now + 2000);
        for (const minutes of spans)
          await send(`GET /range?start=${spell(now - minutes * 60_000)}&end=${spell(now)}`);
      };
    const recording = makeRecording(config);
    const ranges = ['hour', 'five minutes'];
    await recording.record(() => ranges.shift(), asking(60, 5));
    vi.setSystemTime(Date.parse('2027-03-01T15:30:07Z'));
    const { answers, miss } = await recording.replay(asking(5, 60, 59));
    expect([answers, miss.message]).toEqual([
      ['five minutes', 'hour'],
      expect.stringContaining('another age'),
    ]);
  });
});

describe('similar', () => {
  test('the nearest wording answers a read, and is marked', async () => {
    const recording = makeRecording({ tools: { 'GET /search': { similar: ['q'] } } });
    const searching = (...texts) =>
      sending(...texts.map((text) => `GET /search?lang=en&q=${encodeURIComponent(text)}`));
    await recording.record(({ query }) => query.q, searching('refund policy', 'vpn setup'));
    const { answers, logged, miss } = await recording.replay(
      searching('vpn setup', 'What is the policy for refunds?', 'printer setup'),
    );
    expect([answers, logged.map(({ approximate }) => approximate), miss.reason]).toEqual([
      ['vpn setup', 'refund policy'],
      [undefined, true, undefined],
      'new',
    ]);
    expect((await recording.replay(sending('GET /search?lang=de&q=refund+policies'))).miss.reason).toBe(
      'new',
    );
  });

  test('never a write', async () => {
    const recording = makeRecording({ tools: { 'POST /notes': { similar: ['note'] } } });
    await recording.record(() => ({}), sending(['POST /notes', { note: 'refund policy' }]));
    expect(
      (await recording.replay(sending(['POST /notes', { note: 'policy for refunds' }]))).miss.reason,
    ).toBe('new');
  });

  test.each([
    ['how to reset my password', 'password reset', true],
    ['VPN access', 'vpn', true],
    ['status of order 7', 'order 7 status', true],
    ['status of order 7', 'status of order 8', false],
    ['reset vpn password', 'reset email password', false],
    ['orders that were refunded', 'orders that were not refunded', false],
    ['flights from Paris to Rome', 'flights from Rome to Paris', false],
    ['flights Paris to Rome', 'flights Rome to Paris', false],
    ['enable two factor authentication', 'disable two factor authentication', false],
    ['weather forecast tomorrow in Paris', 'weather forecast tomorrow in Rome', false],
    ['company refund policy details', 'company refund policy info', true],
    ['C++ memory leak', 'C# memory leak', false],
    ['vitamin A dose', 'vitamin D dose', false],
    ['price > 5', 'price < 5', false],
    ['login bug is:open', 'login bug is:closed', false],
  ])('"%s" and "%s" are near: %s', (one, other, isNear) => {
    expect(nearness(wordingOf(one), wordingOf(other)) > 0).toBe(isNear);
  });
});

test("a similar search's answer repeats the session's wording, and leaves the hits alone", async () => {
  const recording = makeRecording({ tools: { 'GET /search': { similar: ['q'] } } });
  const hits = [{ title: 'refund policy', query: 'refund policy' }];
  await recording.record(({ query }) => ({ query: query.q, hits }), sending('GET /search?q=refund+policy'));
  const { answers } = await recording.replay(sending('GET /search?q=policy+for+refunds'));
  expect(answers).toEqual([{ query: 'policy for refunds', hits }]);
});
