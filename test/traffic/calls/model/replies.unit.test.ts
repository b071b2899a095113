import { describe, expect, test } from 'vitest';
import { withModelTraffic } from '../../../../src/traffic/calls/model/enrich.js';
import { isPassingError } from '../../../../src/traffic/calls/model/reply-error.js';
import { modelTurnOf } from '../../../../src/traffic/calls/model/turn.js';
import { EXCHANGES, frames, jsonLines, logged, sse } from '../../../support/model-replies.js';

const turn = (url, body, reply) => ({
  seq: 1,
  upstream: 'llm',
  kind: 'model',
  outcome: 'live',
  status: 200,
  startedAt: '2026-11-01T00:00:00Z',
  request: { method: body ? 'POST' : 'GET', url, headers: {}, body },
  result: logged(reply),
});
const read = (...entries) => withModelTraffic(entries, { upstreams: [] });
const calls = (...entries) => read(...entries).filter(({ kind }) => kind === 'tool');
const GEMINI = '/v1beta/models/gemini-2.5-flash:generateContent';

describe.each(EXCHANGES)('$url', ({ url, whole, streamed, next, reasoning = 'Hm.' }) => {
  test.each([
    ['whole', url, whole],
    ['streamed', url, streamed],
    ["on a gateway's own path", '/ask', whole],
  ])('a reply gives its call, words and tokens: %s', (_, path, reply) => {
    const [first, call] = read(turn(path, {}, reply), turn(path, next, whole));
    expect(first.usage).toMatchObject({ inputTokens: 100, outputTokens: 20 });
    expect([first.unread, first.error]).toEqual([undefined, undefined]);
    expect(call).toMatchObject({ tool: 'get_order', args: { id: 7 }, result: { lost: true } });
    const { api, reply: joined } = modelTurnOf(path, {}, logged(reply));
    expect(api.wordsIn(joined)).toEqual({ text: 'One moment.', reasoning });
  });

  test('a request gives its messages', () => {
    expect(modelTurnOf(url, next, null).api.messagesIn(next)).toMatchObject([
      { role: 'system', text: 'Help.' },
      { role: 'user', text: 'Where is 7?' },
      { role: 'tool', text: '', results: [{ value: { lost: true } }] },
    ]);
  });

  test('a stream that is cut anywhere can still be read', () => {
    const bytes = Buffer.from(streamed);
    for (let end = Math.ceil(bytes.length / 2); end < bytes.length; end += 37)
      expect(modelTurnOf(url, {}, logged(bytes.subarray(0, end))).unread).toBeUndefined();
  });
});

describe('a reply in the background', () => {
  const { whole } = EXCHANGES[1];
  const state = (status, rest = { output: [] }) => ({ id: 'r1', object: 'response', status, ...rest });
  const started = turn('/v1/responses', { background: true }, state('queued'));
  const poll = (reply) => turn('/v1/responses/r1', undefined, reply);

  test('counts once, for the request that started it', () => {
    const done = poll(state('completed', whole));
    const entries = read(started, poll(state('in_progress')), done, done);
    expect(entries.filter(({ kind }) => kind !== 'protocol')).toMatchObject([
      { kind: 'model', usage: { inputTokens: 100 } },
      { tool: 'get_order' },
    ]);
    expect(entries.some(({ unread }) => unread)).toBe(false);
  });

  test('is unread when its end was never fetched', () => {
    expect(read(started, poll(state('in_progress')))[0].unread).toContain('never fetched');
  });

  test('gives its error to the request that started it', () => {
    const failed = state('failed', { error: { code: 'server_error', message: 'Oops' } });
    expect(read(started, poll(failed))[0]).toMatchObject({ isError: true, error: 'server_error: Oops' });
  });

  test('is read for Gemini too', () => {
    const start = turn('/v1beta/interactions', { background: true }, { id: 'i1', status: 'in_progress' });
    const done = turn('/v1beta/interactions/i1', undefined, EXCHANGES[4].whole);
    expect(calls(start, done)).toMatchObject([{ tool: 'get_order' }]);
  });
});

