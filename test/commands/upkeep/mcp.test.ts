import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { EVERYTHING, SHOP, shopOverHttp, using, viaStdio } from '../../support/mcp.js';
import { makeProject } from '../../support/project.js';
import { during, trajectory } from '../../support/proxy.js';
import { makeRun } from '../../support/runs.js';

const SOURCE = readFileSync(SHOP[1], 'utf8').replaceAll(
  /from '(?!node:)(.+)'/g,
  (_, name) => `from '${import.meta.resolve(name)}'`,
);

const session = async ({ client, text }) => {
  const { tools } = await client.listTools();
  const answers = [];
  for (const name of ['order', 'refund', 'order']) answers.push(await text(name, { id: 7 }));
  return { tools, answers };
};

/** A recording of the shop on stdio. `edit` changes the server's source. */
async function shop(act = session, config = {}) {
  const upstreams = { shop: { kind: 'mcp', command: [process.execPath, 'server.mjs'] } };
  const project = makeProject({ 'server.mjs': SOURCE, 'toolreel.yaml': { upstreams, ...config } });
  const through = (mode, again) => during(project, [mode], (proxy) => using('v2', proxy.url, again));
  const first = await through('record', act);
  const edit = (from, to) => project.write('server.mjs', project.read('server.mjs').replace(from, to));
  return { project, through, edit, first: first.value };
}

test('drift compares the live list with the recorded one, and the shape inside a text result', async () => {
  const { project, edit } = await shop();
  expect(await project.run(['drift'])).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('No drift in 2 checks'),
  });
  edit('Shows an order', 'Shows one order');
  edit('status: orders[id]', 'state: orders[id]');
  const { code, stdout } = await project.run(['drift']);
  expect(stdout).toMatch(/DRIFT: tools\/list of shop.*\n +order: description changed/);
  expect(stdout).toMatch(/DRIFT \(shape\): order \{"id":7\}.*\n +status is gone\n +state is new/);
  expect(code).toBe(1);

  edit('readOnlyHint: true', 'readOnlyHint: false');
  expect((await project.run(['drift', '--yes', '--only', 'api'])).stderr).not.toContain('sent');
});

test('drift reads a resource again, once that is confirmed', async () => {
  const project = makeProject({ 'toolreel.yaml': { upstreams: { all: { command: EVERYTHING } } } });
  const read = async ({ client }) => client.readResource((await client.listResources()).resources[0]);
  await during(project, ['record'], (proxy) => using('v2', proxy.url, read));
  const drift = async (...flags) => (await project.run(['drift', '--only', 'api', ...flags])).stdout;
  expect(await drift()).toContain('not checked: resources/read');
  expect(await drift('--yes')).toContain('same: resources/read');
});

test('drift reaches a server over HTTP, or by the command after "--"', async () => {
  const [server, project] = [await shopOverHttp(), makeProject()];
  await during(project, ['record', 'web', '--upstream', server.url], (proxy) =>
    using('v2', proxy.url, session),
  );
  expect(await project.run(['drift', 'web'])).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('status: "lost" is now "refunded"'),
  });

  await using('v2', viaStdio(project, ['local', '--mode', 'record', '--', ...SHOP]), session);
  expect(await project.run(['drift', 'local'])).toMatchObject({
    code: 2,
    stdout: expect.stringContaining('after "--"'),
  });
  expect((await project.run(['drift', 'local', '--', ...SHOP])).stdout).toContain('No drift in 2 checks');
});

test('repin takes the live list, and drops the calls of a tool whose schema changed', async () => {
  const { project, through, edit, first } = await shop();
  edit('Shows an order', 'Shows one order');
  expect((await project.run(['repin'])).code).toBe(0);
  const reworded = await through('replay', session);
  expect(reworded.value.answers).toEqual(first.answers);
  expect(reworded.value.tools.map(({ description }) => description)).toContain('Shows one order');

  edit("'refund', { inputSchema: order }", "'refund', { inputSchema: order.extend({ why: z.string() }) }");
  expect((await project.run(['repin', '--yes'])).code).toBe(0);
  const { answers } = (await through('replay', session)).value;
  expect(answers).toEqual([
    first.answers[0],
    expect.stringContaining('no recorded answer'),
    first.answers[0],
  ]);
  expect((await project.run(['drift', '--only', 'manifest'])).code).toBe(0);
});

test('with a manifest file, repin edits the recorded list and starts no server', async () => {
  const { project, through, edit, first } = await shop();
  project.write('tools.json', JSON.stringify(first.tools).replace('Shows an order', 'Shows one order'));
  edit(/^/, 'process.exit(1);');
  expect((await project.run(['repin', '--manifest', 'tools.json'])).code).toBe(0);
  const { value, code } = await through('replay', session);
  expect([code, value.tools[0]]).toMatchObject([
    0,
    { description: 'Shows one order', annotations: { readOnlyHint: true } },
  ]);
});

test('an answer after a dropped call that asked the client something is never served before it', async () => {
  const { project, through, edit } = await shop(async ({ client, text }) => {
    await client.listTools();
    await text('cancel', { id: 8 });
    await text('order', { id: 8 });
  });
  edit("'cancel', { inputSchema: order }", "'cancel', { inputSchema: order.extend({ why: z.string() }) }");
  await project.run(['repin', '--yes']);
  expect((await through('replay', ({ text }) => text('order', { id: 8 }))).value).toContain(
    'no recorded answer',
  );
});

test('prune keeps the list that pins the recording, although no trial asked for it', async () => {
  const { project, through } = await shop(session, { agent: 'true' });
  await through('replay', ({ text }) => text('order', { id: 7 }));
  const calls = await trajectory(project);
  project.write('evals/cases/one.yaml', { input: 'Help.', recording: 'default' });
  await makeRun(project, () => ({ calls }));
  const { stdout } = await project.run(['prune', 'run', '--apply']);
  expect(stdout).toContain('refund {"id":7}');
  const { value } = await through('replay', session);
  expect([value.tools.length, value.answers[0]]).toEqual([4, '{"id":7,"status":"lost"}']);
});

test('under observe, a server outlives the sessions that fill up', async () => {
  const { project, first } = await shop();
  const { value } = await during(project, ['observe', '--session-calls', '2'], (proxy) =>
    using('v2', proxy.url, session),
  );
  expect(value.answers).toEqual(first.answers);
  expect((await project.run(['trajectory', '--list'])).stdout.match(/observe/g).length).toBeGreaterThan(2);
});
