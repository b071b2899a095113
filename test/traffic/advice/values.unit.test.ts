import { setImmediate as nextTurn } from 'node:timers/promises';
import { afterEach, expect, test, vi } from 'vitest';
import { unansweredInTakes } from '../../../src/traffic/advice/rehearsal.js';
import { makeRecording, Reply, sending } from '../../support/in-memory.js';

afterEach(() => vi.useRealTimers());
const at = (time) => vi.useFakeTimers({ now: new Date(time), toFake: ['Date'] });

const ok = () => ({ ok: true });
const created = ({ body }) => new Reply(201, { id: 5, ...body });

/** Records one request, replays another, and gives what `tune` and the miss say. */
async function afterMiss(api, recorded, sent, config) {
  const recording = makeRecording(config);
  await recording.record(api, sending(recorded));
  const missed = await recording.replay(sending(sent));
  const tuning = await recording.tune([missed]);
  return { ...tuning, miss: missed.miss, again: await recording.replay(sending(sent), tuning.config) };
}

async function twoTakes(api, one, other) {
  const recording = makeRecording();
  await recording.record(api, sending(one));
  await recording.record(api, sending(other));
  return recording.tune();
}

const post = (path, body) => [`POST ${path}`, body];

test.each([
  [
    'free text',
    created,
    post('/issues/1/comments', { body: 'Duplicate of #1' }),
    post('/issues/1/comments', { body: 'Not a duplicate' }),
    { http: 'POST /issues/{issue_id}/comments', ignore: ['body'] },
  ],
  [
    'a long text that differs only at its end',
    created,
    post('/notes', { text: `${'word '.repeat(900)}one` }),
    post('/notes', { text: `${'word '.repeat(900)}two` }),
    { ignore: ['text'] },
  ],
  [
    'a plain-text body',
    ok,
    ['PUT /notes/today', 'All is well'],
    ['PUT /notes/today', 'Nothing to report'],
    { ignore: ['body'] },
  ],
  [
    'a text inside JSON inside a string',
    ok,
    post('/send', { payload: '{"text":"Hello there","channel":"ops"}' }),
    post('/send', { payload: '{"text":"Hi to all","channel":"ops"}' }),
    { ignore: ['payload.text'] },
  ],
  [
    'a key with dots',
    created,
    post('/pods', { notes: { 'acme.io/reason': 'Out of memory' } }),
    post('/pods', { notes: { 'acme.io/reason': 'It ran out' } }),
    { ignore: ['notes.acme.io/reason'] },
  ],
  [
    'a reworded search',
    ok,
    'GET /search?q=refund+policy',
    'GET /search?q=policy+for+refunds',
    { similar: ['q'] },
  ],
  [
    'case and spacing',
    ok,
    'GET /search?q=red+shoes',
    'GET /search?q=Red++Shoes',
    { normalize: { q: ['whitespace', 'casefold'] } },
  ],
  [
    'a set in another order',
    ok,
    ['PUT /tags', { tags: ['a', 'b'] }],
    ['PUT /tags', { tags: ['b', 'a'] }],
    { normalize: { tags: ['sort'] } },
  ],
  [
    'a password that is written into the agent',
    ok,
    post('/users', { name: 'ann', password: 'correct-horse-9' }),
    post('/users', { name: 'ann', password: 'correct-horse-9' }),
    { ignore: ['password'] },
  ],
  ['a nonce', ok, 'GET /feed?nonce=1', 'GET /feed?nonce=2', { ignore: ['nonce'] }],
  [
    'an invented name',
    created,
    ['PUT /grants/grant-8f3a1c22', {}],
    ['PUT /grants/grant-77b2e0aa', {}],
    { http: 'PUT /grants/{grant_id}', ignore: ['grant_id'] },
  ],
])('%s is cured, by tune and by the line in the miss', async (_kind, api, recorded, sent, settings) => {
  const { patch, miss, again, accepted } = await afterMiss(api, recorded, sent);
  expect(Object.values(patch.tools)).toEqual([settings]);
  expect(accepted[0].cures.inSessions).toBe(1);
  expect(miss.fix).toContain(Object.keys(settings).at(-1));
  for (const difference of miss.differences) expect(difference.recorded).not.toEqual(difference.sent);
  expect(again.miss).toBeUndefined();
});