const responded = (input, ...output) => turn('/v1/responses', { input }, { output });
const generated = (parts, rest = {}) => turn(GEMINI, {}, { candidates: [{ content: { parts }, ...rest }] });
const groqSearch = { index: 0, type: 'search', arguments: '{"query":"q"}' };

test.each([
  [
    { tool: 'shell', args: { commands: ['ls'] }, result: [{ stdout: 'a' }], outcome: 'live' },
    responded(
      [],
      { type: 'shell_call', call_id: 's', action: { commands: ['ls'] } },
      { type: 'shell_call_output', call_id: 's', output: [{ stdout: 'a' }] },
    ),
  ],
  [
    { tool: 'tool_search', args: { paths: ['crm'] }, result: [{ name: 'f' }], outcome: 'live' },
    responded(
      [],
      {
        type: 'tool_search_call',
        id: 't',
        call_id: null,
        execution: 'server',
        arguments: { paths: ['crm'] },
      },
      { type: 'tool_search_output', call_id: null, execution: 'server', tools: [{ name: 'f' }] },
    ),
  ],
  [
    { tool: 'computer', args: { actions: [{ type: 'screenshot' }] } },
    responded([], { type: 'computer_call', call_id: 'c', actions: [{ type: 'screenshot' }] }),
  ],
  [
    { tool: 'file_search', args: { queries: ['q'] }, outcome: 'live' },
    responded([], { type: 'file_search_call', id: 'f', queries: ['q'], results: null, status: 'completed' }),
  ],
  [
    { tool: 'google_search', args: { queries: ['q'] }, outcome: 'live' },
    generated([], { groundingMetadata: { webSearchQueries: ['q'] } }),
  ],
  [
    { tool: 'google_search', args: { queries: ['q'] }, result: { found: 1 } },
    generated(
      [
        { toolCall: { id: 'a', toolType: 'GOOGLE_SEARCH_WEB', args: { queries: ['q'] } } },
        { toolResponse: { id: 'a', response: { found: 1 } } },
      ],
      { groundingMetadata: { webSearchQueries: ['q'] } },
    ),
  ],
  [
    { tool: 'code_execution', args: { code: '1/0' }, result: 'ZeroDivisionError', isError: true },
    generated([
      { executableCode: { language: 'PYTHON', code: '1/0' } },
      { codeExecutionResult: { outcome: 'OUTCOME_FAILED', output: 'ZeroDivisionError' } },
    ]),
  ],
  [
    { tool: 'search', args: { query: 'q' }, result: 'found' },
    turn(
      '/openai/v1/chat/completions',
      {},
      sse(
        ...[groqSearch, { ...groqSearch, output: 'found' }].map((one) => ({
          choices: [{ delta: { executed_tools: [one] } }],
        })),
      ),
    ),
  ],
  [
    { tool: 'wipe', args: {} },
    turn(
      '/v1/chat/completions',
      {},
      { choices: [{ message: {} }, { message: { function_call: { name: 'wipe' } } }] },
    ),
  ],
  [{ tool: 'get_order' }, turn('/model/amazon.nova-pro-v1:0/invoke', {}, EXCHANGES[5].whole)],
  [{ tool: 'get_order' }, { ...turn('/v1/messages', {}, EXCHANGES[2].streamed), outcome: 'failed' }],
])('a reply shows its call of $tool: %#', (call, entry) => {
  const [only, ...others] = calls(entry);
  // A call may have been renamed, and then keeps the model's name among its aliases.
  expect([{ ...only, ...only.aliases?.find(({ tool }) => tool === call.tool) }, ...others]).toMatchObject([
    call,
  ]);
});

