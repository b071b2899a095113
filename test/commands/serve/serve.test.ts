import { existsSync, readFileSync, rmSync } from 'node:fs';
import { connect } from 'node:net';
import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { send, startApi } from '../../support/api.js';
import { makeProject } from '../../support/project.js';
import { during, inTurn, nodeAgent, recorded, serve, statuses, trajectory } from '../../support/proxy.js';

const echo = ({ url }) => ({ url });
const tools = (description) => [{ name: 'search', description, input_schema: { type: 'object' } }];
const fetching = (path) => nodeAgent(`console.log(await (await fetch(url + '${path}')).text())`);

function isRunning(pid) {
  try {
    process.kill(pid, 0);
    return !existsSync('/proc') || !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, 'utf8'));
  } catch {
    return false;
  }
}

test('a swallowed miss still exits 1 and names the call, and the API sees no connection', async () => {
  const { project, api } = await recorded(echo, inTurn('/a'));
  const before = api.connections;
  const { code, stdout, stderr } = await project.run([
    'replay',
    ...nodeAgent(
      `await fetch(url + '/a'); const r = await fetch(url + '/x'); console.log(r.status, r.headers.get('x-toolreel-outcome'), r.headers.get('x-should-retry'), (await r.json()).error.type)`,
    ),
  ]);
  expect([code, stdout, api.connections]).toEqual([1, '424 unrecorded false unrecorded\n', before]);
  expect(stderr).toContain('unrecorded: GET /x');
});

test('the command gets its variables but no control token, and its own exit code passes through', async () => {
  const api = await startApi(echo);
  const project = makeProject({
    'toolreel.yaml': `upstreams:\n  my-shop: { url: ${api.url}/v1, env: SHOP_URL }\n`,
  });
  const agent = nodeAgent(
    `await fetch(url + '/a'); console.log(JSON.stringify(process.env)); process.exit(7)`,
  );
  const options = { env: { TOOLREEL_CONTROL_TOKEN: 'hidden' } };
  const first = await project.run(['record', ...agent], options);
  rmSync(project.path('toolreel.yaml'));
  const second = await project.run(['replay', ...agent], options);
  const [recordEnv, env] = [JSON.parse(first.stdout), JSON.parse(second.stdout)];
  expect([first.code, second.code]).toEqual([7, 7]);
  expect(env.TOOLREEL_URL).toMatch(/^http:\/\/127\.0\.0\.1:\d+\/v1$/);
  expect(env).toMatchObject({
    SHOP_URL: env.TOOLREEL_URL,
    TOOLREEL_URL_MY_SHOP: env.TOOLREEL_URL,
    TOOLREEL_NOW: recordEnv.TOOLREEL_NOW,
  });
  expect(env.TOOLREEL_CONTROL_TOKEN).toBeUndefined();
  expect(await trajectory(project, env.TOOLREEL_SESSION)).toMatchObject([
    { seq: 1, upstream: 'my-shop', outcome: 'replayed', status: 200, result: { url: '/v1/a' } },
  ]);
});

test('a replayed command that makes no call is a finding, unless that is allowed', async () => {
  const { project } = await recorded(echo, inTurn('/a'));
  const silent = await project.run(['replay', ...nodeAgent('')]);
  expect([silent.code, silent.stderr]).toEqual([1, expect.stringMatching(/unpinned[\s\S]*made no call/)]);
  expect((await project.run(['replay', '--allow-no-calls', ...nodeAgent('')])).code).toBe(0);
});

test('a changed or missing manifest stops replay and record before the command runs', async () => {
  const api = await startApi(echo);
  const project = makeProject({ 'tools.json': tools('Find products') });
  await project.run([
    'record',
    'shop',
    '--upstream',
    api.url,
    '--manifest',
    'tools.json',
    ...fetching('/search'),
  ]);
  project.write('tools.json', `\ufeff${JSON.stringify(tools('Find products'))}\r\n`);
  expect((await project.run(['replay', 'shop', ...fetching('/search')])).code).toBe(0);

  project.write('tools.json', tools('Find cheap products'));
  for (const mode of ['replay', 'record']) {
    const { code, stdout, stderr } = await project.run([mode, 'shop', ...fetching('/search')]);
    expect([code, stdout, stderr]).toEqual([
      1,
      '',
      expect.stringMatching(/search: description.*Find cheap products/),
    ]);
  }
  expect((await project.run(['record', 'shop', '--fresh', ...fetching('/search')])).code).toBe(0);
  expect((await project.run(['replay', 'shop', ...fetching('/search')])).code).toBe(0);

  rmSync(project.path('tools.json'));
  expect(await project.run(['replay', 'shop', ...fetching('/search')])).toMatchObject({
    code: 2,
    stdout: '',
    stderr: expect.stringContaining('is gone'),
  });
});

