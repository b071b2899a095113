import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { startApi } from '../../support/api.js';
import { makeProject } from '../../support/project.js';
import { during, filesHolding, inTurn, statuses } from '../../support/proxy.js';

const KEY = 'sk-live-0123456789abcdef';
const MANIFEST = [{ name: 'refund', description: 'Refunds.' }];
const refund = [
  '/refund',
  { json: { id: 7, reason: 'it never came' }, headers: { authorization: `Bearer ${KEY}` } },
];

async function observed() {
  const [api, model] = [await startApi(() => ({ ok: true })), await startApi(() => ({}))];
  const upstreams = { shop: api.url, llm: { kind: 'model', url: model.url } };
  const project = makeProject({ 'tools.json': MANIFEST, 'toolreel.yaml': { upstreams } });
  await during(project, ['observe', '--manifest', 'tools.json'], async (proxy) => {
    const messages = [{ role: 'user', content: [{ type: 'text', text: 'Order 7: where is it?' }] }];
    await fetch(`${proxy.urls.llm}/_session/chat:1/v1/messages`, {
      method: 'POST',
      body: JSON.stringify({ messages }),
    });
    await proxy.send(`/_session/chat:1${refund[0]}`, refund[1]);
  });
  return project;
}

test('an observed session becomes a pinned recording and a draft case', async () => {
  const project = await observed();
  expect(await project.run(['case', 'chat:1'])).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('2 calls, pinned'),
  });
  expect(parse(project.read('evals/cases/session-chat-1.yaml'))).toEqual({
    draft: true,
    input: 'Order 7: where is it?',
    expect: { calls: [{ tool: 'refund', args: { id: 7 } }], otherCalls: 'reads' },
    metadata: { session: 'chat:1' },
  });
  expect(statuses(await during(project, ['replay', 'session-chat-1'], inTurn(refund, refund)))).toEqual([
    200, 424,
  ]);
  expect(filesHolding(project, [KEY])).toEqual([]);
});

test('a name that a case or a recording has is refused, and nothing is written', async () => {
  const project = await observed();
  project.write('evals/cases/old/Late.yml', 'input: mine');
  expect(await project.run(['case', '--name', 'late'])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('Late.yml: already exists'),
  });
  await during(project, ['record', 'kept'], inTurn('/a'));
  const before = project.files('recordings');
  for (const name of ['kept', '../outside'])
    expect((await project.run(['case', 'chat:1', '--name', name])).code).toBe(2);
  expect([project.files('recordings'), project.files('evals')]).toEqual([
    before,
    ['evals/cases/old/Late.yml'],
  ]);
  expect(before).toHaveLength(2);
});

test('a session is never pinned to a manifest that changed after it ran', async () => {
  const project = await observed();
  project.write('tools.json', [{ name: 'refund', description: 'Refunds twice.' }]);
  expect(await project.run(['case'])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('has changed since session chat:1 ran'),
  });
  project.write('old.json', MANIFEST);
  expect((await project.run(['case', '--manifest', 'old.json'])).code).toBe(0);
});
