import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { send, startApi } from '../../support/api.js';
import { startCollector } from '../../support/collector.js';
import { launch, makeProject, ROOT } from '../../support/project.js';
import { during, inTurn, serve } from '../../support/proxy.js';

const ALERT = JSON.stringify({ service: 'checkout', started_at: '14:05' });
const CAREFUL = ['--subject', 'careful', '--trials', '1'];

/** A copy of the example. Its API sits behind one that notes each request, and can `edit` the answers. */
async function triage() {
  const project = makeProject();
  cpSync(join(ROOT, 'examples/triage'), project.dir, {
    recursive: true,
    filter: (path) => !/\/(runs|\.toolreel)$/.test(path),
  });
  const [, url] = await launch(process.execPath, [project.path('api.mjs')], { env: { PORT: '0' } }).waitFor(
    /(http\S+)\/v1/,
  );
  const live = { edit: (text) => text };
  const api = await startApi(async (request) =>
    JSON.parse(live.edit((await send(url, request.url, { body: request.body })).text)),
  );
  project.write('toolreel.yaml', project.read('toolreel.yaml').replace('http://127.0.0.1:8790', api.url));
  return { project, api, live };
}

const tool = (name, prefix = '') => [`${prefix}/${name}`, { json: { service: 'checkout' } }];

test('drift finds a renamed field, while the write endpoint sees no call', async () => {
  const { project, api, live } = await triage();
  const config = project.read('toolreel.yaml');
  project.write('toolreel.yaml', config.replace('decision: deny', 'decision: allow'));
  await during(project, ['record', 'pool-cut'], inTurn(tool('restart_service')));
  api.requests.length = 0;
  expect((await project.run(['drift'])).code).toBe(0);

  live.edit = (text) => text.replace('disk_used_pct', 'disk_pct');
  const { code, stdout } = await project.run(['drift', '--yes']);
  expect(stdout).toMatch(/DRIFT \(shape\): get_db_status.*\n +disk_used_pct is gone\n +disk_pct is new/);
  expect(code).toBe(1);
  expect(api.requests).toHaveLength(16);
  expect(api.requests.map(({ url }) => url)).not.toContain('/v1/restart_service');
});

test('observed sessions that loop on one tool are drift in behaviour', async () => {
  const { project } = await triage();
  const proxy = await serve(project, ['observe']);
  for (let session = 0; session < 6; session++) {
    const [path, request] = tool('get_logs');
    for (let call = 0; call < 9; call++)
      await proxy.send(path, { ...request, headers: { 'x-toolreel-session': `alert-${session}` } });
  }
  await proxy.stop();
  const { code, stdout } = await project.run(['drift', '--only', 'behaviour']);
  expect(stdout).toMatch(/DRIFT: tool mix: get_logs\n.* to 100% of calls, in 6 observed sessions/);
  expect(stdout).toMatch(/DRIFT: credits per session\n.* to 18,/);
  expect(code).toBe(1);
});

test('an observed session becomes a case that runs with the API gone', async () => {
  const { project, api } = await triage();
  await project.run(['observe', '--', process.execPath, 'agents/careful.mjs'], { input: ALERT });
  expect((await project.run(['case', '--name', 'night-alert', '--input', ALERT])).code).toBe(0);
  api.stop();
  await project.run(['run', '--case', 'night-alert', ...CAREFUL, '--out', 'run']);
  await project.run(['grade', 'run']);
  expect(JSON.parse(project.read('run/results.jsonl'))).toMatchObject({ verdict: 'pass', tool_calls: 4 });
});

test('after repin and prune the suite still passes, and its spans reach a collector', async () => {
  const [{ project, api }, collector] = [await triage(), await startCollector()];
  await during(project, ['record', 'disk-full'], inTurn(tool('get_logs')));
  api.stop();
  project.write(
    'manifests/ops.json',
    project.read('manifests/ops.json').replace('Recent warnings', 'The latest warnings'),
  );
  expect((await project.run(['run', ...CAREFUL])).code).toBe(1);
  expect((await project.run(['repin'])).stdout).toContain('Repinned 2 recordings');
  await project.run(['run', ...CAREFUL]);
  expect((await project.run(['prune', '--apply'])).stdout).toContain('Removed 1 call from 1 recording');

  await project.run(['run', ...CAREFUL, '--out', 'run'], { env: collector.env });
  await project.run(['grade', 'run']);
  expect(JSON.parse(project.read('run/summary.json')).passRate).toBe(1);
  const named = (name) => collector.spans().filter((span) => span.name === name);
  const agents = named('invoke_agent').map(({ spanId }) => spanId);
  expect(agents).toHaveLength(3);
  expect(
    named('execute_tool get_db_status')
      .map(({ parentSpanId }) => parentSpanId)
      .sort(),
  ).toEqual(agents.sort());
});
