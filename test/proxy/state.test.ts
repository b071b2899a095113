import { rmSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { inTurn, recorded, statuses, texts, trajectory } from '../support/proxy.js';

const put = (value, path = '/value') => [path, { method: 'PUT', body: value }];
const refund = (id) => [`/orders/${id}/refund`, { method: 'POST' }];

function register() {
  let value = 'old';
  return ({ method, body }, response) => {
    if (method === 'PUT') value = body.toString();
    response.writeHead(value === 'slow' && method === 'PUT' ? 504 : 200).end(method === 'PUT' ? 'ok' : value);
  };
}

function shop() {
  const refunded = new Set();
  return ({ method, url }) => {
    const id = url.split('/')[2];
    if (method === 'POST') refunded.add(id);
    return { id, refunded: refunded.has(id) };
  };
}

const SCOPED = `tools:
  get_order: { http: "GET /orders/{id}" }
  refund: { http: "POST /orders/{id}/refund", scope: [id] }
`;

test('polled answers come in order, and then the last repeats', async () => {
  const answers = ['pending', 'done'];
  const { replay } = await recorded((_, response) => response.end(answers.shift()), inTurn('/job', '/job'));
  expect(texts(await replay(inTurn('/job', '/job', '/job')))).toEqual(['pending', 'done', 'done']);
});

test('a read gives the answer of its state, however often it is asked', async () => {
  const { replay } = await recorded(register(), inTurn('/value', put('new'), '/value'));
  expect(texts(await replay(inTurn('/value', '/value', put('new'), '/value', '/value')))).toEqual([
    'old',
    'old',
    'ok',
    'new',
    'new',
  ]);
});

test('a second refund is unrecorded', async () => {
  const { replay, project } = await recorded(shop(), inTurn(refund(7)));
  const result = await replay(inTurn(refund(7), refund(7)));
  expect(statuses(result)).toEqual([200, 424]);
  expect(result.stderr).toContain('Recorded 1, this is call 2');
  expect(result.stderr).toContain('runs these writes on the live API');
  expect((await trajectory(project))[1].miss).toEqual(
    expect.not.objectContaining({ fix: expect.anything() }),
  );
  expect(result.stderr).toContain('exhausted: ');
});

test('writes in another order miss, and the read never gets the wrong value', async () => {
  const { replay } = await recorded(register(), inTurn(put('a'), put('b'), '/value'));
  expect(statuses(await replay(inTurn(put('b'), put('a'), '/value')))).toEqual([424, 200, 424]);
});

test('two takes with the same writes in opposite orders each keep their own reads', async () => {
  const { replay, record } = await recorded(register(), inTurn(put('a'), put('b'), '/value'));
  await record(inTurn(put('b'), put('a'), '/value'));
  expect(texts(await replay(inTurn(put('a'), put('b'), '/value')))[2]).toBe('b');
  expect(texts(await replay(inTurn(put('b'), put('a'), '/value')))[2]).toBe('a');
});

test('a read that was recorded after a write misses without it', async () => {
  const { replay, project } = await recorded(shop(), inTurn(refund(7), '/orders/7'));
  expect(statuses(await replay(inTurn('/orders/7')))).toEqual([424]);
  expect((await trajectory(project))[0].miss).toMatchObject({
    reason: 'state',
    message: expect.stringContaining('POST /orders/7/refund'),
  });
});

test('a write that was answered 504 still counts', async () => {
  const { replay } = await recorded(register(), inTurn('/value', put('slow'), '/value'));
  expect(texts(await replay(inTurn('/value', '/value')))).toEqual(['old', 'old']);
});

test.each([
  [422, 'does not count', [200, 422, 422]],
  [409, 'counts', [424, 409, 424]],
])('a write that was answered %i %s', async (status, _, expected) => {
  const handler = ({ method }, response) => response.writeHead(method === 'PUT' ? status : 200).end();
  const { replay } = await recorded(handler, inTurn(put('x'), '/value'));
  expect(statuses(await replay(inTurn('/value', put('x'), put('x'))))).toEqual(expected);
});

test('after a write that got no answer, later answers are not served as if it had never happened', async () => {
  let value = 'old';
  const handler = ({ method }, response) => {
    if (method !== 'PUT') return response.end(value);
    value = 'new';
    response.socket.destroy();
  };
  const { replay } = await recorded(handler, inTurn('/value', put('new'), '/value'));
  expect(texts(await replay(inTurn('/value', '/value')))).toEqual(['old', 'old']);
});

test('ten equal POSTs at once each get their own answer, once', async () => {
  let count = 0;
  const handler = async () => ({ n: await sleep(40, ++count) });
  const act = async (proxy) =>
    Promise.all(Array.from({ length: 10 }, () => proxy.send('/tickets', { method: 'POST' })));
  const { replay, first } = await recorded(handler, act);
  const result = await replay(async (proxy) => [
    ...(await act(proxy)),
    await proxy.send('/tickets', { method: 'POST' }),
  ]);
  expect(texts(result).slice(0, 10).sort()).toEqual(texts(first).sort());
  expect(statuses(result)[10]).toBe(424);
  expect(first.stderr).toContain('raced');
});

test('a read that overlapped a write may stand on either side, and is marked', async () => {
  const handler = async ({ method }) => ({ method: await sleep(150, method) });
  const { replay, project } = await recorded(handler, (proxy) =>
    Promise.all([proxy.send(...put('a')), proxy.send('/value')]),
  );
  expect(statuses(await replay(inTurn('/value', put('a'), '/value')))).toEqual([200, 200, 200]);
  expect((await trajectory(project)).map(({ raced }) => raced)).toEqual([true, undefined, true]);
});

test('scope lets calls on other orders pass a write, with no new recording', async () => {
  const { replay, project } = await recorded(shop(), inTurn(refund(7), refund(8), '/orders/7', '/orders/9'));
  const act = inTurn('/orders/9', refund(8), '/orders/7', refund(7), '/orders/7');
  expect(statuses(await replay(act))).toEqual([424, 424, 424, 200, 424]);
  project.write('toolreel.yaml', SCOPED);
  expect(statuses(await replay(act))).toEqual([200, 200, 424, 200, 200]);
});

test('touches confines a write to the listed tools, and to itself', async () => {
  const files = { 'toolreel.yaml': 'tools:\n  log: { touches: [] }\n' };
  const log = ['/log', { method: 'POST' }];
  const { replay } = await recorded(() => ({}), inTurn(log, '/value'), files);
  expect(statuses(await replay(inTurn('/value', log, log)))).toEqual([200, 200, 424]);
});

test('record says where takes disagree, and a session is served from one of them', async () => {
  let day = 1;
  const { replay, record, project } = await recorded(({ url }) => ({ url, day }), inTurn('/a', '/b'));
  day = 2;
  const second = await record(inTurn('/b', '/c'));
  expect(second.stderr).toMatch(/disagrees with earlier takes on 1 call[\s\S]*GET \/b.*: day/);
  expect(project.files('recordings/default/takes')).toHaveLength(2);
  const days = async (...paths) => (await replay(inTurn(...paths))).value.map((answer) => answer.json().day);
  expect(await days('/a', '/b', '/c')).toEqual([1, 1, undefined]);
  expect(await days('/b', '/c', '/a')).toEqual([2, 2, undefined]);
});

test('--reuse pays only for new reads until a write goes live, and the take is complete by itself', async () => {
  const handler = ({ url }) => (url === '/login' ? { access_token: 'issued-token-123456' } : { url });
  const { record, replay, project, api } = await recorded(handler, inTurn('/a', '/b', '/login'));
  const [old] = project.files('recordings/default/takes');
  api.requests.length = 0;
  const act = inTurn('/a', '/new', '/login', put('x'), '/b');
  expect((await record(act, '--reuse')).value[2].json().access_token).toBe('issued-token-123456');
  expect(api.requests.map(({ url }) => url)).toEqual(['/new', '/login', '/value', '/b']);
  rmSync(project.path(old));
  expect(statuses(await replay(act))).toEqual([200, 200, 200, 200, 200]);
});

test('a POST is a read only when its name plainly says so', async () => {
  const names = [
    'search',
    'getOrder',
    'list_issues',
    'users.list',
    'get_or_create',
    'lists',
    'mailing_list',
    'search_and_replace',
    'query',
    'read',
  ];
  const { project, first } = await recorded(
    () => ({}),
    inTurn(...names.map((name) => [`/${name}`, { method: 'POST' }])),
  );
  const reads = (await trajectory(project))
    .filter(({ effect }) => effect === 'read')
    .map(({ tool }) => tool.slice(6));
  expect(reads).toEqual(['search', 'getOrder', 'list_issues', 'users.list']);
  expect(first.stderr).toMatch(/reads: POST \/search.*\n.*writes: POST \/get_or_create/);
});
