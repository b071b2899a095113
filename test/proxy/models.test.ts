import OpenAI from 'openai';
import { expect, test } from 'vitest';
import { send, startApi } from '../support/api.js';
import { makeProject } from '../support/project.js';
import { during, trajectory } from '../support/proxy.js';

const tool = (name, description = 'Does it') => ({ type: 'function', function: { name, description } });
const TOOLS = [tool('get_order'), tool('notify')];
const ASKED = [
  { id: 'a', type: 'function', function: { name: 'get_order', arguments: '{"id":7}' } },
  { id: 'b', type: 'function', function: { name: 'notify', arguments: '{"to":"user-a"}' } },
];

function model(request) {
  if (request.method === 'GET') return { data: [] };
  const message =
    request.json().messages.length === 1 ? { role: 'assistant', tool_calls: ASKED } : { content: 'Done' };
  return {
    model: 'gpt-4.1-mini',
    choices: [{ message }],
    usage: { prompt_tokens: 100, completion_tokens: 20 },
  };
}

/** Runs `get_order` over HTTP and `notify` in its own process. */
const agent =
  (tools) =>
  async ({ urls }) => {
    const client = new OpenAI({ baseURL: urls.llm, apiKey: 'test' });
    const messages = [{ role: 'user', content: 'Where is order 7?' }];
    const ask = async () =>
      (await client.chat.completions.create({ model: 'gpt-4.1-mini', messages, tools })).choices[0].message;
    await client.models.list();
    messages.push(await ask());
    messages.push({ role: 'tool', tool_call_id: 'a', content: (await send(urls.shop, '/orders/7')).text });
    messages.push({ role: 'tool', tool_call_id: 'b', content: 'sent' });
    return (await ask()).content;
  };

async function recordedAgent(replay) {
  const [llm, shop] = [await startApi(model), await startApi(() => ({ lost: true }))];
  const config = {
    upstreams: { shop: shop.url, llm: { kind: 'model', url: `${llm.url}/v1`, replay } },
    policy: [{ tool: 'notify', decision: 'approve' }],
  };
  const project = makeProject({ 'toolreel.yaml': config });
  const run = (tools, ...args) =>
    during(project, args, (proxy) => agent(tools)(proxy).catch((error) => error.status));
  await run(TOOLS, 'record');
  shop.stop();
  llm.requests.length = 0;
  return { project, llm, run };
}

test.each([
  ['live', 3],
  ['recorded', 0],
])('with a %s model, the trajectory has usage and each tool call once', async (replay, liveCalls) => {
  const { project, llm, run } = await recordedAgent(replay);
  expect(await run(TOOLS, 'replay')).toMatchObject({ value: 'Done', code: 0 });
  expect(llm.requests).toHaveLength(liveCalls);
  const usage = { model: 'gpt-4.1-mini', inputTokens: 100, outputTokens: 20, usd: 0.000072 };
  expect(await trajectory(project)).toMatchObject([
    { seq: 1, kind: 'protocol' },
    { seq: 2, kind: 'model', usage },
    { seq: 3, tool: 'get_order', via: 'model', args: { id: 7 }, effect: 'read', turn: 0 },
    { seq: 4, tool: 'notify', via: 'model', result: 'sent', effect: 'write', decision: 'approve' },
    { seq: 5, tool: 'GET /orders/7', outcome: 'replayed', parent: 3 },
    { seq: 6, kind: 'model', usage },
  ]);
});

test('a subset of the recorded tools is fine; a new or edited one is a changed manifest', async () => {
  const { run } = await recordedAgent('live');
  expect((await run(TOOLS.slice(1), 'replay')).code).toBe(0);
  const { code, stderr } = await run([tool('get_order', 'Does more'), tool('delete_order')], 'replay');
  expect(code).toBe(1);
  expect(stderr).toContain('get_order: description changed from "Does it" to "Does more"');
  expect(stderr).toContain('delete_order: tool added');
});

test('record adds a new tool to the pin, but takes an edited one only with --fresh', async () => {
  const { run } = await recordedAgent('live');
  const [more, edited] = [[...TOOLS, tool('refund')], [tool('get_order', 'Does more')]];
  await run(more, 'record');
  expect((await run(more, 'replay')).stderr).not.toContain('manifest has changed');
  expect(await run(edited, 'record')).toMatchObject({ value: 424, code: 1 });
  expect((await run(edited, 'record', '--fresh')).value).toBe('Done');
});

test('repin takes an edited description from the last run, and then holds the agent to that', async () => {
  const { project, run } = await recordedAgent('live');
  const edited = [tool('get_order', 'Does more'), TOOLS[1]];
  expect((await project.run(['repin'])).stderr).toContain('the agent has not run');
  expect((await run(edited, 'replay')).stderr).toContain('toolreel repin');
  const repinned = await project.run(['repin']);
  expect(repinned).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('get_order: description changed'),
  });
  expect(await run(edited, 'replay')).toMatchObject({ value: 'Done', code: 0 });
  expect((await run(TOOLS, 'replay')).code).toBe(1);
});
