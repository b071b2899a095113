import { statSync } from 'node:fs';
import { request } from 'node:http';
import { expect, test, vi } from 'vitest';
import { startApi } from '../support/api.js';
import { makeProject } from '../support/project.js';
import { filesHolding, serve, trajectory } from '../support/proxy.js';

async function observing(handler, flags = [], files = {}) {
  const [api, project] = [await startApi(handler), makeProject(files)];
  const proxy = await serve(project, ['observe', '--upstream', api.url, ...flags]);
  const sessions = async () => {
    const { stdout } = await project.run(['trajectory', '--list', '--json']);
    return stdout
      .split('\n')
      .filter(Boolean)
      .map((line) => JSON.parse(line));
  };
  return { api, project, proxy, sessions };
}

test('calls go live under the policy, and only trajectories are kept', async () => {
  const files = { 'toolreel.yaml': { policy: [{ tool: 'wipe', decision: 'deny' }] } };
  const { api, project, proxy } = await observing(() => ({ ok: true }), [], files);
  expect((await proxy.send('/orders/7')).json()).toEqual({ ok: true });
  expect((await proxy.send('/wipe', { json: {} })).status).toBe(403);
  expect((await proxy.stop()).code).toBe(0);
  expect(api.requests).toHaveLength(1);
  expect((await trajectory(project)).map(({ outcome }) => outcome)).toEqual(['live', 'blocked']);
  expect(project.files().filter((file) => file.startsWith('recordings'))).toEqual([]);
});

test('an idle session is closed, and its name opens a new one', async () => {
  const { proxy, sessions } = await observing(() => ({}), ['--idle-seconds', '1']);
  await proxy.send('/_session/chat-1/a');
  await vi.waitFor(async () => expect((await sessions())[0].closedAt).not.toBeNull(), { timeout: 10_000 });
  expect((await proxy.send('/_session/chat-1/b')).status).toBe(200);
  expect((await sessions()).map(({ id }) => id)).toEqual(['chat-1', 'chat-1']);
});

test('a full session makes way for the next without cutting a stream or an upload', async () => {
  let stream;
  const handler = ({ url }, response) => {
    if (url !== '/events') return {};
    stream = response.writeHead(200, { 'content-type': 'text/event-stream' });
    stream.write('data: 1\n\n');
  };
  const { project, proxy, sessions } = await observing(handler, [
    '--session-calls',
    '2',
    '--trajectory',
    'all.jsonl',
  ]);
  const upload = request(`${proxy.url}/upload`, { method: 'POST', headers: { expect: '100-continue' } });
  const uploaded = new Promise((answered) =>
    upload.on('response', (response) => answered(response.resume().statusCode)),
  );
  await new Promise((begun) => upload.on('continue', begun).flushHeaders());
  const streamed = proxy.send('/events');
  await expect.poll(() => stream).toBeDefined();
  for (const path of ['/a', '/b', '/c', '/d']) await proxy.send(path);
  expect((await sessions()).map(({ closedAt }) => closedAt !== null)).toEqual([false, true, false]);

  stream.end('data: 2\n\n');
  expect(await streamed).toMatchObject({ complete: true, text: 'data: 1\n\ndata: 2\n\n' });
  upload.end('bytes');
  expect(await uploaded).toBe(200);
  await proxy.stop();
  expect(project.read('all.jsonl').trim().split('\n')).toHaveLength(6);
});

test('a token that was handed out stays secret in the session that carries on', async () => {
  const token = 'handed-out-9f8e7d6c5b4a';
  const { project, proxy } = await observing(
    ({ url }) => (url === '/login' ? { access_token: token } : {}),
    ['--session-calls', '1'],
  );
  for (const path of ['/login', '/other', `/files/${token}`]) await proxy.send(path);
  await proxy.stop();
  expect(filesHolding(project, [token])).toEqual([]);
});

test('the journal stays near its limit while one process keeps running', async () => {
  let count = 0;
  const files = { 'toolreel.yaml': { limits: { journalMb: 2 } } };
  const { project, proxy } = await observing(() => ({ text: `${count++} `.repeat(25_000) }), [], files);
  for (let call = 0; call < 250; call++) await proxy.send('/report');
  await proxy.stop('SIGKILL');
  await project.run(['trajectory', '--list']);
  // About 22 MB went through.
  expect(statSync(project.path('.toolreel/journal.db')).size).toBeLessThan(4 * 2 ** 20);
});
