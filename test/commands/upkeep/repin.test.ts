import { expect, test } from 'vitest';
import { startApi } from '../../support/api.js';
import { makeProject } from '../../support/project.js';
import { during, inTurn, recorded, statuses } from '../../support/proxy.js';

const tool = (name, type = 'integer', description = 'Does it.') => ({
  name,
  description,
  inputSchema: { properties: { id: { type } } },
});
const MANIFEST = [tool('get_order'), tool('refund')];
const [get, refund] = [
  ['/get_order', { json: { id: 7 } }],
  ['/refund', { json: { id: 7 } }],
];
const everyFile = (project) => project.files('recordings').map(project.read);

function shop(config = { manifest: 'tools.json' }) {
  let status = 'lost';
  const handler = ({ url }) => {
    if (url === '/refund') status = 'refunded';
    return { status };
  };
  return recorded(handler, inTurn(get, refund, get), { 'tools.json': MANIFEST, 'toolreel.yaml': config });
}

test('new wording is shown, costs no call, and loses nothing', async () => {
  const { project, api, replay } = await shop();
  project.write('tools.json', [tool('get_order', 'integer', 'Shows it.'), tool('refund'), tool('cancel')]);
  expect(await project.run(['drift', '--only', 'manifest'])).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('cancel: tool added'),
  });
  expect(await project.run(['repin'])).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('from "Does it." to "Shows it."'),
  });
  expect(await replay(inTurn(get, refund, get))).toMatchObject({ code: 0 });
  expect(api.requests).toHaveLength(3);
  expect((await project.run(['repin'])).stdout).toBe('No pin has to move.\n');
});

test.each([
  [
    'whose schema changed',
    [tool('get_order'), tool('refund', 'string')],
    /schemas refuse:\n +refund \{"id":7\}: .*id/,
  ],
  ['that was removed', [tool('get_order')], /refund: tool removed/],
])(
  'a write %s goes only with --yes, and the answer after it is never served before it',
  async (_, manifest, shown) => {
    const { project, replay } = await shop();
    project.write('tools.json', manifest);
    const before = everyFile(project);
    const asked = await project.run(['repin']);
    expect(asked).toMatchObject({
      code: 1,
      stdout: expect.stringMatching(shown),
      stderr: expect.stringContaining('costs 2 recorded answers'),
    });
    expect((await project.run(['repin', '--dry-run', '--yes'])).code).toBe(0);
    expect(everyFile(project)).toEqual(before);

    expect((await project.run(['repin', '--yes'])).code).toBe(0);
    const replayed = await replay(inTurn(get, get, refund));
    expect(statuses(replayed)).toEqual([200, 200, 424]);
    expect(replayed.value[1].json()).toEqual({ status: 'lost' });
  },
);

test('running again finishes a repin that was interrupted', async () => {
  const { project, record, replay } = await shop();
  await record(inTurn(['/get_order', { json: { id: 8 } }], refund));
  const [head, , lastTake] = project.files('recordings');
  const old = [head, lastTake].map((file) => [file, project.read(file)]);
  project.write('tools.json', [tool('get_order'), tool('refund', 'string')]);
  await project.run(['repin', '--yes']);
  const finished = everyFile(project);

  for (const [file, text] of old) project.write(file, text);
  expect(await project.run(['replay', '--', 'true'])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('toolreel repin default'),
  });
  expect((await project.run(['repin', '--yes'])).code).toBe(0);
  expect(everyFile(project)).toEqual(finished);
  expect((await replay(inTurn(get))).code).toBe(0);
});

test('an unpinned recording gets a pin', async () => {
  const { project, replay } = await shop({});
  expect(await project.run(['repin'])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('--manifest FILE'),
  });
  expect((await project.run(['repin', '--manifest', 'tools.json'])).stdout).toContain(
    'gets the pin tools.json',
  );
  expect((await replay(inTurn(get, refund, get))).code).toBe(0);
  project.write('tools.json', [tool('get_order')]);
  expect((await project.run(['replay', '--', 'true'])).stderr).toContain('the manifest has changed');
});

test('a recording that loses every call can still be recorded again with no config', async () => {
  const { project, replay } = await shop();
  project.write('tools.json', [tool('get_order', 'number'), tool('refund', 'number')]);
  await project.run(['repin', '--yes']);
  expect(statuses(await replay(inTurn(get)))).toEqual([424]);
  expect((await during(project, ['record'], inTurn(get))).code).toBe(0);
  expect(statuses(await replay(inTurn(get)))).toEqual([200]);
});

test('a live model may be sent the new wording afterwards', async () => {
  const [api, model] = [await startApi(() => ({})), await startApi(() => ({}))];
  const upstreams = { shop: api.url, llm: { kind: 'model', url: model.url } };
  const project = makeProject({
    'tools.json': MANIFEST,
    'toolreel.yaml': { manifest: 'tools.json', upstreams },
  });
  const agent = async (proxy) => {
    const body = JSON.stringify({ tools: JSON.parse(project.read('tools.json')) });
    await fetch(`${proxy.urls.llm}/v1/messages`, { method: 'POST', body });
    await proxy.send(...get);
  };
  await during(project, ['record'], agent);
  project.write('tools.json', [tool('get_order', 'integer', 'Shows it.'), tool('refund')]);
  expect(await project.run(['repin'])).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('1 turn of the live model'),
  });
  expect((await during(project, ['replay'], agent)).code).toBe(0);
});