test('a hosted MCP call that waited for approval counts once, approved or not', () => {
  const request = { type: 'mcp_approval_request', id: 'a', name: 'refund', arguments: '{"id":7}' };
  const answer = (approve) => [{ type: 'mcp_approval_response', approval_request_id: 'a', approve }];
  const made = { ...request, type: 'mcp_call', id: 'm', approval_request_id: 'a', output: 'done' };
  expect(calls(responded([], request), responded(answer(true), made))).toMatchObject([
    { tool: 'refund', args: { id: 7 }, result: 'done' },
  ]);
  expect(calls(responded([], request), responded(answer(false)))).toMatchObject([
    { tool: 'refund', isError: true },
  ]);
});

test('Gemini results that come out of order are paired by id', () => {
  const asked = [1, 2].map((id) => ({ functionCall: { id: `c${id}`, name: 'get', args: { id } } }));
  const answers = [2, 1].map((id) => ({ functionResponse: { id: `c${id}`, name: 'get', response: { id } } }));
  const next = turn(GEMINI, { contents: [{ parts: asked }, { parts: answers }] }, { candidates: [] });
  expect(calls(generated(asked), next).map(({ args, result }) => [args.id, result.id])).toEqual([
    [1, 1],
    [2, 2],
  ]);
});

const damaged = Buffer.from(EXCHANGES[5].streamed);
damaged[damaged.length - 40] ^= 1;

test.each([
  ['an unknown path and shape', '/generate', { plan: ['wipe'] }],
  ['an unknown shape on a known path', '/v1/chat/completions', { plan: ['wipe'] }],
  ['unknown events', '/v1/messages', sse({ kind: 'call', tool: 'wipe' })],
  ['a page', '/v1/responses', '<html>Sign in</html>'],
  ['a broken event', '/v1/chat/completions', `data: {"choices":[{"del\n\n${sse({ choices: [] })}`],
  ['a frame with a wrong checksum', '/model/m/converse-stream', damaged],
  ['plain text beside an offer of tools', '/model/m/invoke', { generation: 'ok', steps: ['wipe'] }],
])('%s is unread', (_, url, reply) => {
  expect(read(turn(url, { tools: [] }, reply))[0].unread).toEqual(expect.any(String));
});

test.each([
  ['/v1/embeddings', { data: [{ embedding: [0] }], usage: { prompt_tokens: 3 } }],
  ['/v1/audio/speech', Buffer.from([255, 251, 0])],
  ['/oauth', { access_token: 'REDACTED' }],
  ['/v1/moderations', { results: [] }],
  ['/model/meta.llama3-8b-instruct-v1:0/invoke', { generation: 'ok' }],
  [GEMINI, { promptFeedback: { blockReason: 'SAFETY' } }],
])('a reply from %s that can hold no call is not unread', (url, reply) => {
  expect(read(turn(url, {}, reply))[0].unread).toBeUndefined();
});

test.each([
  [
    'overloaded_error: Busy',
    true,
    '/v1/messages',
    sse({ type: 'message_start' }, { type: 'error', error: { type: 'overloaded_error', message: 'Busy' } }),
  ],
  [
    '502: Provider is down',
    true,
    '/v1/chat/completions',
    { error: { code: 502, message: 'Provider is down' } },
  ],
  [
    'rate_limit_exceeded: Wait',
    true,
    '/v1/responses',
    sse({ type: 'error', code: 'rate_limit_exceeded', message: 'Wait' }),
  ],
  [
    'throttlingException: Wait',
    true,
    '/model/m/converse-stream',
    frames({ throttlingException: { message: 'Wait' } }),
  ],
  [
    'the runner stopped',
    true,
    '/api/chat',
    jsonLines({ done: false, message: {} }, { error: 'the runner stopped' }),
  ],
  [
    'context_length_exceeded',
    false,
    '/v1/responses',
    sse({ type: 'response.failed', response: { error: { code: 'context_length_exceeded' } } }),
  ],
])('"%s" inside a 200 is an error, worth another try: %s', (error, isPassing, url, reply) => {
  const [entry] = read(turn(url, {}, reply));
  expect([entry.isError, entry.error, entry.unread]).toEqual([true, error, undefined]);
  expect(isPassingError(error)).toBe(isPassing);
});
