import { mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { startSession, ToolreelError } from 'toolreel';
import { expect, onTestFinished, test, vi } from 'vitest';
import { send, startApi } from '../../support/api.js';
import { launch, makeProject, ROOT } from '../../support/project.js';
import { trajectory } from '../../support/proxy.js';

const TOOLS = [{ name: 'stock', description: 'How many are left.', input_schema: { type: 'object' } }];
const take = (url) => send(url, '/take', { json: {} });
const stock = async (url) => JSON.parse((await send(url, '/stock')).text).left;

/** A project with a recording of: stock, take, stock. */
async function shop() {
  let left = 5;
  const api = await startApi(({ url }) => ({ left: url === '/take' ? --left : left }));
  const project = makeProject({ 'tools.json': TOOLS });
  const cwd = project.dir;
  const record = (options = {}) =>
    startSession({ mode: 'record', upstream: `shop=${api.url}`, manifest: 'tools.json', cwd, ...options });
  const session = await record();
  await stock(session.url);
  await take(session.url);
  await stock(session.url);
  await session.close();
  return { api, project, cwd, record };
}

function installedIn(project) {
  mkdirSync(project.path('node_modules'));
  symlinkSync(ROOT, project.path('node_modules/toolreel'));
  return project;
}

function runScript(project, name, script) {
  installedIn(project).write(name, script);
  return launch(process.execPath, [name], { cwd: project.dir }).done;
}

test('what a session records, another replays, and the journal has its trajectory', async () => {
  const { api, project, cwd } = await shop();
  const session = await startSession({ cwd });
  expect(await stock(session.url)).toBe(5);
  expect(session.urls).toEqual({ shop: session.url });
  expect(session.env).toMatchObject({ TOOLREEL_URL_SHOP: session.url, TOOLREEL_SESSION: session.id });
  expect(session.env).not.toHaveProperty('PATH');
  expect(await session.trajectory()).toMatchObject([
    { tool: 'stock', outcome: 'replayed', result: { left: 5 } },
  ]);
  await session.close();
  await session.close();
  expect(await session.trajectory()).toEqual(await trajectory(project, session.id));
  expect(api.requests).toHaveLength(3);
  await expect(stock(session.url)).rejects.toThrow('ECONNREFUSED');
});

test('a miss rejects every close, under any session name, and the error has the nearest call', async () => {
  const { cwd } = await shop();
  const session = await startSession({ cwd });
  await send(session.url, '/_session/other/stock?size=9');
  const error = await session.close().catch((thrown) => thrown);
  expect(error).toBeInstanceOf(ToolreelError);
  expect(error.exitCode).toBe(1);
  expect(error.message).toMatch(/1 unrecorded call.*mode: 'record'.*nearest.*size/is);
  await expect(session[Symbol.asyncDispose]()).rejects.toThrow('unrecorded');
  expect(await session.trajectory()).toMatchObject([{ outcome: 'unrecorded' }]);
});

test('a test that edits its trajectory changes nothing for the next session', async () => {
  const { cwd, record } = await shop();
  const messages = ['first', 'second', 'third'].map((word) => ({ content: `${word} `.repeat(600) }));
  for (const start of [record, () => startSession({ cwd })]) {
    const session = await start();
    await send(session.url, '/thread', { json: { messages } });
    await session.close();
    const [{ args }] = await session.trajectory();
    expect(args.messages.map(({ content }) => content.length)).toEqual([3600, 4200, 3600]);
    args.messages[0].content = 'shortened for a snapshot';
  }
});

test('a replay with no call fails, unless that is allowed', async () => {
  const { cwd } = await shop();
  await expect((await startSession({ cwd })).close()).rejects.toThrow('no call was made');
  await expect((await startSession({ cwd, allowNoCalls: true })).close()).resolves.toBeUndefined();
});

test('sessions that run at once keep their own state and their own verdict', async () => {
  const { cwd } = await shop();
  const sessions = await Promise.all(Array.from({ length: 12 }, () => startSession({ cwd })));
  const outcomes = sessions.map(async (session, at) => {
    for (let times = 0; times < at % 3; times++) await take(session.url);
    const left = await stock(session.url);
    return session.close().then(
      () => left,
      () => 'failed',
    );
  });
  expect(await Promise.all(outcomes)).toEqual(Array(4).fill([5, 4, 'failed']).flat());
});

test('a session that is still recording is not taken for an interrupted one', async () => {
  const { project, record } = await shop();
  const first = await record({ recording: 'both' });
  await stock(first.url);
  const second = await record({ recording: 'both' });
  await stock(second.url);
  await second.close();
  expect((await project.run(['trajectory'])).stderr).not.toContain('recovered');
  expect(project.files('recordings/both/takes')).toHaveLength(1);
  await first.close();
  expect(project.files('recordings/both/takes')).toHaveLength(2);
});

test('fresh keeps the old takes when the test failed', async () => {
  const { project, record } = await shop();
  const takes = () => project.files('recordings/default/takes').map(project.read);
  const [old] = takes();
  for (const failed of [true, false]) {
    const session = await record({ fresh: true });
    await stock(session.url);
    await session.close({ failed });
    expect(takes().map((take) => take === old)).toEqual([failed]);
  }
});

test('a changed manifest and a misspelt option are refused, with the next step', async () => {
  const { project, cwd } = await shop();
  await expect(startSession({ cwd, nevre: [] })).rejects.toThrow('Did you mean "never"?');
  project.write('tools.json', [{ ...TOOLS[0], description: 'Changed.' }]);
  await expect(startSession({ cwd })).rejects.toThrow(/manifest has changed.*--fresh/s);
});

test('a session records and replays while the test has faked the timers', async () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const { cwd } = await shop();
  const session = await startSession({ cwd });
  expect(await stock(session.url)).toBe(5);
  await session.close();
}, 20_000);

