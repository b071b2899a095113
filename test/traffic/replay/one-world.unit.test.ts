import { randomUUID } from 'node:crypto';
import { afterEach, beforeEach, describe, expect, test, vi } from 'vitest';
import { makeRecording, Reply, sending } from '../../support/in-memory.js';

beforeEach(() => void vi.useFakeTimers({ toFake: ['Date'], now: Date.parse('2027-01-04T09:00:00Z') }));
afterEach(() => void vi.useRealTimers());
const nextDay = () => vi.setSystemTime(Date.now() + 86_400_000 + 1234);

/** A tracker whose comments get the ids that `mint` gives. */
function tracker(mint, more = () => ({})) {
  const comments = new Map();
  return ({ method, path, body }) => {
    if (method === 'POST') {
      const id = mint();
      const url = `http://api.test/comments/${id}`;
      comments.set(String(id), {
        id,
        body: body.body,
        url,
        created_at: new Date().toISOString(),
        ...more(id),
      });
      return new Reply(201, comments.get(String(id)), { location: url, etag: `"${randomUUID()}"` });
    }
    if (path === '/comments') return [...comments.values()];
    if (path.startsWith('/comments/')) return comments.get(path.split('/')[2]) ?? new Reply(404, {});
    return { path };
  };
}
const countingFrom = (next) => () => next++;
const POST = ['POST /comments', { body: 'hello' }];
const readsBack = async (send) => void (await send(`GET /comments/${(await send(...POST)).id}`));

/** Two takes a day apart. The older has `older` for its path, and the newer only makes the write. */
async function twoTakes(apis, older, newer = sending(POST), config = {}) {
  const recording = makeRecording(config);
  await recording.record(apis[0], older);
  nextDay();
  await recording.record(apis[1], newer);
  return recording;
}

