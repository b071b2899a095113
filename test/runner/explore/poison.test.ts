import { expect, test } from 'vitest';
import { startApi } from '../../support/api.js';
import { makeSuite } from '../../support/suite.js';
import { shopSuite } from './shop.js';

const KEY = { expect: { calls: [{ tool: 'refund_order', args: { order_id: 'o_2', reason: 'lost' } }] } };

/** `handle` gets every request but the `setup`'s. */
async function sandboxSuite(agent, reset, handle, more = (_url) => ({})) {
  const api = await startApi((request, response) =>
    request.url === '/reset' ? (reset() ?? {}) : handle(request, response),
  );
  const upstreams = { api: { url: api.url, sandbox: true } };
  const config = { upstreams, setup: ['curl', '-sf', `${api.url}/reset`], ...more(api.url) };
  const suite = makeSuite(agent, { config });
  expect(await suite.toolreel('run --record')).toMatchObject({ code: 0 });
  api.requests.length = 0;
  return { ...suite, sent: () => api.requests.map(({ method, url }) => `${method} ${url}`) };
}

test('neither a visit that passed its check by luck nor a rate limit that comes as a 403 is kept', async () => {
  const suite = await shopSuite({ one: KEY });
  await suite.does('run --record', 'GET /policies; POST /orders/o_1/refund lost');
  suite.shop.isResetBroken = true;
  expect(await suite.does('explore --yes')).toMatchObject({ code: 1 });
  expect(suite.explored()).toEqual([]);

  suite.shop.isResetBroken = false;
  suite.shop.intercept = (_request, response) =>
    suite.sent().length > 2 && response.writeHead(403, { 'x-ratelimit-remaining': '0' }).end();
  const limited = await suite.does('explore --yes');
  expect([limited.code, limited.sent.length]).toEqual([2, 3]);
  expect(suite.json(suite.explored()[0]).calls.map(({ response }) => response.status)).not.toContain(403);
});

test('it copes with a setup that gives new ids, an API that remembers idempotency keys, and a GET that pops', async () => {
  const agent = `
    const [first, second] = await get('/notes');
    await get('/notes/' + first.id);
    if (!env.OTHER) await get('/queue/next');
    const headers = { 'idempotency-key': crypto.randomUUID() };
    await get('/notes/' + first.id + '/pin', { method: 'POST', headers });
    answer(env.OTHER ? [await get('/notes/' + first.id), await get('/notes/' + second.id)] : 'done');`;
  let [notes, last] = [[], 1000];
  const keys = new Set();
  const suite = await sandboxSuite(
    agent,
    () => {
      notes = ['Milk', 'Bread'].map((title) => ({ id: `note_${++last}`, title, pinned: false }));
    },
    ({ url, method, headers }, response) => {
      const [, kind, id] = url.split('/');
      if (kind === 'queue') return { job: 'sweep' };
      if (!id) return notes;
      const note = notes.find((one) => one.id === id);
      if (!note) return void response.writeHead(404).end('{}');
      if (method === 'GET') return note;
      note.pinned ||= !keys.has(headers['idempotency-key']);
      keys.add(headers['idempotency-key']);
      return { ok: true };
    },
  );
  expect(await suite.toolreel('explore --yes')).toMatchObject({ code: 0 });
  expect(suite.sent()).not.toContain('GET /queue/next');
  expect(await suite.toolreel('run --out out', { env: { OTHER: '1' } })).toMatchObject({ code: 0 });
  expect(
    suite
      .calls()
      .slice(-2)
      .map(({ result }) => [result.title, result.pinned]),
  ).toEqual([
    ['Milk', true],
    ['Bread', false],
  ]);
});

test("a rule under the model's name for a tool holds, although explore has no model", async () => {
  const agent = `
    await get('/orders');
    await fetch(env.MODEL_URL + '/chat/completions', { method: 'POST', headers: { 'content-type': 'application/json' }, body: '{"model":"m","messages":[]}' });
    answer(await get('/orders/o_1'));`;
  const asked = { id: 'c1', type: 'function', function: { name: 'peek', arguments: '{"ref":"o_1"}' } };
  const suite = await sandboxSuite(
    agent,
    () => {},
    ({ url }) => {
      if (url.includes('chat')) return { choices: [{ message: { role: 'assistant', tool_calls: [asked] } }] };
      return url === '/orders' ? ['o_1', 'o_2', 'o_3'].map((id) => ({ id })) : { status: 'paid' };
    },
    (url) => ({
      upstreams: {
        api: { url, sandbox: true, env: 'TOOLREEL_URL' },
        model: { url: `${url}/v1`, kind: 'model', env: 'MODEL_URL' },
      },
      policy: [{ tool: 'peek', args: { ref: 'o_3' }, decision: 'deny' }],
    }),
  );
  expect(await suite.toolreel('explore --yes')).toMatchObject({ code: 0 });
  expect(suite.sent()).toContain('GET /orders/o_2');
  expect(suite.sent().join()).not.toMatch(/o_3|chat/);
});

test.each([
  ['leaves what a visit wrote', KEY, '', 'get_order {"order_id":"o_2"} differs in status'],
  ["leaves only the take's write", {}, '; POST /orders/o_1/refund lost', 'already shows what refund_order'],
])(
  'a setup that %s is noticed, although no read of the take shows it',
  async (_what, one, write, message) => {
    const suite = await shopSuite({ one });
    await suite.does('run --record', `GET /customers/c_7${write}`);
    suite.shop.isResetBroken = true;
    const broken = await suite.does('explore --yes');
    expect([broken.code, suite.explored()]).toEqual([1, []]);
    expect(broken.stderr).toContain(message);

    suite.shop.isResetBroken = false;
    expect(await suite.does('explore --yes')).toMatchObject({ code: 0 });
  },
);

test('a key in a body is new in each visit, yet matches the agent, and a rate limit in a 200 is not kept', async () => {
  const agent = `
    await get('/notes');
    const body = JSON.stringify({ note: { idempotency_key: 'pin-1' } });
    await get('/notes/n_1/pin', { method: 'POST', body });
    answer(env.OTHER ? await get('/notes/n_1') : await get('/notes/n_2'));`;
  let [isPinned, isLimited] = [false, false];
  const keys = new Set();
  const suite = await sandboxSuite(
    agent,
    () => {
      isPinned = false;
    },
    (request) => {
      const id = request.url.split('/')[2];
      if (!id) return [{ id: 'n_1' }, { id: 'n_2' }];
      if (request.method === 'GET')
        return isLimited ? { ok: false, error: 'ratelimited' } : { id, top: isPinned && id === 'n_1' };
      const { note } = request.json();
      isPinned ||= !keys.has(note.idempotency_key);
      keys.add(note.idempotency_key);
      return note;
    },
  );
  isLimited = true;
  expect(await suite.toolreel('explore --yes')).toMatchObject({ code: 2 });
  isLimited = false;
  expect(await suite.toolreel('explore --yes')).toMatchObject({ code: 0 });
  expect(await suite.toolreel('run --out out', { env: { OTHER: '1' } })).toMatchObject({ code: 0 });
  expect(suite.calls().at(-1).result).toEqual({ id: 'n_1', top: true });
});
