import { renameSync, rmSync } from 'node:fs';
import { expect, test } from 'vitest';
import { startApi } from '../../support/api.js';
import { browserTest, openPage } from '../../support/browser.js';
import { BIN, launch, makeProject } from '../../support/project.js';
import { agentSource, liveSuite, recordedSuite } from '../../support/suite.js';

/** Runs a printed command in a shell, to the letter. */
function follow(project, command, env = {}) {
  const script = `toolreel() { "${process.execPath}" "${BIN}" "$@"; }; ${command}`;
  return launch('sh', ['-c', script], { cwd: project.dir, env }).done;
}

const printed = (text, lead) => new RegExp(`${lead}:? "?(toolreel [^"\\n]*)`).exec(text)[1];
const TUNE = 'cures what it can';
const RECORD = 'To record what is missing';

test('every kind of setting that a miss names in the terminal cures it, in a config that has tools', async () => {
  let stars = 0;
  const api = await startApi(({ url }) => {
    if (url === '/repo') return { stars: ++stars };
    return url === '/query' ? { rows: [{ id: 1 }] } : { ok: true };
  });
  const chat = await startApi(() => ({ ok: true }));
  const config = `# Ours.\nupstreams:\n  api: ${api.url}\n  chat: { url: "${chat.url}", env: CHAT }\ntools:\n  other: { price: 1 } # cheap\n`;
  const project = makeProject({ 'ci/reel.yaml': config });
  const agent = (script) => project.write('agent.mjs', agentSource(script));
  const toolreel = (mode, name) =>
    project.run([mode, name, '--config', 'ci/reel.yaml', '--', process.execPath, 'agent.mjs'], {
      env: { API_TOKEN: mode === 'record' ? 'q8Zr2mXv7LpK4wTn9bYc' : 'stand-in' },
    });
  const auth = '{ headers: { authorization: "Bearer " + env.API_TOKEN } }';
  const say = `await fetch(env.CHAT + '/say', { method: 'POST' })`;
  const scenes = {
    values: [
      [
        `await get('/search?q=refund+policy', ${auth}); await get('/find?q=red+shoes'); await get('/log?since=' + (Date.now() - 6e5)); await post('/notes', { text: 'It is done' })`,
      ],
      `await get('/search?q=policy+for+refunds', ${auth}); await get('/find?q=Red+shoes'); await get('/log?since=' + (Date.now() - 6e5)); await post('/notes', { text: 'All done now' })`,
    ],
    state: [
      [
        `await post('/query', { filter: 'x' }); await get('/orders/8'); ${say}; await post('/orders/7/refund')`,
      ],
      `await post('/query', { filter: 'x' }); await post('/query', { filter: 'x' }); await post('/orders/7/refund'); ${say}; await get('/orders/8')`,
    ],
    takes: [
      [`await get('/repo'); await get('/a')`, `await get('/repo'); await get('/b')`],
      `await get('/repo'); await get('/a')`,
    ],
  };
  let named = '';
  for (const [name, [takes, variant]] of Object.entries(scenes)) {
    for (const take of takes) {
      agent(take);
      await toolreel('record', name);
    }
    agent(variant);
    const missed = await toolreel('replay', name);
    named += missed.stderr.match(/tune can cure it.*/g).join();
    expect((await follow(project, printed(missed.stderr, TUNE))).stdout).toMatch(
      /cures \d+ miss[\s\S]*Added/,
    );
    const again = await toolreel('replay', name);
    expect([again.code, again.stderr]).toEqual([0, expect.not.stringContaining('tune')]);
  }
  for (const kind of [
    'ignore',
    'similar',
    'casefold',
    'age',
    'readOnly',
    'scope',
    'http',
    'isolated',
    'volatile',
  ])
    expect(named).toContain(kind);
  expect(project.read('ci/reel.yaml')).toContain(config.replace('env: CHAT', 'env: CHAT, isolated: true'));
  expect((await project.run(['tune', '--config', 'ci/reel.yaml'])).stdout).toContain('Nothing to propose.');

  agent(`await get('/orders/9')`);
  const { stderr } = await toolreel('replay', 'takes');
  expect(stderr).not.toContain('tune');
  await follow(project, printed(stderr, RECORD));
  expect((await toolreel('replay', 'takes')).code).toBe(0);
});

