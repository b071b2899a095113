import { expect, test } from 'vitest';
import { makeRecording, Reply, sending } from '../../support/in-memory.js';

async function afterMiss(api, recorded, sent, config) {
  const recording = makeRecording(config);
  await recording.record(api, sending(...recorded));
  const missed = await recording.replay(sending(...sent));
  const tuning = await recording.tune([missed]);
  return { ...tuning, miss: missed.miss, again: await recording.replay(sending(...sent), tuning.config) };
}

const QUERY = ['POST /tickets/query', { filter: 'open' }];
const rows = () => ({ rows: [{ id: 1, title: 'VPN' }] });

test.each([
  ['asked again', [QUERY], [QUERY, QUERY]],
  ['asked later', [QUERY, 'GET /me'], ['GET /me', QUERY]],
])('a query by POST that is %s is a read', async (_how, recorded, sent) => {
  const { patch, miss, again } = await afterMiss(rows, recorded, sent);
  expect(patch).toEqual({ tools: { 'POST /tickets/query': { readOnly: true } } });
  expect(miss.fix).toBe('tools: { "POST /tickets/query": { readOnly: true } }');
  expect(again.miss).toBeUndefined();
});

test('a POST that pages through a collection is a read once it has given the same list twice', async () => {
  const page = ['POST /tickets', { filter: 'open', page: 1 }];
  expect((await afterMiss(rows, [page], [page, page])).accepted).toEqual([]);
  const { patch } = await afterMiss(rows, [page, page], [page, page, page]);
  expect(patch.tools).toEqual({ 'POST /tickets': { readOnly: true } });
});

test('two takes show a read by POST with no miss', async () => {
  const recording = makeRecording();
  for (const _take of [1, 2]) await recording.record(rows, sending(QUERY));
  expect((await recording.tune()).patch.tools).toEqual({ 'POST /tickets/query': { readOnly: true } });
});

test.each([
  ['a refund', ['POST /orders/7/refund', {}], () => ({ refunded: 5, currency: 'usd' })],
  [
    'an action with the same answer each time',
    ['POST /orders/7/hold', {}],
    () => ({ order: 7, held: 'yes' }),
  ],
  ['a quote that is created', ['POST /quotes', { item: 1 }], () => new Reply(201, { price: 5 })],
  ['a statement of change', ['POST /query', { sql: 'DELETE FROM users' }], () => ({ rows: 3 })],
  ['a change after a question', ['POST /query', { sql: 'select 1; delete from users' }], () => ({ rows: 3 })],
  ['a change to a graph', ['POST /query', { q: 'MATCH (n) DETACH DELETE n' }], () => ({ nodes: 3 })],
  ['a rating', ['POST /products/7/rate', { stars: 5 }], () => ({ average: 4.5 })],
  ['a change to many', ['POST /items/bulk', { filter: 'a', set: { x: 1 } }], rows],
  ['a lease of some jobs', ['POST /jobs/grab', { limit: 5 }], rows],
  ['an action on all that fit', ['POST /tickets/escalate', { filter: 'open' }], rows],
  ['a post that answers with the whole list', ['POST /bookmarks', { title: 'VPN', page: 3 }], rows],
  ['a saved search', ['POST /alerts', { query: 'vpn' }], () => [{ id: 1, query: 'vpn' }]],
  ['a batch of new things', ['POST /coupons', { limit: 1 }], rows],
  [
    'a list of other things',
    ['POST /tickets/escalations', { filter: 'open' }],
    () => ({ tickets: rows().rows }),
  ],
  ['a query that is saved', ['POST /filters', { name: 'VPN' }], () => [{ id: 1, name: 'VPN' }]],
  ['a bare acknowledgement', ['POST /stats', { views: 1 }], () => ({ ok: true })],
])('%s is never called a read', async (_kind, request, api) => {
  const { accepted, miss } = await afterMiss(api, [request, request], [request, request, request]);
  expect(miss).toMatchObject({ reason: 'exhausted' });
  expect([accepted, miss.fix]).toEqual([[], undefined]);
});

const order = ({ path }) => ({ order_id: Number(path.split('/')[2]), status: 'paid' });

test('a write to one order gets a scope, with the bindings that it needs', async () => {
  const recorded = ['GET /orders/7', 'GET /orders/8', 'POST /orders/7/refund'];
  const { patch, again } = await afterMiss(order, recorded, [
    'POST /orders/7/refund',
    'GET /orders/8',
    'GET /orders/7',
  ]);
  expect(patch.tools).toEqual({
    'POST /orders/{order_id}/refund': { http: 'POST /orders/{order_id}/refund', scope: ['order_id'] },
    'GET /orders/{order_id}': { http: 'GET /orders/{order_id}' },
  });
  expect(again.answers).toHaveLength(2);
  expect(again.miss.reason).toBe('state');
});

