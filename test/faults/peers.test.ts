import { once } from 'node:events';
import { connect } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { gzipSync } from 'node:zlib';
import { expect, onTestFinished, test } from 'vitest';
import { startApi } from '../support/api.js';
import { makeProject } from '../support/project.js';
import { during, inTurn, recorded, serve, statuses, texts, trajectory } from '../support/proxy.js';
import { until } from '../support/suite.js';

const EVENTS = { 'content-type': 'text/event-stream' };
const cutAfter = (response, head, piece) =>
  response.writeHead(200, head).write(piece, () => setTimeout(() => response.socket.resetAndDestroy(), 100));

const BROKEN = {
  '/hangs': () => {},
  '/hangs-in-the-body': (response) => response.writeHead(200, { 'content-length': 99 }).write('half'),
  '/hangs-in-a-stream': (response) => response.writeHead(200, EVENTS).write('data: 1\n\n'),
  '/resets': (response) => response.socket.resetAndDestroy(),
  '/closes': (response) => response.socket.end(),
  '/cuts-the-body': (response) => cutAfter(response, { 'content-length': 99 }, 'half'),
  '/cuts-chunks': (response) => cutAfter(response, {}, 'half'),
  '/cuts-a-stream': (response) => cutAfter(response, EVENTS, 'data: 1\n\n'),
  '/cuts-gzip': (response) =>
    response.setHeader('content-encoding', 'gzip').end(gzipSync('whole '.repeat(99)).subarray(0, 20)),
  '/cuts-zstd': (response) =>
    response.setHeader('content-encoding', 'zstd').end(Buffer.from('28b52ffd0058a100006861', 'hex')),
  '/lies-about-br': (response) => response.setHeader('content-encoding', 'br').end('plain text, not packed'),
  '/lies-about-deflate': (response) => response.setHeader('content-encoding', 'deflate').end('plain text'),
  '/speaks-no-http': (response) => response.socket.end('220 mail ready\r\n'),
  '/switches-protocol': (response) =>
    response.socket.end('HTTP/1.1 101 Switching\r\nUpgrade: x\r\nConnection: upgrade\r\n\r\n'),
  '/status-99': (response) => response.socket.end('HTTP/1.1 099 Odd\r\ncontent-length: 0\r\n\r\n'),
  '/control-character': (response) => response.socket.end('HTTP/1.1 200 OK\r\nx: a\x01\x7f\r\n\r\n'),
};
const breaking = ({ url }, response) => (BROKEN[url] ? void BROKEN[url](response) : { url });

test('an upstream that hangs, resets or cuts its answer never looks whole, and is never replayed', async () => {
  const paths = Object.keys(BROKEN);
  const act = async (proxy) => [
    ...(await Promise.all(paths.map((path) => proxy.send(path)))),
    await proxy.send('/ok'),
  ];
  const { first, replay, project, api } = await recorded(breaking, act, {
    'toolreel.yaml': 'limits: { upstreamSeconds: 1 }',
  });
  const looksWhole = ({ status, complete }) => complete && status !== 502;
  expect(paths.filter((_, index) => looksWhole(first.value[index]))).toEqual([]);
  expect((await trajectory(project)).map(({ outcome }) => outcome)).toEqual([
    ...paths.map(() => 'failed'),
    'live',
  ]);
  expect(api.requests).toHaveLength(paths.length + 1);
  expect(statuses(await replay(act))).toEqual([...paths.map(() => 424), 200]);
});

test('shutdown does not wait for an upstream that hangs, and keeps what was answered', async () => {
  const [api, project] = [await startApi(breaking), makeProject()];
  const proxy = await serve(project, ['record', '--upstream', api.url]);
  await proxy.send('/ok');
  const hanging = Promise.allSettled(
    Object.keys(BROKEN)
      .slice(0, 3)
      .map((path) => proxy.send(path)),
  );
  await until(() => api.requests.length === 4);
  expect(await proxy.stop()).toMatchObject({ code: 0 });
  await hanging;
  expect(await trajectory(project)).toHaveLength(4);
  expect(statuses(await during(project, ['replay'], inTurn('/ok', '/hangs')))).toEqual([200, 424]);
});