test('with no config file, tune changes nothing until it is applied, and then makes one', async () => {
  const api = await startApi(() => ({ ok: true }));
  const project = makeProject({ 'agent.mjs': agentSource(`await get('/log?until=' + Date.now())`) });
  expect((await project.run(['tune'])).stderr).toContain('no recording');
  await project.run(['record', '--upstream', api.url, '--', process.execPath, 'agent.mjs']);
  const { stdout } = await project.run(['tune']);
  expect(project.files()).not.toContain('toolreel.yaml');
  await follow(project, printed(stdout, 'to toolreel.yaml'));
  expect(project.read('toolreel.yaml')).toBe('tools:\n  "GET /log":\n    normalize: { until: [age] }\n');
  expect((await project.run(['replay', '--', process.execPath, 'agent.mjs'])).code).toBe(0);
});

browserTest('the commands of a run, its report and the viewer each cure the miss', async () => {
  const suite = await recordedSuite(`await post('/notes', { text: 'It is done' })`, {
    config: { gate: { confirmTrials: 2 } },
  });
  suite.agent(`await post('/notes', { text: 'All done now' })`);
  renameSync(suite.path('toolreel.yaml'), suite.path('ci.json'));
  const config = suite.read('ci.json');
  const [take] = suite.takes();
  const { stderr } = await suite.toolreel('run --config ci.json --out runs/red');
  for (const step of ['grade', 'report']) await suite.toolreel(`${step} runs/red --config ci.json`);
  const commandsOn = async (page) => {
    await page.locator('.miss-card').waitFor();
    return (await page.locator('.miss-card code').allInnerTexts()).filter((text) =>
      text.startsWith('toolreel '),
    );
  };
  const report = await openPage(suite.path('runs/red/report.html'));
  await report.locator('.mark').click();
  const viewer = suite.start(['view', '--config', 'ci.json']);
  const site = await openPage((await viewer.waitFor(/http:\S+(?=\n)/))[0]);
  await site.panel("Trials' sessions").getByRole('link').first().click();

  const shown = [
    [printed(stderr, RECORD), printed(stderr, TUNE)],
    await commandsOn(report),
    await commandsOn(site),
  ];
  for (const [record, tune] of shown)
    expect([record, tune]).toEqual([
      expect.stringMatching(/^toolreel run --record/),
      expect.stringMatching(/^toolreel tune/),
    ]);
  for (const command of new Set(shown.flat())) {
    await follow(suite, command);
    expect([command, (await suite.toolreel('run --config ci.json')).code]).toEqual([command, 0]);
    suite.write('ci.json', config);
    for (const added of suite.takes().filter((file) => file !== take)) rmSync(suite.path(added));
  }
});

test('--until-covered stops at takes that differ in a timestamp, and its advice ends the misses', async () => {
  const suite = await liveSuite(`await post('/refunds', { order: 7, ts: Date.now() })`);
  const { code, stderr } = await suite.toolreel('run --record --until-covered 20');
  expect(stderr).toContain('may make 99 live writes');
  expect([code, suite.api.requests.length]).toEqual([1, 2]);
  await follow(suite, printed(stderr, 'To add it'));
  expect((await suite.toolreel('run --record --until-covered 1')).code).toBe(0);
  expect((await suite.toolreel('run')).code).toBe(0);
});

test('inside a run, a changed tool is recorded again by a command of run', async () => {
  const asking = (description) =>
    `await post('/v1/chat/completions', { model: 'm', messages: [], tools: [{ type: 'function', function: { name: 'f', description: '${description}' } }] })`;
  const model = await startApi(() => ({ choices: [{ message: { role: 'assistant', content: 'hi' } }] }));
  const suite = await recordedSuite(asking('old'), {
    config: { upstreams: { api: { kind: 'model', url: model.url } } },
  });
  suite.agent(asking('new'));
  const command = printed((await suite.toolreel('run')).stderr, 'Record again with');
  expect(command).toBe('toolreel run --record --fresh --case a');
  await follow(suite, command);
  expect((await suite.toolreel('run')).code).toBe(0);
});