test('closed sessions leave no handle, listener or open file behind', async () => {
  const { api, project } = await shop();
  const script = `
    import { existsSync, readdirSync } from 'node:fs';
    import { get } from 'node:http';
    import { startSession } from 'toolreel';
    async function round() {
      for (const options of [{ mode: 'record', upstream: '${api.url}' }, { intercept: true, allowLoopback: true }, {}]) {
        const session = await startSession(options);
        await new Promise((done) => get(session.url + '/stock', (reply) => reply.resume().on('end', done)));
        await session.close();
      }
      await new Promise((wake) => setTimeout(wake, 200));
      await new Promise(setImmediate);
      const files = existsSync('/dev/fd') ? readdirSync('/dev/fd').length : 0;
      const active = process.getActiveResourcesInfo().filter((kind) => !/Pipe|Immediate/.test(kind));
      return { files, active, onExit: process.listenerCount('exit') };
    }
    const onExit = process.listenerCount('exit');
    console.log(JSON.stringify([onExit, await round(), await round()]));`;
  const { stdout, stderr, code } = await runScript(project, 'rounds.mjs', script);
  expect(code, stderr).toBe(0);
  const [onExit, first, second] = JSON.parse(stdout);
  expect(second).toEqual({ files: first.files, active: [], onExit });
});

test('a process that exits over an unclosed miss fails, also from CommonJS', async () => {
  const { project } = await shop();
  const script = `require('toolreel').startSession().then(({ url }) => fetch(url + '/new')).then(() => process.exit(0));`;
  const { stderr, code } = await runScript(project, 'careless.cjs', script);
  expect(stderr).toContain('never closed (1 call: 1 unrecorded)');
  expect(code).toBe(1);
});

test.each([
  { module: 'nodenext', skipLibCheck: false },
  { module: 'preserve', skipLibCheck: true },
])('the types hold in a consumer with %o', async (options) => {
  const project = makeProject({
    'tsconfig.json': {
      compilerOptions: { ...options, strict: true, target: 'es2022', types: [], noEmit: true },
    },
    'use.mts': `
      import { startSession, type TrajectoryEntry } from 'toolreel';
      await using session = await startSession({ overrides: [{ tool: 'a', respond: { body: 1 } }] });
      const [first]: TrajectoryEntry[] = await session.trajectory();
      export const reason: 'new' | 'exhausted' | 'state' | undefined = first.miss?.reason;
      // @ts-expect-error
      first.outcome === 'replaid';
      // @ts-expect-error
      await startSession({ mode: 'play' });`,
  });
  const compiler = join(ROOT, 'node_modules/typescript/bin/tsc');
  const checked = await launch(process.execPath, [compiler], { cwd: installedIn(project).dir }).done;
  expect(checked).toMatchObject({ stdout: '', code: 0 });
});