describe('minted values', () => {
  test.each([
    ['UUIDs', () => [randomUUID, randomUUID]],
    ['prefixed ids', () => [() => 'cmt_9fXk2LqA', () => 'cmt_Zr81mmQe']],
    ['serial numbers', () => [countingFrom(7), countingFrom(8)]],
    ['serial numbers as text', () => [() => '7', () => '3']],
    ['long numbers', () => [() => 2_481_516_234, () => 2_481_599_999]],
  ])('takes merge, and a session keeps the values it was served: %s', async (_, mints) => {
    const recording = await twoTakes(
      mints().map((mint) => tracker(mint)),
      readsBack,
      sending(POST, 'GET /issues/2'),
    );
    const { answers, miss, logged } = await recording.replay(async (send) => {
      await readsBack(send);
      await send('GET /issues/2');
    });
    expect(miss).toBeUndefined();
    expect(answers[1]).toEqual(answers[0]);
    expect(logged.map(({ source, renamed }) => [source.take, renamed])).toEqual([
      ['t2', undefined],
      ['t1', true],
      ['t2', undefined],
    ]);
  });

  test("the older take's id is not the session's", async () => {
    const recording = await twoTakes([tracker(countingFrom(7)), tracker(countingFrom(8))], readsBack);
    expect((await recording.replay(sending(POST, 'GET /comments/7'))).miss.reason).toBe('new');
  });

  const withAnswer = (answer) => (id) => {
    const api = tracker(() => id);
    return (request) => (request.path === '/other' ? answer : api(request));
  };

  test.each([
    [
      { comment_id: 7, quantity: 7, comments: 7 },
      { comment_id: 8, quantity: 7, comments: 7 },
    ],
    [
      { user: { id: 7, login: 'a' }, user_id: 7 },
      { user: { id: 7, login: 'a' }, user_id: 7 },
    ],
    [
      { note: 'see comment 7 about the 7 boxes, v1.7 at 10:07' },
      { note: 'see comment 8 about the 7 boxes, v1.7 at 10:07' },
    ],
    [
      { a: 'http://api.test/users/7', b: '/x#issuecomment-7' },
      { a: 'http://api.test/users/7', b: '/x#issuecomment-8' },
    ],
    [
      { comments: [{ id: 7 }], text: '{"commentId":7}' },
      { comments: [{ id: 8 }], text: '{"commentId":8}' },
    ],
    [{ parent_id: 7 }, undefined],
    [{ note: 'see #7' }, undefined],
    [{ comment_id: 8 }, undefined],
  ])('a short id is renamed only where it stands as that id: %j', async (recorded, served) => {
    const recording = await twoTakes([7, 8].map(withAnswer(recorded)), sending(POST, 'GET /other'));
    const { answers, miss } = await recording.replay(sending(POST, 'GET /other'));
    expect([answers[1], miss?.reason]).toEqual([served, served ? undefined : 'state']);
  });

  test('what only the older take created keeps an id of its own', async () => {
    const older = sending(POST, ['POST /comments', { body: 'more' }], 'GET /comments');
    const recording = await twoTakes([tracker(countingFrom(6)), tracker(countingFrom(7))], older);
    const { answers } = await recording.replay(older);
    expect(answers[2].map(({ id, url }) => [id, url.at(-1)])).toEqual([
      [7, '7'],
      [8, '8'],
    ]);
    expect(answers[2]).toEqual(answers.slice(0, 2));
  });

  test('an object that a setup built anew is one object, and its links show which id paths use', async () => {
    const api =
      (base) =>
      ({ path }) => {
        const issue = {
          id: base + 1,
          number: 1,
          title: 'Broken',
          url: 'http://api.test/issues/1',
          created_at: new Date(Date.now() - 3000).toISOString(),
        };
        return (
          { '/issues': [issue], '/labels': [{ id: base + 2, name: 'bug' }], '/issues/1': issue }[path] ?? {
            id: base + 2,
            name: 'bug',
            color: 'red',
          }
        );
      };
    const older = async (send) => {
      const [issue] = await send('GET /issues');
      await send(`GET /issues/${issue.number}`);
      await send(`GET /labels/${(await send('GET /labels'))[0].id}`);
    };
    const recording = await twoTakes([api(0), api(40)], older, sending('GET /labels', 'GET /issues'));
    const { answers } = await recording.replay(older);
    expect([answers[1], answers[3]]).toEqual([answers[0][0], { id: 42, name: 'bug', color: 'red' }]);
  });

  test.each([
    [
      'in words',
      (id) => `Created ticket #${id} at ${new Date().toISOString()}`,
      (text) => /#(\d+)/.exec(text)[1],
    ],
    [
      'in XML',
      (id) => new Reply(200, `<R><TicketId>${id}</TicketId></R>`, { 'content-type': 'text/xml' }),
      (text) => /\d+/.exec(text)[0],
    ],
    [
      'in Location',
      (id) => new Reply(201, undefined, { location: `/tickets/${id}` }),
      (_, send) => send.headers.location.split('/')[2],
    ],
  ])('an id may be given %s', async (_, created, idIn) => {
    const api =
      (id) =>
      ({ method }) =>
        method === 'POST' ? created(id) : { id, state: 'open' };
    const agent = async (send) =>
      void (await send(`GET /tickets/${idIn(await send('POST /tickets', {}), send)}`));
    const recording = await twoTakes([api(4), api(9)], agent, sending(['POST /tickets', {}]));
    expect((await recording.replay(agent)).answers[1]).toEqual({ id: 9, state: 'open' });
  });

  test('an ETag that the session was served matches in If-Match', async () => {
    const api =
      () =>
      ({ method }) =>
        method === 'GET' ? new Reply(200, { a: 1 }, { etag: `"${randomUUID()}"` }) : { saved: true };
    const agent = async (send) => {
      await send('GET /doc');
      await send('PUT /doc', { a: 2 }, { headers: { 'if-match': send.headers.etag } });
    };
    const recording = await twoTakes([api(), api()], agent, sending('GET /doc'));
    expect((await recording.replay(agent)).answers[1]).toEqual({ saved: true });
  });

  test('durations, request ids, expiries and volatile fields are not compared', async () => {
    const more = (id) => ({
      took_ms: id * 3,
      request_id: randomUUID(),
      stars: id * 100,
      expires_at: Math.floor(Date.now() / 1000) + 7200,
    });
    const recording = await twoTakes(
      [7, 8].map((id) => tracker(() => id, more)),
      sending(POST, 'GET /issues/1'),
    );
    const { miss } = await recording.replay(sending(POST, 'GET /issues/1'));
    expect(miss.message).toMatch(/r\/t2 and r\/t1 differ on POST \/comments in stars \("800" and "700"\)\.$/);
    expect(
      (await recording.replay(sending(POST, 'GET /issues/1'), { volatile: ['stars'] })).miss,
    ).toBeUndefined();
  });

  test.each([
    ['the next in a queue', 'POST /queue/next', (n) => ({ order_id: n, name: 'Widget' })],
    [
      'an appointment',
      'POST /appointments',
      (n) => ({ id: n, starts_at: new Date(Date.now() + n * 3_600_000).toISOString() }),
    ],
    ['whom it was given to', 'POST /tickets', (n) => ({ id: n + 10, assignee_id: n })],
    ['what it points at', 'POST /refunds', (n) => ({ id: n + 10, order: { id: n } })],
    ['a count', 'POST /tickets', (n) => ({ id: n, total: n })],
    ['an object with no name', 'GET /current', (n) => ({ id: n, state: 'open' })],
  ])('%s is not minted', async (_, line, answer) => {
    const api =
      (n) =>
      ({ path }) =>
        path === '/other' ? { n } : answer(n);
    const recording = await twoTakes([api(7), api(8)], sending(line, 'GET /other'), sending(line));
    expect((await recording.replay(sending(line, 'GET /other'))).miss.message).toContain('disagrees');
  });
});

