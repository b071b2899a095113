import { describe, expect, test, vi } from 'vitest';
import {
  EVERYTHING,
  everythingOverHttp,
  MEMORY,
  SHOP,
  shopOverHttp,
  using,
  viaStdio,
} from '../../support/mcp.js';
import { makeProject } from '../../support/project.js';
import { during, trajectory } from '../../support/proxy.js';

async function tourEverything({ client, call, heard }) {
  const progress = [];
  const onprogress = (step) => progress.push(step);
  const uri = 'demo://resource/static/document/architecture.md';
  const results = [
    client.getServerVersion(),
    client.getInstructions(),
    await client.listTools(),
    await client.ping(),
    await call('echo', { message: 'héllo\nworld' }),
    await call('get-sum', { a: 2, b: 3 }),
    await call('get-sum', { a: 'x' }),
    await call('get-tiny-image'),
    await call('get-structured-content', { location: 'Chicago' }),
    await call('trigger-long-running-operation', { duration: 0.3, steps: 3 }, { onprogress }),
    // A live server's last step races with its reply, which makes the client drop it.
    progress.slice(0, 2),
    await call('trigger-sampling-request', { prompt: 'hi' }),
    await call('trigger-elicitation-request'),
    await call('get-roots-list'),
    await client.listPrompts(),
    await client.getPrompt({ name: 'args-prompt', arguments: { city: 'Oslo' } }),
    await client.complete({
      ref: { type: 'ref/prompt', name: 'completable-prompt' },
      argument: { name: 'department', value: 'E' },
    }),
    await client.listResources(),
    await client.listResourceTemplates(),
    await client.readResource({ uri }),
    await client.subscribeResource({ uri }),
  ];
  await call('toggle-subscriber-updates');
  await vi.waitFor(() => expect(heard).toContainEqual(expect.objectContaining({ params: { uri } })), 20_000);
  await call('toggle-subscriber-updates');
  return results;
}

async function tourMemory({ client, call }) {
  return [
    await client.listTools(),
    await call('read_graph'),
    await call('create_entities', { entities: [{ name: 'a', entityType: 'team', observations: [] }] }),
    await call('read_graph'),
    await call('add_observations', { observations: [{ entityName: 'missing', contents: ['x'] }] }),
    await call('add_observations', { observations: [{ entityName: 'a', contents: ['x'] }] }),
    await call('search_nodes', { query: 'x' }),
    await call('delete_entities', { entityNames: ['a'] }),
    await call('read_graph'),
  ];
}

async function tourShop({ client, text }) {
  const { tools } = await client.listTools();
  return [
    client.getInstructions(),
    tools.map(({ name }) => name),
    await text('order', { id: 7 }),
    await text('refund', { id: 7 }),
    await text('order', { id: 7 }),
    await text('unlock', { pin: 'é 1' }),
  ];
}

const SERVERS = {
  everything: { command: EVERYTHING, tour: tourEverything, overHttp: everythingOverHttp },
  memory: { command: MEMORY, tour: tourMemory },
  shop: { command: SHOP, tour: tourShop, overHttp: shopOverHttp },
};

const outcomes = async (project) => [...new Set((await trajectory(project)).map(({ outcome }) => outcome))];

async function overHttp(project, args, kind, tour, env = {}) {
  const { value, code, stderr } = await during(project, args, ({ url }) => using(kind, url, tour), { env });
  expect(code, stderr).toBe(0);
  return value;
}

async function overStdio(project, args, kind, tour, env = undefined) {
  const value = await using(kind, viaStdio(project, args, env), tour);
  expect(await outcomes(project)).toEqual([args.includes('record') ? 'live' : 'replayed']);
  return value;
}

describe.each([
  ['everything', 'v1'],
  ['everything', 'v2'],
  ['everything', 'auto'],
  ['memory', 'v1'],
  ['memory', 'v2'],
  ['memory', 'auto'],
  ['shop', 'modern'],
])('%s with the %s client', (name, kind) => {
  const { command, tour, overHttp: start } = SERVERS[name];

  test('gives the same results direct, recorded and replayed, over both transports', async () => {
    const [first, second] = [
      makeProject(),
      makeProject(start ? {} : { 'toolreel.yaml': { upstreams: { memory: { command } } } }),
    ];
    const env = (file) => ({ MEMORY_FILE_PATH: first.path(file) });
    const direct = await using(kind, { command, env: env('direct') }, tour);

    expect(await overStdio(first, ['--mode', 'record', '--', ...command], kind, tour, env('stdio'))).toEqual(
      direct,
    );
    expect(first.files('recordings/default/takes')).toHaveLength(1);
    expect(await overStdio(first, ['--mode', 'replay', '--', 'never-started'], kind, tour)).toEqual(direct);
    expect(await overHttp(first, ['replay'], kind, tour)).toEqual(direct);

    const server = await start?.();
    const flags = server ? ['--upstream', server.url] : [];
    expect(await overHttp(second, ['record', ...flags], kind, tour, env('http'))).toEqual(direct);
    server?.child.kill('SIGKILL');
    expect(await overHttp(second, ['replay'], kind, tour)).toEqual(direct);
    expect(await overStdio(second, ['--mode', 'replay'], kind, tour)).toEqual(direct);
  });
});

test.each([
  ['v1', 'modern'],
  ['modern', 'v1'],
])('what the %s client recorded replays to the %s client', async (recorder, replayer) => {
  const [project, server] = [makeProject(), await shopOverHttp()];
  const live = await overStdio(project, ['--mode', 'record', '--upstream', server.url], recorder, tourShop);
  expect(await overHttp(project, ['replay'], replayer, tourShop)).toEqual(live);
  expect(await overStdio(project, ['--mode', 'replay'], replayer, tourShop)).toEqual(live);
});
