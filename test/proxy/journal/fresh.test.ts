import { readFileSync, renameSync, writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { during, inTurn, nodeAgent, recorded, serve, statuses, texts } from '../../support/proxy.js';
import { recordedSuite } from '../../support/suite.js';

const contents = (project) => project.files('recordings').map(project.read);

test('a --fresh that crashes or is killed leaves the recording as it was', async () => {
  let price = 1;
  const { project, replay } = await recorded(() => ({ price }), inTurn('/a', '/b'));
  const before = contents(project);
  price = 2;
  const crashed = await project.run([
    'record',
    '--fresh',
    ...nodeAgent(`await fetch(url + '/a'); process.exit(1)`),
  ]);
  const killed = await serve(project, ['record', '--fresh']);
  await killed.send('/a');
  await killed.stop('SIGKILL');
  expect(texts(await replay(inTurn('/a', '/b')))).toEqual(['{"price":1}', '{"price":1}']);
  expect(contents(project)).toEqual(before);

  renameSync(project.path(/set aside in (\S+)/.exec(crashed.stderr)[1]), project.path('recordings/partial'));
  expect(texts(await replay(inTurn('/a'), 'partial'))).toEqual(['{"price":2}']);
});

test.each([[401], [404], [503], [200, '{"ok":false,"error":"invalid_auth"}'], [400, 'API key not valid']])(
  'a --fresh in which every call gets %i %s keeps the good take',
  async (...failure) => {
    let answer = [200];
    const { project, record } = await recorded(
      (_, response) => void response.writeHead(answer[0]).end(answer[1]),
      inTurn('/a'),
    );
    const before = contents(project);
    answer = failure;
    expect(await record(inTurn('/a', '/b'), '--fresh')).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('turned down every call'),
    });
    expect(contents(project)).toEqual(before);
  },
);

test('two --fresh runs at once both keep their take', async () => {
  const { project, replay } = await recorded(() => ({}), inTurn('/old'));
  const proxies = await Promise.all([1, 2].map(() => serve(project, ['record', '--fresh'])));
  await Promise.all(proxies.map((proxy, at) => proxy.send(`/${at}`)));
  await Promise.all(proxies.map((proxy) => proxy.stop()));
  expect(statuses(await replay(inTurn('/0', '/1', '/old')))).toEqual([200, 200, 424]);
});

const SHARING = { a: {}, b: { recording: 'a' } };
const asking = (prefix) => `await get('/${prefix}-' + env.TOOLREEL_CASE)`;
const urls = (suite) =>
  suite
    .takes()
    .map((file) => suite.json(file).calls[0].request.url)
    .sort();

test("in a shared recording, --fresh replaces a case's take only with a good one of that case", async () => {
  const suite = await recordedSuite(asking('old'), { cases: SHARING });
  suite.agent(asking('new'));
  await suite.toolreel('run --record --fresh --case a');
  expect(urls(suite)).toEqual(['/new-a', '/old-b']);
  suite.agent(`${asking('last')}; process.exit(Number(env.TOOLREEL_CASE === 'b'))`);
  await suite.toolreel('run --record --fresh');
  expect(urls(suite)).toEqual(['/last-a', '/old-b']);
});

test('a second trial that crashes does not shadow the first', async () => {
  const suite = await recordedSuite(asking('old'));
  suite.agent(`await get('/new-' + trial); process.exit(trial)`);
  await suite.toolreel('run --record --fresh --trials 2');
  expect(urls(suite)).toEqual(['/new-0']);
});

test('takes that name no case go only when every case is recorded again', async () => {
  const suite = await recordedSuite(asking('old'), { cases: SHARING });
  for (const file of suite.takes()) suite.write(file, { ...suite.json(file), case: undefined });
  suite.agent(asking('new'));
  await suite.toolreel('run --record --fresh --case a');
  expect(urls(suite)).toEqual(['/new-a', '/old-a', '/old-b']);
  await suite.toolreel('run --record --fresh');
  expect(urls(suite)).toEqual(['/new-a', '/new-b']);
});

test('after a change of tools, a shared recording is renewed only as a whole', async () => {
  const tools = (name) => [{ name, inputSchema: { type: 'object' } }];
  const options = {
    cases: SHARING,
    config: { manifest: 'tools.json' },
    files: { 'tools.json': tools('one') },
  };
  const suite = await recordedSuite(asking('old'), options);
  suite.write('tools.json', tools('two'));
  suite.agent(asking('new'));
  expect((await suite.toolreel('run --record --fresh --case a')).code).toBe(1);
  expect(urls(suite)).toEqual(['/old-a', '/old-b']);
  expect((await suite.toolreel('run --record --fresh')).code).toBe(0);
  expect(urls(suite)).toEqual(['/new-a', '/new-b']);
  expect((await suite.toolreel('run')).code).toBe(0);
});

test('a journal that is damaged in the middle is named, and the advice works', async () => {
  const { project } = await recorded(() => ({}), inTurn('/a'));
  const file = project.path('.toolreel/journal.db');
  const whole = readFileSync(file);
  const agent = nodeAgent(`await fetch(url + '/a')`);
  // The sessions, and then the calls.
  for (const page of [2, 6]) {
    writeFileSync(file, Buffer.from(whole).fill(0xff, page * 4096, (page + 1) * 4096));
    for (const args of [['trajectory'], ['replay', ...agent]])
      expect(await project.run(args)).toMatchObject({
        code: 2,
        stderr: expect.stringMatching(/journal\.db: the journal.*Move the file away/s),
      });
  }
  renameSync(file, project.path('damaged.db'));
  expect(statuses(await during(project, ['replay'], inTurn('/a')))).toEqual([200]);
});
