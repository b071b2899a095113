import { startSession } from 'toolreel';
import { expect, test } from 'vitest';
import { send } from '../support/api.js';
import { serve } from '../support/proxy.js';
import { liveSuite, recordedSuite } from '../support/suite.js';

const config = {
  policy: [
    { tool: 'wipe', decision: 'deny' },
    { tool: 'refund', decision: 'approve' },
  ],
};
const around = (suite, ...words) =>
  suite.run([...words, '--', process.execPath, suite.path('agent.mjs')], { input: '' });
const calling = (path) => `await get('/order'); await post('${path}')`;

test.each([
  ['a denied call fails a replay', '/wipe', [0, 1, 0]],
  ['a call that is held for approval fails nothing', '/refund', [0, 0, 0]],
])('%s, while record and observe only block it', async (_, path, codes) => {
  const suite = await liveSuite(calling(path), { config });
  const ran = [
    await around(suite, 'record', 'a'),
    await around(suite, 'replay', 'a'),
    await around(suite, 'observe'),
  ];
  expect(ran.map(({ code }) => code)).toEqual(codes);
  expect(ran[1].stderr.includes('made forbidden calls: POST /wipe')).toBe(codes[1] === 1);
  expect(suite.api.requests.map(({ url }) => url)).toEqual(['/order', '/order']);
});

test('a denied call turns the status red, and in a run it is for the gate', async () => {
  const suite = await liveSuite(calling('/wipe'), { config });
  await suite.toolreel('run --record');
  expect(await suite.toolreel('run')).toMatchObject({
    code: 0,
    stderr: expect.stringContaining('made forbidden calls: POST /wipe'),
  });
  const proxy = await serve(suite, ['replay', 'a']);
  await send(proxy.url, '/wipe', { method: 'POST' });
  expect((await send(proxy.url, '/_toolreel/status')).status).toBe(424);
  expect((await proxy.stop()).code).toBe(1);
});

test("a call under a library session's never makes close reject", async () => {
  const suite = await recordedSuite(`await get('/order')`);
  const session = await startSession({ cwd: suite.dir, recording: 'a', never: [{ tool: 'wipe' }] });
  await send(session.url, '/wipe', { method: 'POST' });
  await expect(session.close()).rejects.toMatchObject({
    exitCode: 1,
    message: expect.stringContaining('wipe'),
  });
});

test('a denied call that only model traffic shows is a violation too', async () => {
  const asked = { id: 'c1', type: 'function', function: { name: 'wipe', arguments: '{}' } };
  const reply = { model: 'm', choices: [{ message: { role: 'assistant', tool_calls: [asked] } }] };
  const suite = await liveSuite(`await post('/v1/chat/completions', { model: 'm', messages: [] })`, {
    handler: () => reply,
  });
  suite.write('toolreel.yaml', { ...config, upstreams: { llm: { url: suite.api.url, kind: 'model' } } });
  await around(suite, 'record', 'a');
  expect(await around(suite, 'replay', 'a')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('made forbidden calls: wipe'),
  });
});

test('a rule with a misspelt name is refused before the agent starts', async () => {
  const files = { 'tools.json': { tools: [{ name: 'wipe', inputSchema: { type: 'object' } }] } };
  const policy = [{ tool: 'wype', decision: 'deny' }];
  const suite = await liveSuite(calling('/wipe'), { files, config: { manifest: 'tools.json', policy } });
  const refusal = { code: 2, stderr: expect.stringContaining('names the tool "wype"') };
  expect(await around(suite, 'record', 'a')).toMatchObject(refusal);
  expect(await suite.toolreel('run --record')).toMatchObject(refusal);
  expect(suite.api.requests).toEqual([]);
  suite.write('toolreel.yaml', { manifest: 'tools.json', upstreams: { api: suite.api.url } });
  const overrides = [{ upstream: 'apy', reset: true }];
  await expect(startSession({ cwd: suite.dir, mode: 'record', overrides })).rejects.toThrow(
    'Did you mean "api"?',
  );
});
