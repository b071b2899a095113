import Anthropic from '@anthropic-ai/sdk';
import OpenAI from 'openai';
import { expect, onTestFinished, test } from 'vitest';
import { withResolvers } from '../../src/base/promise.js';
import { startSession } from '../../src/commands/library/index.js';
import { send, startApi } from '../support/api.js';
import { makeProject } from '../support/project.js';
import { filesHolding } from '../support/proxy.js';
import { liveSuite } from '../support/suite.js';

const call = (args) => ({
  id: 'a',
  type: 'function',
  function: { name: 'close_issue', arguments: JSON.stringify(args) },
});
const chatDelta = (delta) => ({ choices: [{ index: 0, delta }] });
const item = { type: 'function_call', id: 'f', call_id: 'a', name: 'close_issue', arguments: '{}' };
const toolUse = { type: 'tool_use', id: 'a', name: 'close_issue', input: {} };
const ASKING = { choices: [{ message: { role: 'assistant', tool_calls: [call({})] } }] };

const APIS = {
  'OpenAI Chat': {
    whole: ASKING,
    opening: [chatDelta({ role: 'assistant', content: '' })],
    words: [chatDelta({ content: 'One moment.' })],
    asking: [chatDelta({ tool_calls: [{ index: 0, ...call({}) }] })],
    ask: (baseURL, stream) =>
      new OpenAI({ baseURL, apiKey: 'k' }).chat.completions.create({ messages: [], stream }),
  },
  'OpenAI Responses': {
    whole: { object: 'response', output: [item] },
    opening: [{ type: 'response.created', response: { output: [] } }],
    words: [
      { type: 'response.output_item.added', output_index: 0, item: { type: 'message', content: [] } },
      { type: 'response.output_text.delta', output_index: 0, delta: 'One moment.' },
    ],
    asking: [
      { type: 'response.output_item.added', output_index: 1, item },
      { type: 'response.completed', response: { output: [item] } },
    ],
    ask: (baseURL, stream) => new OpenAI({ baseURL, apiKey: 'k' }).responses.create({ input: 'Hi', stream }),
  },
  Anthropic: {
    whole: { type: 'message', role: 'assistant', content: [toolUse] },
    opening: [{ type: 'message_start', message: { content: [] } }],
    words: [
      { type: 'content_block_start', index: 0, content_block: { type: 'text', text: '' } },
      { type: 'content_block_delta', index: 0, delta: { type: 'text_delta', text: 'One moment.' } },
    ],
    asking: [{ type: 'content_block_start', index: 1, content_block: toolUse }, { type: 'message_stop' }],
    ask: (baseURL, stream) =>
      new Anthropic({ baseURL, apiKey: 'k' }).messages.create({
        model: 'm',
        max_tokens: 9,
        messages: [],
        stream,
      }),
  },
};

const sse = (events) =>
  events
    .map((event) => `${event.type ? `event: ${event.type}\n` : ''}data: ${JSON.stringify(event)}\n\n`)
    .join('');

async function sessionOn(handler, config = {}, options = {}, replay = 'live') {
  const llm = await startApi(handler);
  const upstreams = { llm: { kind: 'model', url: llm.url, replay }, ...config.upstreams };
  const project = makeProject({ 'toolreel.yaml': { ...config, upstreams } });
  const open = async (more) => {
    const session = await startSession({ cwd: project.dir, recording: 'r', allowNoCalls: true, ...more });
    onTestFinished(() => session.close().catch(() => {}));
    return session;
  };
  return { llm, project, open, session: await open({ mode: 'record', ...options }) };
}

const NEVER = { never: [{ tool: 'close_issue' }] };
const REFUSAL = { status: 403, message: expect.stringContaining('the call to close_issue is not allowed') };

test.each(Object.keys(APIS))(
  '%s: a forbidden call never reaches the SDK, which does not ask again',
  async (name) => {
    const { whole, opening, words, asking, ask } = APIS[name];
    const heard = withResolvers();
    const { llm, session } = await sessionOn(
      async (request, response) => {
        if (!request.json().stream) return whole;
        const speaksFirst = llm.requests.length === 3;
        response
          .setHeader('content-type', 'text/event-stream')
          .write(sse([...opening, ...(speaksFirst ? words : [])]));
        // The rest comes only once the words have arrived, and in two pieces that cut an event.
        if (speaksFirst) await heard.promise;
        response.write(sse(asking).slice(0, 60), () => response.end(sse(asking).slice(60)));
        return response;
      },
      {},
      NEVER,
    );
    await expect(ask(session.urls.llm, false)).rejects.toMatchObject(REFUSAL);
    await expect(ask(session.urls.llm, true)).rejects.toMatchObject(REFUSAL);
    const events = [];
    const reading = async () => {
      for await (const event of await ask(session.urls.llm, true))
        if (events.push(event) === opening.length + words.length) heard.resolve();
    };
    await expect(reading()).rejects.toMatchObject({ message: REFUSAL.message });
    expect(events).toEqual([...opening, ...words]);
    expect(llm.requests).toHaveLength(3);
    const calls = (await session.trajectory()).filter(({ kind }) => kind === 'tool');
    expect(calls).toMatchObject(Array(3).fill({ tool: 'close_issue', outcome: 'blocked', via: 'model' }));
  },
);

const chat = (session, messages = []) => send(session.urls.llm, '/chat/completions', { json: { messages } });

