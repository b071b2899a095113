import { describe, expect, test } from 'vitest';
import { withModelTraffic } from '../../../../src/traffic/calls/model/enrich.js';

const base = { seq: 1, outcome: 'live', status: 200, startedAt: '2026-11-01T00:00:00Z' };
const turn = (url, body, result) => ({
  ...base,
  upstream: 'llm',
  kind: 'model',
  request: { url, body },
  result,
});
const sse = (...events) => events.map((event) => `data: ${JSON.stringify(event)}\r\n\r\n`).join('');
const enriched = (...entries) => withModelTraffic(entries, { upstreams: [] });
const toolCalls = (...entries) => enriched(...entries).filter(({ kind }) => kind === 'tool');

const chatCall = (id, name, args) => ({ id, function: { name, arguments: JSON.stringify(args) } });
const chatResult = (id, content) => ({ role: 'tool', tool_call_id: id, content });
const chat = (messages, calls = []) =>
  turn('/v1/chat/completions', { messages }, { choices: [{ message: { tool_calls: calls } }] });

const chatUsage = { prompt_tokens: 100, completion_tokens: 20, prompt_tokens_details: { cached_tokens: 60 } };
const chatPiece = (piece) => ({ choices: [{ index: 0, delta: { tool_calls: [{ index: 0, ...piece }] } }] });
const item = { type: 'function_call', call_id: 'c', name: 'get_order', arguments: '{"id":7}' };
const response = {
  model: 'gpt-4.1-mini',
  output: [item],
  usage: { input_tokens: 100, output_tokens: 20, input_tokens_details: { cached_tokens: 60 } },
};
const claudeUsage = { input_tokens: 30, cache_read_input_tokens: 60, cache_creation_input_tokens: 10 };
const toolUse = { type: 'tool_use', id: 'c', name: 'get_order' };
const functionCall = { functionCall: { name: 'get_order', args: { id: 7 } } };
const candidates = [{ content: { parts: [functionCall] } }];
const usageMetadata = {
  promptTokenCount: 100,
  cachedContentTokenCount: 60,
  toolUsePromptTokenCount: 7,
  candidatesTokenCount: 15,
  thoughtsTokenCount: 5,
};

describe.each([
  {
    url: '/v1/chat/completions',
    whole: {
      model: 'gpt-4.1-mini',
      usage: chatUsage,
      choices: [{ message: { tool_calls: [chatCall('c', 'get_order', { id: 7 })] } }],
    },
    events: [
      chatPiece({ id: 'c', function: { name: 'get_order', arguments: '{"id"' } }),
      chatPiece({ function: { arguments: ':7}' } }),
      { model: 'gpt-4.1-mini', choices: [], usage: chatUsage },
    ],
    next: { messages: [chatResult('c', '{"lost":true}')] },
    usage: { provider: 'openai', model: 'gpt-4.1-mini', inputTokens: 100, usd: 0.000054 },
  },
  {
    url: '/v1/responses',
    whole: response,
    events: [
      { type: 'response.output_item.done', item },
      { type: 'response.completed', response },
    ],
    next: { input: [{ type: 'function_call_output', call_id: 'c', output: '{"lost":true}' }] },
    usage: { provider: 'openai', model: 'gpt-4.1-mini', inputTokens: 100, usd: 0.000054 },
  },
  {
    url: '/v1/messages?beta=true',
    whole: {
      model: 'claude-sonnet-4-5',
      usage: { ...claudeUsage, output_tokens: 20 },
      content: [{ ...toolUse, input: { id: 7 } }],
    },
    events: [
      {
        type: 'message_start',
        message: { model: 'claude-sonnet-4-5', usage: { ...claudeUsage, output_tokens: 1 } },
      },
      { type: 'content_block_start', index: 0, content_block: { ...toolUse, input: {} } },
      { type: 'content_block_delta', index: 0, delta: { partial_json: '{"id"' } },
      { type: 'content_block_delta', index: 0, delta: { partial_json: ':7}' } },
      { type: 'message_delta', usage: { input_tokens: null, output_tokens: 20 } },
    ],
    next: {
      messages: [
        {
          content: [
            { type: 'tool_result', tool_use_id: 'c', content: [{ type: 'text', text: '{"lost":true}' }] },
          ],
        },
      ],
    },
    usage: { provider: 'anthropic', model: 'claude-sonnet-4-5', inputTokens: 100, usd: 0.0004455 },
  },
  {
    url: '/v1beta/models/gemini-2.5-flash:streamGenerateContent?alt=sse',
    whole: { candidates, usageMetadata },
    events: [{ candidates, usageMetadata: { trafficType: 'ON_DEMAND' } }, { usageMetadata }],
    next: {
      contents: [
        { parts: [functionCall] },
        { parts: [{ functionResponse: { name: 'get_order', response: { lost: true } } }] },
      ],
    },
    usage: { provider: 'google', model: 'gemini-2.5-flash', inputTokens: 107, usd: 0.0000659 },
  },
])('$url', ({ url, whole, events, next, usage }) => {
  test.each([
    ['whole', whole],
    ['streamed', sse(...events)],
  ])('a %s reply gives usage, and a tool call with its result', (_, reply) => {
    const [first, call, second] = enriched(turn(url, {}, reply), turn(url, next, {}));
    expect(first.usage).toEqual({ ...usage, outputTokens: 20 });
    expect(call).toMatchObject({ tool: 'get_order', args: { id: 7 }, result: { lost: true }, via: 'model' });
    expect([first.seq, call.seq, second.seq]).toEqual([1, 2, 3]);
  });

  test('a stream that was cut has unknown usage, not zero', () => {
    const [{ usage: cut }] = enriched(turn(url, {}, sse(...events.slice(0, -1))));
    expect(cut).toMatchObject({ inputTokens: null, outputTokens: null, usd: null });
  });
});

test('a model with no known price has tokens and no USD', () => {
  const [{ usage }] = enriched(turn('/v1/chat/completions', { model: 'in-house' }, { usage: chatUsage }));
  expect(usage).toEqual({
    provider: null,
    model: 'in-house',
    inputTokens: 100,
    outputTokens: 20,
    usd: null,
    whyUnknown: expect.stringContaining('modelPrices'),
  });
});

test('a call id that recurs in the history gets the newest result', () => {
  const ask = [chatCall('call_0', 'poll', {})];
  const [one, two] = [chatResult('call_0', 'busy'), chatResult('call_0', 'done')];
  const calls = toolCalls(chat([], ask), chat([one], ask), chat([one, two]), chat([one, two]));
  expect(calls.map(({ result }) => result)).toEqual(['busy', 'done']);
});

test('a call whose result never came back is logged as failed', () => {
  const [call] = toolCalls(chat([], [chatCall('c', 'refund', {})]));
  expect(call).toMatchObject({ tool: 'refund', outcome: 'failed', status: null });
});

test('a tool that the provider ran has its result from the same reply', () => {
  const output = [{ type: 'mcp_call', name: 'refund', arguments: '{"id":7}', output: 'ok' }];
  expect(toolCalls(turn('/v1/responses', {}, { output }))).toMatchObject([{ tool: 'refund', result: 'ok' }]);
});

test('a reply that the client fetched twice gives its call once', () => {
  const ask = chat([], [chatCall('c', 'refund', { id: 7 })]);
  expect(toolCalls(ask, ask, chat([chatResult('c', 'ok')]))).toMatchObject([{ result: 'ok' }]);
});
