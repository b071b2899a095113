import { join } from 'node:path';
import Anthropic from '@anthropic-ai/sdk';
import OpenAI from 'openai';
import { expect, test } from 'vitest';
import { bodyValue } from '../../src/traffic/calls/body.js';
import { withModelTraffic } from '../../src/traffic/calls/model/enrich.js';
import { startApi } from '../support/api.js';
import { CORPUS } from '../support/corpus.js';
import { makeProject } from '../support/project.js';
import { during, trajectory } from '../support/proxy.js';
import { cassetteCalls, filesIn } from './cassettes.js';

const cassette = (name) => join(CORPUS, 'vcr-models', name);

async function replayedByOpenAi(name, act) {
  const project = makeProject();
  await project.run(['import', cassette(name)]);
  const [{ body }] = cassetteCalls(cassette(name));
  const { value, code, stderr } = await during(project, ['replay'], ({ url }) =>
    act(new OpenAI({ baseURL: `${url}/v1`, apiKey: 'test' }), JSON.parse(body)),
  );
  expect(code, stderr).toBe(0);
  return { value, entries: await trajectory(project) };
}

test('the openai client streams tool calls from an imported cassette', async () => {
  const { value, entries } = await replayedByOpenAi(
    'openai/test_chat_completion_multiple_tools_streaming_with_content.yaml',
    (client, request) => client.chat.completions.stream(request).finalChatCompletion(),
  );
  const asked = value.choices[0].message.tool_calls.map((call) => ({
    tool: call.function.name,
    args: JSON.parse(call.function.arguments),
  }));
  expect(asked).toHaveLength(2);
  const usage = {
    inputTokens: value.usage.prompt_tokens,
    outputTokens: value.usage.completion_tokens,
    usd: expect.any(Number),
  };
  expect(entries).toMatchObject([{ outcome: 'replayed', usage }, ...asked]);
});

test('the openai client streams the Responses API from an imported cassette', async () => {
  const { value, entries } = await replayedByOpenAi(
    'openai/test_responses_create_streaming_content_mode0_.yaml',
    (client, request) => client.responses.stream(request).finalResponse(),
  );
  expect(entries).toMatchObject([{ usage: { model: value.model, outputTokens: value.usage.output_tokens } }]);
});

/** The corpus has Claude's events only in Bedrock's frames. Here they are sent as Anthropic's own API sends them. */
function asServerSentEvents(frames) {
  const events = [...frames.toString('latin1').matchAll(/"bytes":"([^"]*)"/g)].map(([, data]) =>
    Buffer.from(data, 'base64').toString(),
  );
  return events.map((data) => `event: ${JSON.parse(data).type}\ndata: ${data}\n\n`).join('');
}

test('the Anthropic client streams the same tool calls live and replayed', async () => {
  const calls = cassetteCalls(
    cassette('bedrock/test_invoke_model_with_response_stream_with_content_tool_call_anthropic.claude_.yaml'),
  );
  const api = await startApi((_, response) =>
    response
      .writeHead(200, { 'content-type': 'text/event-stream' })
      .end(asServerSentEvents(calls[api.requests.length - 1].answer)),
  );
  const project = makeProject({
    'toolreel.yaml': { upstreams: { llm: { kind: 'model', url: api.url, replay: 'recorded' } } },
  });
  const agent = async ({ url }) => {
    const client = new Anthropic({ baseURL: url, apiKey: 'test' });
    const messages = [];
    for (const { body } of calls)
      messages.push(await client.messages.stream({ ...JSON.parse(body), model: 'claude' }).finalMessage());
    return messages;
  };
  const live = await during(project, ['record'], agent);
  api.stop();
  expect((await during(project, ['replay'], agent)).value).toEqual(live.value);

  const turns = live.value.map(({ usage }) => ({
    usage: { inputTokens: usage.input_tokens, outputTokens: usage.output_tokens, usd: expect.any(Number) },
  }));
  const uses = live.value[0].content.filter(({ type }) => type === 'tool_use');
  expect(uses).toHaveLength(2);
  const asked = uses.map(({ name, input }) => ({ tool: name, args: input, outcome: 'live', via: 'model' }));
  expect(await trajectory(project)).toMatchObject([turns[0], ...asked, turns[1]]);
});

test.each(['openai', 'bedrock', 'google-genai', 'vertexai'])(
  'every %s reply that reports tokens gets usage and a price',
  (folder) => {
    const entries = filesIn(`vcr-models/${folder}`)
      .flatMap(cassetteCalls)
      .flatMap(({ url, body, status, answer }) => {
        const reportsTokens = /"(prompt_tokens|input_tokens|promptTokenCount|bytes)"/.test(answer.toString());
        const request = { method: 'POST', url: url.pathname, body: JSON.parse(body) };
        const entry = {
          seq: 1,
          upstream: 'llm',
          kind: 'model',
          outcome: 'live',
          status,
          request,
          result: bodyValue(answer, []),
        };
        return reportsTokens
          ? withModelTraffic([entry], { upstreams: [{ name: 'llm', url: url.origin }] }).slice(0, 1)
          : [];
      });
    expect(entries.length).toBeGreaterThan(10);
    for (const { usage } of entries) {
      expect(usage.inputTokens).toBeGreaterThan(0);
      // The price list has no Claude 2 on Bedrock.
      expect(usage.usd).toEqual(usage.model === 'claude-2.0' ? null : expect.any(Number));
    }
  },
);