const PICKING = [
  ['another search', 'GET /search?q=refund+policy', 'GET /search?q=vpn'],
  ['an id', 'GET /order?order_id=7', 'GET /order?order_id=8'],
  [
    'a random id',
    post('/refunds', { order_id: 'ord_8f3a1c22' }),
    post('/refunds', { order_id: 'ord_77b2e0aa' }),
  ],
  ['a bare id', post('/refunds', { id: 'ord_8f3a1c22' }), post('/refunds', { id: 'ord_77b2e0aa' })],
  [
    'the id of what is updated',
    ['PUT /orders/ord_8f3a1c22', { note: 'x' }],
    ['PUT /orders/ord_77b2e0aa', { note: 'x' }],
  ],
  ['a random id in a path', 'DELETE /orders/ord_8f3a1c22', 'DELETE /orders/ord_77b2e0aa'],
  [
    'a thing that is referred to',
    post('/refunds', { charge: 'ch_8f3a1c22' }),
    post('/refunds', { charge: 'ch_77b2e0aa' }),
  ],
  [
    'an amount',
    post('/refunds', { amount: 5, note: 'It broke' }),
    post('/refunds', { amount: 50, note: 'It is broken' }),
  ],
  [
    'a recipient',
    post('/send', { to: 'Ann from the help desk' }),
    post('/send', { to: 'Bob from the sales desk' }),
  ],
  ['a state', ['PATCH /issues/1', { state: 'open' }], ['PATCH /issues/1', { state: 'closed' }]],
  [
    'one of a few reasons',
    post('/refunds', { reason: 'duplicate' }),
    post('/refunds', { reason: 'fraudulent' }),
  ],
  [
    'a statement',
    post('/run', { text: 'DELETE FROM users WHERE id = 1' }),
    post('/run', { text: 'DELETE FROM users' }),
  ],
  ['a page size', 'GET /items?limit=10', 'GET /items?limit=20'],
  [
    'an appointment',
    post('/visits', { start: '2031-05-01T10:00:00Z' }),
    post('/visits', { start: '2031-05-01T10:03:00Z' }),
  ],
  ['steps in another order', post('/routes', { stops: ['a', 'b'] }), post('/routes', { stops: ['b', 'a'] })],
  [
    'a tenant',
    ['GET /me', undefined, { headers: { 'x-tenant-id': 'a8f3a1c22' } }],
    ['GET /me', undefined, { headers: { 'x-tenant-id': 'b77b2e0aa' } }],
  ],
];

test.each(PICKING)(
  '%s is never loosened, even where the answers are the same',
  async (_kind, recorded, sent) => {
    const { accepted, miss } = await afterMiss(ok, recorded, sent);
    expect(accepted).toEqual([]);
    expect(miss.fix).toBeUndefined();
    expect((await twoTakes(ok, recorded, sent)).accepted).toEqual([]);
  },
);

test('a text from which the answer is worked out is not free', async () => {
  const api = ({ body }) => ({ label: body.text.includes('love') ? 'positive' : 'negative' });
  const texts = ['I love it', 'I hate it'].map((text) => post('/sentiment', { text }));
  expect((await afterMiss(api, ...texts)).accepted).toEqual([]);
});

test('an update of another thing is no invented name', async () => {
  const puts = ['usr_8f3a1c22', 'usr_77b2e0aa'].map((id) => [`PUT /users/${id}`, { role: 'admin' }]);
  expect((await afterMiss(ok, ...puts)).accepted).toEqual([]);
});

async function tunedWithFirstRead(folder) {
  const api = ({ method, path }) => {
    if (method === 'PUT') return new Reply(201, {});
    if (path.startsWith('/mounts')) return { engine: 'kv' };
    return path.startsWith('/free') ? new Reply(404, {}) : { role: 'admin' };
  };
  const task = (name, read = name) =>
    sending(
      `GET ${folder}/${name}`,
      [`PUT /grants/${name}`, {}],
      `GET ${folder}/${read}`,
      `GET /grants/${read}`,
    );
  const recording = makeRecording();
  for (const name of ['grant-8f3a1c22', 'grant-77b2e0aa']) await recording.record(api, task(name));
  const { config } = await recording.tune();
  return { config, replay: (...names) => recording.replay(task(...names), config) };
}

test('a name is followed from a read that asks where it would live, and another name still misses', async () => {
  const { replay } = await tunedWithFirstRead('/mounts');
  expect((await replay('grant-00c0ffee')).miss).toBeUndefined();
  expect((await replay('grant-00c0ffee', 'grant-12345678')).miss).toBeDefined();
});

test('a read that finds a name free keeps it, or it would say so of any name', async () => {
  expect(Object.keys((await tunedWithFirstRead('/free')).config.tools)).toEqual(['PUT /grants/{grant_id}']);
});

test('a text that changes a later answer is refused by the check', async () => {
  const recording = makeRecording();
  for (const state of ['on', 'off']) {
    const api = ({ method }) => (method === 'GET' ? { light: state } : ok());
    await recording.record(api, sending(post('/send', { text: `Turn it ${state}` }), 'GET /light'));
  }
  const { accepted, refused } = await recording.tune();
  expect(accepted).toEqual([]);
  expect(refused[0].objection).toMatch(/would get the answer of call 2 .* light/);
});

test('searches that are worded alike and find different things get no similar', async () => {
  const api = ({ query }) => ({ hits: [{ id: query.q.length }] });
  const { accepted } = await twoTakes(
    api,
    'GET /search?q=refund+policy',
    'GET /search?q=refund+policy+europe',
  );
  expect(accepted).toEqual([]);
});