async function stalled({ url }, bytes) {
  const socket = connect(Number(new URL(url).port), '127.0.0.1').on('error', () => {});
  onTestFinished(() => void socket.destroy());
  await once(socket.pause(), 'connect');
  await new Promise((written) => socket.write(bytes, written));
  return socket;
}

test('clients that stall or leave hold up neither other calls nor shutdown', async () => {
  const large = 'x'.repeat(8 * 2 ** 20);
  const handler = ({ url }, response) =>
    url === '/large' ? response.end(large) : breaking({ url }, response);
  const halves = [
    '',
    'GET /half-a-head HTTP/1.1\r\nHo',
    'POST /half-a-body HTTP/1.1\r\nContent-Length: 9\r\n\r\nhalf',
    'POST /half-a-chunk HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n9\r\nhalf',
    'GET /large HTTP/1.1\r\n\r\n',
    'GET /hangs-in-a-stream HTTP/1.1\r\n\r\n',
  ];
  const act = async (proxy) => {
    const sockets = await Promise.all(
      [...halves, ...halves, ...halves].map((bytes) => stalled(proxy, bytes)),
    );
    while ((await proxy.send('/_toolreel/status')).json().calls < 3) await sleep(20);
    for (const socket of sockets.splice(0, halves.length)) socket.resetAndDestroy();
    for (const socket of sockets.splice(0, halves.length)) socket.end();
    return inTurn('/ok', '/large')(proxy);
  };
  const { first, replay, api } = await recorded(handler, act);
  expect(api.requests.filter(({ url }) => url.includes('half'))).toEqual([]);
  const result = await replay(act);
  expect(result.code).toBe(0);
  for (const run of [first, result])
    expect(texts(run).map(({ length }) => length)).toEqual([13, large.length]);
});

test('a write whose client leaves is still recorded with its answer', async () => {
  let answer;
  const handler = ({ method }) =>
    method === 'POST' ? new Promise((give) => (answer = give)) : { paid: true };
  const { replay } = await recorded(handler, async (proxy) => {
    const socket = await stalled(proxy, 'POST /pay HTTP/1.1\r\n\r\n');
    await until(() => answer);
    socket.resetAndDestroy();
    await sleep(100);
    answer({ ok: true });
    while ((await proxy.send('/_toolreel/status')).json().calls < 1) await sleep(20);
    await proxy.send('/order');
  });
  const result = await replay(inTurn('/order', ['/pay', { method: 'POST' }], '/order'));
  expect(statuses(result)).toEqual([424, 200, 200]);
});

test('1,000 sessions at once keep their own state, secrets, takes and trajectories', async () => {
  const counts = new Map();
  const handler = ({ method, url, headers }) => {
    const user = url.split('/')[1];
    counts.set(user, (counts.get(user) ?? 0) + Number(method === 'POST'));
    return { user, count: counts.get(user), key: headers['x-api-key'] };
  };
  const users = Array.from({ length: 1000 }, (_, n) => `user${n}`);
  const steps = (n) => ['GET', ...Array(1 + (n % 2)).fill('POST'), 'GET'];
  const act = (proxy) =>
    Promise.all(
      users.map(async (user, n) => {
        const headers = { 'x-api-key': `key-of-${user}-0123456789`, 'x-toolreel-session': user };
        const answers = await inTurn(...steps(n).map((method) => [`/${user}/count`, { method, headers }]))(
          proxy,
        );
        return answers.map(({ json }) => json());
      }),
    );
  const expected = (keyOf) =>
    users.map((user, n) =>
      (n % 2 ? [0, 1, 2, 2] : [0, 1, 1]).map((count) => ({ user, count, key: keyOf(user) })),
    );

  const { first, replay, project } = await recorded(handler, act);
  expect(first.value).toEqual(expected((user) => `key-of-${user}-0123456789`));
  expect(project.files('recordings/default/takes')).toHaveLength(1000);
  const result = await replay(act, '--trajectory', 'all.jsonl');
  expect(result).toMatchObject({ code: 0, value: expected(() => 'TOOLREEL_REDACTED_x_api_key_1') });
  const entries = project.read('all.jsonl').trim().split('\n').map(JSON.parse);
  expect(entries).toHaveLength(3500);
  expect(entries.filter(({ session, result }) => session !== result.user)).toEqual([]);
});
