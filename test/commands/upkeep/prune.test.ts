import { expect, test } from 'vitest';
import { inTurn, recorded, texts } from '../../support/proxy.js';

/** It makes the calls that its input lists, and answers with TOOLREEL_NOW. */
const AGENT = `
import { json } from 'node:stream/consumers';
for (const line of await json(process.stdin)) {
  const [method, path] = line.split(' ');
  await fetch(process.env.TOOLREEL_URL + path, { method });
}`;

async function suite(act, cases) {
  let polls = 0;
  const handler = ({ url }, response) => {
    response.setHeader('x-request-id', url);
    return url === '/job' ? ['queued', 'running', 'done'][Math.min(polls++, 2)] : url;
  };
  const files = Object.entries(cases).map(([id, one]) => [
    `evals/cases/${id}.yaml`,
    { recording: 'default', ...one },
  ]);
  const config = { agent: [process.execPath, 'agent.mjs'], trials: 1 };
  return recorded(handler, act, {
    'agent.mjs': AGENT,
    'toolreel.yaml': config,
    ...Object.fromEntries(files),
  });
}

const takesOf = (project, name = 'default') =>
  project.files(`recordings/${name}/takes`).map((file) => JSON.parse(project.read(file)));
const urlsOf = (project) => takesOf(project).flatMap(({ calls }) => calls.map(({ request }) => request.url));

test('unused calls are listed, and go only with --apply; a polled sequence keeps its ending', async () => {
  const act = inTurn('/unused', '/job', '/job', '/job', '/job', '/a', ['/pay', { method: 'POST' }]);
  const { project, record, replay } = await suite(act, { one: { input: ['GET /job', 'GET /a'] } });
  await record(inTurn('/other'), 'elsewhere');
  await project.run(['run']);
  const listed = await project.run(['prune']);
  expect(listed.stdout).toMatch(
    /3 of 7 calls can go; 2 more stay.*\n.*#1 +GET \/unused.*\n.*#5 +GET \/job.*\n.*#7 +POST \/pay/,
  );
  expect(urlsOf(project)).toHaveLength(7);

  expect((await project.run(['prune', '--apply'])).stdout).toContain('Removed 3 calls from 1 recording');
  expect(urlsOf(project)).toEqual(['/job', '/job', '/job', '/a']);
  expect(takesOf(project, 'elsewhere')[0].calls).toHaveLength(1);
  const replayed = await replay(inTurn('/job', '/job', '/job', '/a'));
  expect(texts(replayed)).toEqual(['"queued"', '"running"', '"done"', '"/a"']);
  expect(replayed.value[3].headers['x-request-id']).toBe('/a');

  expect(await project.run(['prune', '--apply'])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('another version of default'),
  });
});

test('a write that was served from a newer take stays where a used answer rests on it', async () => {
  const pay = ['/pay', { method: 'POST' }];
  const { project, record } = await suite(inTurn(pay, '/a'), { one: { input: ['POST /pay', 'GET /a'] } });
  await record(inTurn(pay, '/b'));
  await project.run(['run']);
  await project.run(['prune', '--apply']);
  expect(urlsOf(project).sort()).toEqual(['/a', '/pay', '/pay']);
});

test('deleting the oldest take leaves TOOLREEL_NOW as it was', async () => {
  const { project, record } = await suite(inTurn('/old'), { one: { input: ['GET /a'] } });
  const [oldest] = project.files('recordings/default/takes');
  await record(inTurn('/a'));
  project.write(oldest, { ...JSON.parse(project.read(oldest)), now: '2020-02-02T00:00:00Z' });
  await project.run(['run']);
  await project.run(['prune', '--apply']);
  expect(takesOf(project).map(({ now }) => now)).toEqual(['2020-02-02T00:00:00Z']);
});

test('a recording that a case outside the runs shares is left alone, until a run of that case is given too', async () => {
  const cases = { one: { input: ['GET /a'] }, two: { input: ['GET /b'] } };
  const { project } = await suite(inTurn('/a', '/b', '/c'), cases);
  for (const id of ['one', 'two']) await project.run(['run', '--case', id, '--out', id]);
  expect((await project.run(['prune', 'one', '--apply'])).stdout).toContain('do not show what two would use');
  await project.run(['prune', 'one', 'two', '--apply']);
  expect(urlsOf(project)).toEqual(['/a', '/b']);
});
