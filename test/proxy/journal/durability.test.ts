import { randomBytes } from 'node:crypto';
import { statSync } from 'node:fs';
import Sqlite from 'better-sqlite3';
import { expect, test } from 'vitest';
import { send, startApi } from '../../support/api.js';
import { BIN, launch, makeProject } from '../../support/project.js';
import {
  during,
  inTurn,
  nodeAgent,
  recorded,
  serve,
  statuses,
  texts,
  trajectory,
} from '../../support/proxy.js';

const echo = ({ url }) => ({ url });

test('after kill -9 every answered call is in the trajectory, and the next command recovers the take', async () => {
  const api = await startApi(echo);
  const project = makeProject();
  const proxy = await serve(project, ['record', '--upstream', api.url]);
  const answered = [];
  const worker = async (name) => {
    for (let n = 0; n < 1000; n++) {
      if ((await proxy.send(`/${name}${n}`)).complete && answered.push(`/${name}${n}`) === 60)
        proxy.child.kill('SIGKILL');
    }
  };
  await Promise.allSettled(['a', 'b', 'c', 'd'].map(worker));
  await proxy.done;
  expect(project.files().filter((file) => file.startsWith('recordings'))).toEqual([]);
  expect((await trajectory(project)).map(({ request }) => request.url)).toEqual(
    expect.arrayContaining(answered),
  );
  expect(new Set(statuses(await during(project, ['replay'], inTurn(...answered))))).toEqual(new Set([200]));
  expect(project.files('recordings')).toHaveLength(2);
});

test('a write that was on its way at the kill is in the trajectory, and an interrupted --fresh loses no old take', async () => {
  let proxy;
  const { project } = await recorded(
    ({ method, url }) => (method === 'POST' ? void proxy.child.kill('SIGKILL') : { url }),
    inTurn('/old'),
  );
  proxy = await serve(project, ['record', '--fresh']);
  await inTurn('/new', ['/pay', { method: 'POST' }])(proxy).catch(() => proxy.done);
  expect((await trajectory(project)).map(({ tool, outcome }) => [tool, outcome])).toEqual([
    ['GET /new', 'live'],
    ['POST /pay', 'failed'],
  ]);
  expect(statuses(await during(project, ['replay'], inTurn('/old', '/new')))).toEqual([200, 424]);
});

test('when the disk is full no call is answered unlogged, and the take is recovered once there is room', async () => {
  const api = await startApi(() => ({ noise: randomBytes(20_000).toString('hex') }));
  const project = makeProject();
  // A limit on file size fails writes as a full disk does, and needs no mount.
  const limited = [
    '-c',
    'trap "" XFSZ; ulimit -f 800; exec "$@"',
    'sh',
    process.execPath,
    BIN,
    'record',
    '--port',
    '0',
    '--upstream',
    api.url,
  ];
  const running = launch('sh', limited, { cwd: project.dir });
  const [url] = await running.waitFor(/http:\S+(?=\n)/);
  const answers = await inTurn(...Array.from({ length: 40 }, (_, n) => `/${n}`))({
    send: (path) => send(url, path),
  });
  running.child.kill('SIGTERM');
  expect(await running.done).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('the journal cannot be written'),
  });

  const good = answers.filter(({ status }) => status === 200);
  expect(good.length).toBeGreaterThan(0);
  expect(new Set(answers.slice(good.length).map(({ status }) => status))).toEqual(new Set([507]));
  expect(api.requests).toHaveLength(good.length + 1);
  expect(texts(await during(project, ['replay'], inTurn(...good.map((_, n) => `/${n}`))))).toEqual(
    good.map(({ text }) => text),
  );
});

test('an agent whose first call cannot be logged is not said to have gone round the proxy', async () => {
  const [api, project] = [await startApi(echo), makeProject()];
  const proxy = await serve(project, ['record', '--upstream', api.url]);
  new Sqlite(project.path('.toolreel/journal.db'))
    .exec("CREATE TRIGGER full BEFORE INSERT ON calls BEGIN SELECT raise(ABORT, 'no room'); END")
    .close();
  expect((await proxy.send('/first')).status).toBe(507);
  const { code, stderr } = await proxy.stop();
  expect(code).toBe(2);
  expect(stderr).toContain('the journal cannot be written (no room)');
  expect(stderr).not.toContain('no call');
});

test('several processes record into one folder, and none takes a live session for a dead one', async () => {
  const api = await startApi(echo);
  const project = makeProject();
  const longRunning = await serve(project, ['record', '--upstream', api.url]);
  await longRunning.send('/first');
  const results = await Promise.all(
    [1, 2, 3, 4].map((n) =>
      project.run(['record', '--upstream', api.url, ...nodeAgent(`await fetch(url + '/${n}')`)]),
    ),
  );
  expect(results.map(({ code }) => code)).toEqual([0, 0, 0, 0]);
  expect(project.files('recordings/default/takes')).toHaveLength(4);
  await longRunning.send('/last');
  await longRunning.stop();
  expect(
    new Set(statuses(await during(project, ['replay'], inTurn('/first', '/1', '/2', '/3', '/4', '/last')))),
  ).toEqual(new Set([200]));
});

test('a body is stored once, and past the limit the oldest closed sessions go but no open one', async () => {
  const same = randomBytes(200_000);
  const api = await startApi(({ url }, response) =>
    response.end(url === '/same' ? same : randomBytes(400_000)),
  );
  const project = makeProject({ 'toolreel.yaml': 'limits: { journalMb: 1 }' });
  const record = (act) => during(project, ['record', '--upstream', api.url], act);
  await record(inTurn(...Array(20).fill('/_session/repeats/same')));
  expect(statSync(project.path('.toolreel/journal.db')).size).toBeLessThan(400_000);

  const open = await serve(project, ['record', '--upstream', api.url]);
  await open.send('/_session/open/same');
  for (const name of ['a', 'b', 'c', 'd']) await record(inTurn(`/_session/${name}/other`));
  const kept = (await project.run(['trajectory', '--list', '--json'])).stdout
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line).id);
  expect(kept.filter((id) => ['repeats', 'a', 'd', 'open'].includes(id))).toEqual(['d', 'open']);
  expect(Buffer.from((await trajectory(project, 'open'))[0].result.base64, 'base64')).toEqual(same);
});
