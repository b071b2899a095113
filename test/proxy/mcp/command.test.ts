import { join } from 'node:path';
import { expect, test } from 'vitest';
import { connect, EVERYTHING, SHOP, using, viaStdio } from '../../support/mcp.js';
import { makeProject, ROOT } from '../../support/project.js';
import { during, filesHolding, trajectory } from '../../support/proxy.js';

const AGENT = [process.execPath, join(ROOT, 'test/support/mcp-agent.mjs')];
const order = ({ text }) => text('order', { id: 7 });
const lines = (...messages) =>
  messages.map((message) => `${JSON.stringify({ jsonrpc: '2.0', ...message })}\r\n`).join('');
const GREETING = [
  {
    id: 'a',
    method: 'initialize',
    params: { protocolVersion: '2025-06-18', capabilities: {}, clientInfo: { name: 'sh', version: '1' } },
  },
  { method: 'notifications/initialized' },
];
const refund = (id) => ({ id: 0, method: 'tools/call', params: { name: 'refund', arguments: { id } } });

test.each(['SIGTERM', 'SIGKILL'])('the take survives %s', async (signal) => {
  const project = makeProject();
  const connected = await connect('v1', viaStdio(project, ['shop', '--mode', 'record', '--', ...SHOP]));
  const live = await order(connected);
  await new Promise((closed) => {
    connected.client.onclose = closed;
    process.kill(connected.transport.pid, signal);
  });
  expect(await using('v1', viaStdio(project, ['shop', '--mode', 'replay']), order)).toBe(live);
});

test('piped messages are all answered, stdout holds only protocol, and a miss exits 1', async () => {
  const project = makeProject();
  const noisy = ['sh', '-c', 'echo starting; exec "$@"', 'sh', ...SHOP];
  const replies = ({ stdout }) =>
    stdout
      .trimEnd()
      .split('\n')
      .map((line) => JSON.parse(line));
  const live = await project.run(['mcp', '--mode', 'record', '--', ...noisy], {
    input: lines(...GREETING, refund(7)),
  });
  expect(live.code).toBe(0);
  expect(replies(live)).toMatchObject([
    { id: 'a' },
    { id: 0, result: { content: [{ text: '{"refunded":7}' }] } },
  ]);

  const missed = await project.run(['mcp', '--mode', 'replay'], {
    input: `${lines(...GREETING)}nonsense\n${lines(refund(8))}`,
  });
  expect(missed.code).toBe(1);
  expect(replies(missed)).toMatchObject([
    { id: 'a' },
    { error: { code: -32700 } },
    { id: 0, result: { isError: true } },
  ]);
});

test('a server that cannot start gives the client an error that says why', async () => {
  const { stdout } = await makeProject().run(['mcp', '--mode', 'record', '--', 'no-such-server'], {
    input: lines(GREETING[0]),
  });
  expect(JSON.parse(stdout).error.message).toContain('cannot run "no-such-server": no such program');
});

test.each([
  [['mcp'], 'no mode is given'],
  [['mcp', '--mode', 'record'], 'no MCP server is given'],
  [['mcp', '--mode', 'replay'], 'no recording named "default"'],
])('%j says what is missing', async (args, message) => {
  expect(await makeProject().run(args)).toMatchObject({
    code: 2,
    stdout: '',
    stderr: expect.stringContaining(message),
  });
});

test('--upstream finds its own session, with two servers and concurrent sessions', async () => {
  const project = makeProject({
    'toolreel.yaml': { upstreams: { shop: { command: SHOP }, 'my-demo': { command: EVERYTHING } } },
  });
  const input = (id) =>
    JSON.stringify({ shop: [['refund', { id }]], 'my-demo': [['echo', { message: `m${id}` }]] });
  const run = (mode, name, id) =>
    project.run([mode, name, '--', ...AGENT, 'shop', 'my-demo'], { input: input(id) });
  const expected = [7, 8].map((id) => ({
    code: 0,
    stdout: `${JSON.stringify([`{"refunded":${id}}`, `Echo: m${id}`])}\n`,
  }));
  for (const mode of ['record', 'replay'])
    expect(await Promise.all([run(mode, 'seven', 7), run(mode, 'eight', 8)])).toMatchObject(expected);
  expect((await run('replay', 'seven', 8)).code).toBe(1);

  const unknown = await project.run(['replay', 'seven', '--', ...AGENT, 'shops'], { input: '{}' });
  expect(unknown.stderr).toContain('has no upstream "shops"; it has: shop, my_demo');
});

test.each([
  ['auto', EVERYTHING, 'echo', { message: 'a' }],
  ['modern', SHOP, 'cancel', { id: 7 }],
])(
  "--upstream serves the %s client, whose probe reaches the session's server",
  async (kind, command, tool, args) => {
    const project = makeProject({ 'toolreel.yaml': { upstreams: { shop: { command } } } });
    const act = ({ url }) =>
      using(kind, viaStdio(project, ['--upstream', 'shop'], { TOOLREEL_URL_SHOP: url }), ({ call }) =>
        call(tool, args),
      );
    const live = await during(project, ['record'], act);
    expect(live.value.isError).toBeUndefined();
    expect(await during(project, ['replay'], act)).toMatchObject({ code: 0, value: live.value });
  },
);

/** Takes its messages in turn, and each tool answers with the count of writes so far. */
const COUNTER = [
  process.execPath,
  '-e',
  `let count = 0;
  const tools = [{ name: 'get_count' }, { name: 'get_ticket', annotations: { destructiveHint: true } }];
  readline.createInterface({ input: process.stdin }).on('line', (line) => {
    const { id, params } = JSON.parse(line);
    if (params?.name === 'get_ticket') count++;
    const result = { tools, content: [{ type: 'text', text: count + (process.env.SHOP_API_KEY ?? '') }] };
    if (id !== undefined) console.log(JSON.stringify({ jsonrpc: '2.0', id, result }));
  })`,
];
const calling = (...names) =>
  lines(
    ...GREETING,
    { id: 'list', method: 'tools/list' },
    ...names.map((name, id) => ({ id, method: 'tools/call', params: { name } })),
  );

test('of the answers that raced a destructive tool, the one sent on the same side of it is served', async () => {
  const project = makeProject();
  await project.run(['mcp', '--mode', 'record', '--', ...COUNTER], {
    input: calling('get_count', 'get_ticket', 'get_count'),
  });
  await project.run(['mcp', '--mode', 'replay'], { input: calling('get_ticket', 'get_count', 'get_count') });
  const calls = (await trajectory(project)).filter(({ kind }) => kind === 'tool');
  expect(calls.map(({ effect, result }) => `${effect} ${result.content[0].text}`)).toEqual([
    'write 1',
    'read 1',
    'read 1',
  ]);
});

test("a credential in a server's environment reaches no file, and replay needs none", async () => {
  const project = makeProject();
  const [input, key] = [calling('get_count'), 'a1b2c3d4e5f6a7b8'];
  const live = await project.run(['mcp', '--mode', 'record', '--', ...COUNTER], {
    input,
    env: { SHOP_API_KEY: key },
  });
  expect(live.stdout).toContain(key);
  expect(filesHolding(project, [key])).toEqual([]);
  expect((await project.run(['mcp', '--mode', 'replay'], { input })).code).toBe(0);
});

test('a server that cannot start gives exit 2 and no take', async () => {
  const project = makeProject();
  const { code } = await project.run(['mcp', '--mode', 'record', '--', 'no-such-server'], {
    input: calling(),
  });
  expect([code, project.files().filter((file) => file.startsWith('recordings'))]).toEqual([2, []]);
});