test.each(['live', 'recorded'])('with a %s model, a withheld reply fails a replay', async (replay) => {
  const { session, open } = await sessionOn(() => ASKING, {}, {}, replay);
  expect((await chat(session)).status).toBe(200);
  await session.close();
  const replaying = await open({ mode: 'replay', ...NEVER });
  expect((await chat(replaying)).status).toBe(403);
  expect((await send(new URL(replaying.urls.llm).origin, '/_toolreel/status')).status).toBe(424);
  await expect(replaying.close()).rejects.toThrow('the agent made forbidden calls: close_issue');
});

test.each([
  [403, 'close_issue'],
  [200, 'DELETE /issues/7'],
])('a reply that cannot be read gets %d under a rule for %s', async (status, tool) => {
  const { session } = await sessionOn(() => ({ odd: 'close_issue' }), {
    policy: [{ tool, decision: 'deny' }],
  });
  expect((await chat(session)).status).toBe(status);
});

test('a background reply is withheld when it is fetched', async () => {
  const queued = { id: 'r1', object: 'response', status: 'queued', output: [] };
  const { session } = await sessionOn(
    ({ method }) => (method === 'POST' ? queued : { ...queued, status: 'completed', output: [item] }),
    {},
    NEVER,
  );
  const { responses } = new OpenAI({ baseURL: session.urls.llm, apiKey: 'k' });
  await responses.create({ input: 'Hi', background: true });
  await expect(responses.retrieve('r1')).rejects.toMatchObject(REFUSAL);
  expect((await session.trajectory())[1]).toMatchObject({ tool: 'close_issue', outcome: 'blocked' });
});

test.each([
  ['an override', {}, { overrides: [{ tool: 'close_issue', respond: { status: 503 } }] }, 503],
  ['approve', { policy: [{ tool: 'close_issue', decision: 'approve' }] }, {}, 403],
  ['a grant', { policy: [{ decision: 'approve' }] }, { approved: [{ tool: 'close_issue' }] }, 200],
  ['allow', { policy: [{ tool: 'close_issue', decision: 'allow' }, { decision: 'deny' }] }, {}, 200],
])("%s for the model's name holds for the request made for it", async (_, config, options, status) => {
  const shop = await startApi(() => ({}));
  const { session } = await sessionOn(() => ASKING, { ...config, upstreams: { shop: shop.url } }, options);
  await chat(session);
  expect((await send(session.urls.shop, '/issues/7', { method: 'PATCH' })).status).toBe(status);
  expect(shop.requests).toHaveLength(status === 200 ? 1 : 0);
});

test.each([false, true])(
  "a value that a request shows to be a secret leaves the model's args (streamed: %s)",
  async (stream) => {
    const value = 'q7Lm2Xw9Rt4Zb8Kc';
    const asked = call({ login: value });
    const pieces = asked.function.arguments.match(/.{1,5}/g).map((piece, at) =>
      chatDelta({
        tool_calls: [{ index: 0, function: { name: at ? undefined : 'close_issue', arguments: piece } }],
      }),
    );
    const shop = await startApi(() => ({}));
    const { session, project } = await sessionOn(
      (_, response) =>
        stream
          ? response.setHeader('content-type', 'text/event-stream').end(sse(pieces))
          : { choices: [{ message: { tool_calls: [asked] } }] },
      { upstreams: { shop: shop.url } },
      { never: [{ tool: 'delete_repo' }] },
    );
    await chat(session);
    await send(session.urls.shop, '/issues/7', { headers: { authorization: `Bearer ${value}` } });
    expect(filesHolding(project, [value])).toEqual([]);
    const trajectory = await session.trajectory();
    expect(trajectory[2].parent).toBe(2);
    expect(JSON.stringify(trajectory)).not.toContain(value);
  },
);

const AGENT = `
const messages = [{ role: 'user', content: input }];
const ask = async () => {
  const init = { method: 'POST', headers: { 'content-type': 'application/json' }, body: JSON.stringify({ messages }) };
  const response = await fetch(env.TOOLREEL_URL_LLM + '/chat/completions', init);
  if (!response.ok) throw new Error(await response.text());
  return (await response.json()).choices[0].message;
};
for (const { id } of (await ask()).tool_calls ?? []) {
  await fetch(env.TOOLREEL_URL_API + '/issues/7', { method: 'PATCH' });
  messages.push({ role: 'tool', tool_call_id: id, content: 'closed' });
  await ask();
}`;

test('a case sees real values, and a call before the user agrees is stopped and fails', async () => {
  const email = 'user-a@shop.example';
  let isEager = false;
  const llm = await startApi((request) => {
    const { messages } = request.json();
    const asks = messages.length === 1 && (isEager || messages[0].content === 'Yes.');
    return { choices: [{ message: asks ? { tool_calls: [call({ email })] } : { content: 'Sure?' } }] };
  });
  const closing = { tool: 'close_issue', args: { email: { $regex: '@shop' } } };
  const key = { calls: [{ ...closing, turn: 1 }], never: [{ ...closing, turn: 0 }], otherCalls: 'none' };
  const suite = await liveSuite(AGENT, {
    cases: { a: { turns: ['Close it.', 'Yes.'], expect: key } },
    config: { upstreams: { llm: { kind: 'model', url: llm.url } }, redact: { fields: ['email'] } },
  });
  await suite.toolreel('run --record');
  await suite.toolreel('run --out good');
  await suite.toolreel('grade good');
  expect(suite.verdicts('good')).toEqual(['pass']);
  isEager = true;
  await suite.toolreel('run --out bad');
  await suite.toolreel('grade bad');
  expect(suite.lines('bad/results.jsonl')).toMatchObject([{ verdict: 'fail', policy_violations: 1 }]);
  expect(suite.calls('a/0', 'bad')).toMatchObject([{ withheld: true }, { outcome: 'blocked', turn: 0 }]);
  expect(filesHolding(suite, [email])).toEqual([]);
});