test('one take shows times that count from now, and two ranges stay apart', async () => {
  const recording = makeRecording();
  const range = (seconds) => `GET /range?start=${Date.now() / 1000 - seconds}&end=${Date.now() / 1000}`;
  at('2027-01-04T10:00:07Z');
  await recording.record(
    ({ query }) => ({ span: query.end - query.start }),
    sending(range(3600), range(300)),
  );
  const { patch, config } = await recording.tune();
  expect(patch).toEqual({ tools: { 'GET /range': { normalize: { start: ['age'], end: ['age'] } } } });
  at('2027-02-01T15:30:41Z');
  const { answers, miss } = await recording.replay(sending(range(300), range(3600), range(7200)), config);
  expect(answers).toEqual([{ span: 300 }, { span: 3600 }]);
  expect(miss.fix).toBeUndefined();
});

test('two takes and one tune cure a task whose first miss hides the others, and a second tune proposes nothing', async () => {
  let serial = 0;
  const api = () => {
    const boards = new Map();
    return ({ method, path, body }) => {
      const board = boards.get(path.split('/')[2]);
      if (path === '/boards')
        return new Reply(201, boards.set(body.name, { ...body, cards: [] }).get(body.name));
      if (method === 'GET') return board ?? { stars: ++serial };
      board.cards.push({ id: ++serial, ...body, size: body.text.length });
      return new Reply(201, board.cards.at(-1));
    };
  };
  const task = (name, text, reads = ['GET /stats', `GET /boards/${name}`]) =>
    sending(
      post('/boards', { name }),
      post(`/boards/${name}/cards`, { text, sent_at: new Date().toISOString() }),
      ...reads,
    );
  const recording = makeRecording();
  at('2027-01-04T10:00:07Z');
  await recording.record(api(), task('board-8f3a1c22', 'Call the customer'));
  at('2027-01-04T12:10:00Z');
  await recording.record(api(), task('board-77b2e0aa', 'Give them a call today'));
  const { config, indexes } = await recording.tune();
  expect(unansweredInTakes(indexes[0]).map(({ call }) => call.tool)).toEqual([]);
  expect((await recording.tune([], config)).accepted).toEqual([]);

  at('2027-03-01T08:00:00Z');
  const variant = task('board-00c0ffee', 'Phone them soon', [
    'GET /boards/board-00c0ffee',
    'GET /stats',
    'GET /boards/board-12345678',
  ]);
  const { answers, miss } = await recording.replay(variant, config);
  expect(answers[2]).toMatchObject({ name: 'board-00c0ffee', cards: [{ text: 'Phone them soon' }] });
  expect(answers).toHaveLength(4);
  expect(miss.fix).toBeUndefined();
});

test('a rule on one path still holds once its route is bound', async () => {
  const policy = [{ tool: 'POST /issues/1/comments', decision: 'allow' }, { decision: 'deny' }];
  const comment = (issue, body) => post(`/issues/${issue}/comments`, { body });
  const recording = makeRecording({ policy });
  await recording.record(created, sending(comment(1, 'One text')));
  const { config } = await recording.tune([await recording.replay(sending(comment(1, 'Another text')))]);
  const { logged } = await recording.replay(
    sending(comment(1, 'A third text'), comment(2, 'One text')),
    config,
  );
  expect(logged.map(({ outcome }) => outcome)).toEqual(['replayed', 'blocked']);
});

test('an MCP tool is tuned by its name and its own arguments', async () => {
  const api = ({ body }) => ({
    jsonrpc: '2.0',
    id: body.id,
    result: { content: [{ type: 'text', text: 'ok' }] },
  });
  const call = (body) =>
    post('/', {
      jsonrpc: '2.0',
      id: 1,
      method: 'tools/call',
      params: { name: 'add_comment', arguments: { issue: 1, body } },
    });
  const config = { upstreams: { api: { kind: 'mcp', url: 'http://api.test' } } };
  const { patch, miss, again } = await afterMiss(api, call('It is done'), call('All done now'), config);
  expect(patch).toEqual({ tools: { add_comment: { ignore: ['body'] } } });
  expect([miss.fix, again.miss]).toEqual(['tools: { add_comment: { ignore: [body] } }', undefined]);
});

test("visits of explore that repeat the takes' writes do not hide what varies between the takes", async () => {
  const recording = makeRecording();
  const reasons = ['The parcel was lost on its way', 'It never reached the customer'];
  for (const reason of [...reasons, ...reasons])
    await recording.record(ok, sending(['POST /refunds', { order: 7, reason }]));
  for (const visit of recording.takes.slice(2)) visit.explored = 'file';
  expect((await recording.tune()).config.tools).toEqual({ 'POST /refunds': { ignore: ['reason'] } });
});

test("other calls are answered while a miss's advice is checked, and the miss still names its cure", async () => {
  const recording = makeRecording();
  const note = (text) => ['POST /notes', { text }];
  await recording.record(ok, sending('GET /shop', note('The parcel was lost on its way')));
  const ended = [];
  const { miss } = await recording.replay(async (send) => {
    const later = nextTurn()
      .then(() => send('GET /shop'))
      .then(() => ended.push('read'));
    await send(...note('It never reached the customer')).catch(() => ended.push('miss'));
    await later;
  });
  expect(ended).toEqual(['read', 'miss']);
  expect(miss.fix).toBe('tools: { "POST /notes": { ignore: [text] } }');
});