describe('takes that disagree', () => {
  const shop =
    (price) =>
    ({ path }) =>
      path === '/about' ? { name: 'shop' } : { path, price };
  const recorded = () =>
    twoTakes(
      [shop(10), shop(12)],
      sending('GET /about', 'GET /order', 'GET /invoice'),
      sending('GET /about', 'GET /order', 'GET /receipt'),
    );

  test.each([
    [['/order', '/invoice'], [12]],
    [
      ['/invoice', '/order'],
      [10, 10],
    ],
    [['/invoice', '/receipt'], [10]],
    [
      ['/about', '/invoice', '/order'],
      [undefined, 10, 10],
    ],
    [
      ['/about', '/order', '/receipt'],
      [undefined, 12, 12],
    ],
  ])('a session stays in one world: %j', async (paths, prices) => {
    const { answers } = await (await recorded()).replay(sending(...paths.map((path) => `GET ${path}`)));
    expect(answers.map(({ price }) => price)).toEqual(prices);
  });

  test('a take that gave up polling does not hide the end from later sessions', async () => {
    const job = () => {
      let polls = 0;
      return () => ({ state: ++polls > 2 ? 'done' : 'pending' });
    };
    const thrice = sending('GET /job', 'GET /job', 'GET /job');
    const recording = await twoTakes([job(), job()], thrice, sending('GET /job'));
    expect((await recording.replay(thrice)).answers.at(-1)).toEqual({ state: 'done' });
  });
});

describe('state', () => {
  const store = (status) => {
    let stock = 5;
    return ({ path }) => (path === '/stock' ? { stock } : new Reply(status, { left: stock-- }));
  };

  test.each([402, 409, 500])('a write that was answered %i counts', async (status) => {
    const recording = makeRecording();
    await recording.record(store(status), sending('POST /buy', 'GET /stock'));
    expect((await recording.replay(sending('GET /stock'))).miss.reason).toBe('state');
  });

  test('a 201 makes a write of a GET', async () => {
    const recording = makeRecording();
    await recording.record(store(201), sending('GET /ticket', 'GET /stock'));
    expect((await recording.replay(sending('GET /stock'))).miss.reason).toBe('state');
    const twice = await recording.replay(sending('GET /ticket', 'GET /ticket'));
    expect([twice.logged[0].effect, twice.miss.reason]).toEqual(['write', 'exhausted']);
  });

  test('a write touches other upstreams, unless one is isolated', async () => {
    const upstreams = { api: 'http://api.test', pay: { url: 'http://pay.test' } };
    const recording = makeRecording({ upstreams });
    await recording.record(store(200), sending(['POST /buy', {}, { upstream: 'pay' }], 'GET /stock'));
    expect((await recording.replay(sending('GET /stock'))).miss.reason).toBe('state');
    upstreams.pay.isolated = true;
    expect((await recording.replay(sending('GET /stock'))).answers).toEqual([{ stock: 4 }]);
  });

  test.each([
    ['POST /buy', 400],
    ['GET /orders/7/ship', 200],
  ])('an answer that changed after %s is no polling', async (line, status) => {
    const recording = makeRecording();
    await recording.record(store(status), sending('GET /stock', line, 'GET /stock'));
    const stocks = async (...lines) =>
      (await recording.replay(sending(...lines))).answers.flatMap(({ stock }) => stock ?? []);
    expect(await stocks('GET /stock', line, 'GET /stock')).toEqual([5, 4]);
    expect(await stocks(line, 'GET /stock')).toEqual([4]);
    expect(await stocks(...Array(9).fill('GET /stock'))).toEqual(Array(6).fill(5));
  });
});