test('a count that happens to be the number of the written thing does not stand in the way of a scope', async () => {
  const calls = ['GET /issues/2', ['PATCH /issues/1', { state: 'closed' }]];
  const { again } = await afterMiss(() => ({ comments: 1 }), calls, calls.toReversed());
  expect(again.miss).toBeUndefined();
});

test('a write that mentions the other thing gets no scope', async () => {
  const transfer = ['POST /accounts/7/transfer', { to: 8 }];
  const { accepted } = await afterMiss(
    () => ({ ok: true }),
    ['GET /accounts/8', transfer],
    [transfer, 'GET /accounts/8'],
  );
  expect(accepted).toEqual([]);
});

test.each([
  ['it sends money to a third account', ['POST /accounts/7/transfer', { to: 9 }], 'GET /accounts/9'],
  ['another name may stand for the same account', ['PATCH /accounts/7', { plan: 'pro' }], 'GET /accounts/me'],
  ['only one account can be the default', 'POST /accounts/7/make_default', 'GET /accounts/9'],
])('a write gets no scope if %s', async (_why, write, read) => {
  const { accepted, refused } = await afterMiss(
    () => ({ ok: true }),
    [read, 'GET /accounts/8', write],
    [write, 'GET /accounts/8'],
  );
  expect(accepted).toEqual([]);
  expect(refused[0].objection).toMatch(/^call 3 .* may change the answer of call/);
});

test('a write gets no scope if it changes what another thing has inside it', async () => {
  const api = ({ method }) => ({ customer: { id: 4, credit: method === 'POST' ? 10 : 0 } });
  const calls = ['GET /orders/8', 'POST /orders/7/refund'];
  expect((await afterMiss(api, calls, calls.toReversed())).accepted).toEqual([]);
});

test.each([{ order_id: 7 }, { charge: 'ch_3Nabc12345678' }])(
  'a vendor that is told to act on %j is not isolated',
  async (body) => {
    const upstreams = { api: { url: 'https://api.shop.test' }, pay: { url: 'https://pay.example' } };
    const calls = ['GET /orders/7', ['POST /refunds', body, { upstream: 'pay' }]];
    const api = ({ method }) => (method === 'GET' ? { id: 7, charge: 'ch_3Nabc12345678' } : { ok: true });
    expect((await afterMiss(api, calls, calls.toReversed(), { upstreams })).accepted).toEqual([]);
  },
);

test('a scope is refused where a take shows that the write reaches further', async () => {
  let credit = 0;
  const api = ({ method }) => (method === 'POST' ? { ok: ++credit > 0 } : { credit: `${credit} left` });
  const recorded = ['GET /orders/8', 'GET /orders/9', 'POST /orders/7/refund', 'GET /orders/9'];
  const { accepted, refused } = await afterMiss(api, recorded, ['POST /orders/7/refund', 'GET /orders/8']);
  expect(accepted).toEqual([]);
  expect(refused[0].objection).toMatch(/call 4 .* shows a change/);
});

test.each([
  ['https://chat.example', { upstreams: { chat: { isolated: true } } }],
  ['https://chat.shop.test', {}],
])('an upstream at %s is isolated only if it is another vendor', async (url, wanted) => {
  const upstreams = { api: { url: 'https://api.shop.test' }, chat: { url } };
  const send = ['POST /send', { text: 'hi' }, { upstream: 'chat' }];
  const { patch } = await afterMiss(order, ['GET /orders/7', send], [send, 'GET /orders/7'], { upstreams });
  expect(patch).toEqual(wanted);
});

test.each([
  [{ stars: 809 }, { stars: 812 }, ['stars']],
  [{ quota: { remaining: 9 } }, { quota: { remaining: 4 } }, ['quota.remaining']],
  [{ status: 'paid' }, { status: 'refunded' }, undefined],
  [{ remaining_balance: 10 }, { remaining_balance: 5 }, undefined],
  [{ tax: 10 }, { tax: 5 }, undefined],
  [{ size: 'M' }, { size: 'L' }, undefined],
  [{ balance: 10 }, { balance: 5 }, undefined],
  [{ items: ['a'], stars: 1 }, { items: ['a', 'b'], stars: 2 }, undefined],
])('takes that answer %j and %j get volatile: %j', async (one, other, volatile) => {
  const recording = makeRecording();
  for (const answer of [one, other]) await recording.record(() => answer, sending('GET /repo'));
  expect((await recording.tune()).patch.tools?.['GET /repo'].volatile).toEqual(volatile);
});