test('--fresh keeps the old takes unless the new one ends well, and its diff shows little but what changed', async () => {
  let price = 1;
  const handler = ({ url }, response) =>
    void response
      .setHeader('x-request-id', String(Math.random()))
      .end(JSON.stringify({ url, price: url === '/b' ? price : 0 }));
  const { project, record } = await recorded(handler, inTurn('/a', '/b', '/c'));
  const files = project.files('recordings');
  const before = files.map(project.read).join('').split('\n');
  price = 2;
  await record(inTurn('/a', '/b', '/c'), '--fresh');
  expect(project.files('recordings')).toEqual(files);
  const changed = files
    .map(project.read)
    .join('')
    .split('\n')
    .filter((line, index) => line !== before[index]);
  expect(changed.map((line) => line.trim().split('"')[1]).filter((key) => key !== 'now')).toEqual([
    'recordedAt',
    'price',
    'moments',
  ]);

  await project.run(['record', '--fresh', ...nodeAgent('')]);
  await project.run(['record', '--fresh', ...nodeAgent(`await fetch(url + '/d'); process.exit(1)`)]);
  expect(statuses(await during(project, ['replay'], inTurn('/a', '/d')))).toEqual([200, 424]);
});

test.each([
  [
    'a misspelt key',
    { 'toolreel.yaml': 'upstreams:\n  a: { url: http://127.0.0.1:1, readonly: true }\n' },
    ['record'],
    /toolreel\.yaml:2:33.*"readOnly"/,
  ],
  ['broken YAML', { 'toolreel.yaml': 'a: [\n' }, ['record'], /toolreel\.yaml:\d+:\d+/],
  [
    'a misspelt operator',
    { 'toolreel.yaml': 'policy: [{ args: { a: { $gtt: 1 } }, decision: deny }]' },
    ['record'],
    /unknown operator "\$gtt"/,
  ],
  ['no upstream', {}, ['record'], /--upstream URL/],
  ['a URL with no scheme', {}, ['record', '--upstream', 'shop.example'], /http:\/\//],
  [
    'a missing manifest',
    {},
    ['record', '--upstream', 'http://127.0.0.1:1', '--manifest', 'x.json'],
    /x\.json: no such file/,
  ],
  [
    'a name that leaves the folder',
    {},
    ['record', '../x', '--upstream', 'http://127.0.0.1:1'],
    /not a recording name/,
  ],
  ['a command without dashes', {}, ['replay', 'shop', 'python3', 'agent.py'], /put "--" before it/],
  ['a bad port', {}, ['replay', '--port', '70000'], /0 to 65535/],
  ['a missing recording', {}, ['replay', 'shop'], /no recording named "shop"/],
  [
    'a cut-off take',
    {
      'recordings/default/recording.json': { format: 1, upstreams: [], pins: [] },
      'recordings/default/takes/a.json': '{\n"format": 1,\n"cal',
    },
    ['replay'],
    /takes\/a\.json.*not valid JSON/,
  ],
  [
    'a newer format',
    { 'recordings/default/recording.json': { format: 2 }, 'recordings/default/takes/a.json': {} },
    ['replay'],
    /newer Toolreel/,
  ],
  ['a control port with no token', {}, ['replay', '--control-port', '0'], /TOOLREEL_CONTROL_TOKEN/],
  ['no session yet', {}, ['trajectory'], /no session has run/],
])('%s gets one message and exit 2, and changes nothing', async (_, files, args, message) => {
  const project = makeProject(files);
  const { code, stderr } = await project.run(args);
  expect([code, stderr]).toEqual([2, expect.stringMatching(message)]);
  expect(stderr).not.toMatch(/\n\s+at /);
  expect(project.files()).toEqual(Object.keys(files).sort());
});

test('a port in use is named, and nothing is written', async () => {
  const api = await startApi(echo);
  const project = makeProject();
  const { code, stderr } = await project.run(['record', '--upstream', api.url, '--port', String(api.port)]);
  expect([code, stderr, project.files()]).toEqual([
    2,
    expect.stringContaining(`port ${api.port} is in use`),
    [],
  ]);
});

test('bodies past the limit, bombs, deep JSON and WebSockets are refused and logged', async () => {
  const bomb = gzipSync(Buffer.alloc(3 * 2 ** 20));
  const handler = ({ url }, response) =>
    url === '/bomb' ? response.setHeader('content-encoding', 'gzip').end(bomb) : {};
  const refused = inTurn(
    ['/big', { body: Buffer.alloc(2 ** 21), headers: { connection: 'keep-alive' } }],
    ['/packed', { body: bomb, headers: { 'content-encoding': 'gzip' } }],
    ['/deep', { body: `${'['.repeat(100_000)}${']'.repeat(100_000)}` }],
    ['/ws', { headers: { connection: 'Upgrade', upgrade: 'websocket' } }],
  );
  const act = async (proxy) => [...(await refused(proxy)), ...(await inTurn('/bomb', '/fine')(proxy))];
  const { first, api, project, replay } = await recorded(handler, act, {
    'toolreel.yaml': 'limits: { bodyMb: 1 }',
  });
  expect(statuses(first)).toEqual([413, 413, 400, 501, 502, 200]);
  expect(api.requests.map(({ url }) => url)).toEqual(['/bomb', '/fine']);
  expect(
    (await trajectory(project)).map(({ error }) => /1 MiB|256 levels|WebSocket/.exec(error)?.[0]),
  ).toEqual(['1 MiB', '1 MiB', '256 levels', 'WebSocket', '1 MiB', undefined]);
  expect((await replay(refused)).code).toBe(1);
});

test('neither the request line nor Host can send a call anywhere but the upstream', async () => {
  const other = await startApi(echo);
  const raw = (proxy, text) =>
    new Promise((resolve) =>
      connect(new URL(proxy.url).port, '127.0.0.1')
        .on('data', (data) => resolve(data.toString()))
        .on('close', () => resolve(''))
        .write(text),
    );
  const { first, api } = await recorded(echo, async (proxy) => [
    await raw(proxy, `GET ${other.url}/a HTTP/1.1\r\nHost: 127.0.0.1:${other.port}\r\n\r\n`),
    await raw(proxy, `GET //127.0.0.1:${other.port}/b HTTP/1.1\r\nHost: 127.0.0.1:${other.port}\r\n\r\n`),
    await raw(proxy, `CONNECT 127.0.0.1:${other.port} HTTP/1.1\r\n\r\n`),
  ]);
  expect(first.value.slice(0, 2).map((text) => text.split(' ')[1])).toEqual(['400', '200']);
  expect([other.connections, api.requests[0].headers.host]).toEqual([0, `127.0.0.1:${api.port}`]);
});

test.each(['a signal', 'its own end'])("%s ends the command's whole process tree", async (cause) => {
  const api = await startApi(echo);
  const project = makeProject();
  const script = `import { spawn } from 'node:child_process';
    const idle = ['-e', 'setInterval(() => {}, 1000)'];
    const children = [spawn(process.execPath, idle, { stdio: 'ignore' }), spawn(process.execPath, idle, { stdio: 'ignore', detached: true })];
    await fetch(url + '/a');
    console.log('pids', children.map(({ pid }) => pid).join(' '));
    ${cause === 'a signal' ? '' : 'process.exit(0)'}`;
  const running = project.start(['record', '--upstream', api.url, ...nodeAgent(script)]);
  const [, ...pids] = await running.waitFor(/pids (\d+) (\d+)/);
  if (cause === 'a signal') running.child.kill('SIGTERM');
  expect((await running.done).code).toBe(cause === 'a signal' ? 143 : 0);
  await expect.poll(() => pids.map(Number).filter(isRunning)).toEqual([]);
  expect(project.files('recordings')).toHaveLength(2);
});

test('two sessions interleave one sequence with their own state and trajectory', async () => {
  let count = 0;
  const { project } = await recorded(() => ({ n: ++count }), inTurn('/job', '/job'));
  const viaHeader = ['/job', { headers: { 'x-toolreel-session': 'a' } }];
  const proxy = await serve(project, ['replay']);
  const answers = await inTurn(viaHeader, '/_session/b/job', viaHeader, '/job', '/_session/b/job')(proxy);
  expect(answers.map((answer) => answer.json().n)).toEqual([1, 1, 2, 1, 2]);
  expect((await proxy.send('/_toolreel/status')).json()).toMatchObject({ calls: 5, unrecorded: 0 });
  await proxy.send('/_session/b/nope');
  expect(
    (await inTurn('/_toolreel/health', '/_toolreel/status', '/_session/a/_toolreel/status')(proxy)).map(
      ({ status }) => status,
    ),
  ).toEqual([200, 424, 200]);
  expect((await proxy.stop('SIGINT')).code).toBe(1);
  expect([(await trajectory(project, 'a')).length, (await trajectory(project, 'b')).length]).toEqual([2, 3]);
});

test('the control API opens, reads and closes sessions, only with its token', async () => {
  const { project } = await recorded(echo, inTurn('/a'));
  const proxy = await serve(project, ['replay', '--control-port', '0'], {
    env: { TOOLREEL_CONTROL_TOKEN: 'open-sesame' },
  });
  const control = (path, options = {}) =>
    send(proxy.urls['control API'], path, { headers: { authorization: 'Bearer open-sesame' }, ...options });
  expect((await control('/sessions', { headers: { authorization: 'Bearer no' } })).status).toBe(401);
  expect((await control('/sessions', { json: { overides: [] } })).text).toContain('overrides');

  const { id, url } = (
    await control('/sessions', { json: { overrides: [{ times: 1, respond: { status: 503 } }] } })
  ).json();
  expect([
    (await send(url, '/a')).status,
    (await send(url, '/a')).status,
    (await send(url, '/b')).status,
  ]).toEqual([503, 200, 424]);
  expect((await control(`/sessions/${id}`, { method: 'DELETE' })).json()).toMatchObject({
    calls: 3,
    unrecorded: 1,
    misses: [{ tool: 'GET /b' }],
  });
  const lines = (await control(`/sessions/${id}/trajectory`)).text.trim().split('\n');
  expect(lines.map((line) => JSON.parse(line).outcome)).toEqual(['overridden', 'replayed', 'unrecorded']);
  expect((await control(`/sessions/${id}`)).status).toBe(404);
});
