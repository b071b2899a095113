import { EventStreamCodec } from '@smithy/eventstream-codec';
import { bodyValue } from '../../src/traffic/calls/body.js';

// One exchange in each API: the model thinks "Hm.", says "One moment." and calls get_order, for 100 tokens in and 20
// out. The next request has a system prompt, the user's question, and the result.

export const sse = (...events) => events.map((event) => `data: ${JSON.stringify(event)}\n\n`).join('');
export const jsonLines = (...events) => events.map((event) => `${JSON.stringify(event)}\n`).join('');

const codec = new EventStreamCodec(
  (bytes) => Buffer.from(bytes).toString(),
  (text) => Buffer.from(text),
);
export function frames(...events) {
  const text = (value) => ({ type: 'string', value });
  const encoded = events.flatMap(Object.entries).map(([type, payload]) => {
    const kind = type.endsWith('Exception') ? 'exception' : 'event';
    const headers = { ':message-type': text(kind), [`:${kind}-type`]: text(type) };
    return codec.encode({ headers, body: Buffer.from(JSON.stringify(payload)) });
  });
  return Buffer.concat(encoded);
}

/** A body as a trajectory holds it. */
export const logged = (body) =>
  typeof body === 'string' || Buffer.isBuffer(body) ? bodyValue(Buffer.from(body), []) : body;

const [args, lost] = [{ id: 7 }, { lost: true }];
const [name, pieces] = ['get_order', ['{"id"', ':7}']];
const call = { id: 'c', type: 'function', function: { name, arguments: pieces.join('') } };
const chatMessages = [
  { role: 'system', content: 'Help.' },
  { role: 'user', content: 'Where is 7?' },
  { role: 'assistant', tool_calls: [call] },
  { role: 'tool', tool_call_id: 'c', content: JSON.stringify(lost) },
];
const chatUsage = { prompt_tokens: 100, completion_tokens: 20, total_tokens: 120 };
const usage = { input_tokens: 100, output_tokens: 20 };
const delta = (fields) => ({ choices: [{ index: 0, delta: fields }] });
const output = [
  { type: 'reasoning', summary: [{ type: 'summary_text', text: 'Hm.' }] },
  { type: 'message', role: 'assistant', content: [{ type: 'output_text', text: 'One moment.' }] },
  { type: 'function_call', call_id: 'c', name, arguments: pieces.join('') },
];
const parts = [{ text: 'Hm.', thought: true }, { text: 'One ' }, { text: 'moment.' }];
const usageMetadata = { promptTokenCount: 100, candidatesTokenCount: 15, thoughtsTokenCount: 5 };
const candidate = (...some) => ({ candidates: [{ content: { role: 'model', parts: some } }], usageMetadata });
const interaction = {
  id: 'i1',
  status: 'requires_action',
  usage: { total_input_tokens: 100, total_output_tokens: 15, total_thought_tokens: 5 },
};
const step = (index, start, ...deltas) => [
  { event_type: 'step.start', index, step: start },
  ...deltas.map((one) => ({ event_type: 'step.delta', index, delta: one })),
];
const block = (index, start, ...deltas) => [
  { type: 'content_block_start', index, content_block: start },
  ...deltas.map((one) => ({ type: 'content_block_delta', index, delta: one })),
  { type: 'content_block_stop', index },
];
const converseUsage = { inputTokens: 40, cacheReadInputTokens: 60, outputTokens: 20, totalTokens: 120 };
const ollamaCall = { function: { name, arguments: args } };
const ollamaEnd = { model: 'qwen3', done: true, prompt_eval_count: 100, eval_count: 20 };
const cohereEvent = (type, message) => ({ type, index: 0, delta: { message } });
const cohereReply = {
  generation_id: 'g',
  text: 'One moment.',
  tool_calls: [{ name, parameters: args }],
  meta: { billed_units: usage },
};

export const EXCHANGES = [
  {
    url: '/v1/chat/completions',
    whole: {
      choices: [{ message: { content: 'One moment.', reasoning_content: 'Hm.', tool_calls: [call] } }],
      usage: chatUsage,
    },
    streamed: `${sse(
      delta({ reasoning: 'Hm.' }),
      ...['One ', 'moment.'].map((content) => delta({ content })),
      delta({ tool_calls: [{ index: 0, id: 'c', function: { name } }] }),
      ...pieces.map((piece) => delta({ tool_calls: [{ index: 0, function: { arguments: piece } }] })),
      { choices: [], x_groq: { usage: chatUsage } },
    )}data: [DONE]\n\n`,
    next: { messages: chatMessages },
  },
  {
    url: '/v1/responses',
    whole: { output, usage },
    streamed: sse(
      ...output.map((item, output_index) => ({ type: 'response.output_item.done', output_index, item })),
      { type: 'response.completed', response: { status: 'completed', output: [], usage } },
    ),
    next: {
      instructions: 'Help.',
      input: [
        { role: 'user', content: [{ type: 'input_text', text: 'Where is 7?' }] },
        { type: 'function_call_output', call_id: 'c', output: JSON.stringify(lost) },
      ],
    },
  },
  {
    url: '/v1/messages',
    whole: {
      content: [
        { type: 'thinking', thinking: 'Hm.' },
        { type: 'text', text: 'One moment.' },
        { type: 'tool_use', id: 'c', name, input: args },
      ],
      usage,
    },
    streamed: sse(
      { type: 'message_start', message: { content: [], usage } },
      ...block(0, { type: 'thinking', thinking: '' }, { thinking: 'Hm.' }),
      ...block(1, { type: 'text', text: '' }, { text: 'One ' }, { text: 'moment.' }),
      ...block(
        2,
        { type: 'tool_use', id: 'c', name, input: {} },
        ...pieces.map((partial_json) => ({ partial_json })),
      ),
      { type: 'message_delta', usage: { output_tokens: 20 } },
    ),
    next: {
      system: [{ type: 'text', text: 'Help.' }],
      messages: [
        chatMessages[1],
        { role: 'user', content: [{ type: 'tool_result', tool_use_id: 'c', content: JSON.stringify(lost) }] },
      ],
    },
  },
  {
    url: '/v1beta/models/gemini-2.5-flash:generateContent',
    whole: candidate(...parts, { functionCall: { name, args } }),
    streamed: sse(
      ...parts.map((part) => candidate(part)),
      candidate({ functionCall: { name, willContinue: true } }),
      candidate({ functionCall: { partialArgs: [{ jsonPath: '$.id', numberValue: 7 }] } }),
    ),
    next: {
      systemInstruction: { parts: [{ text: 'Help.' }] },
      contents: [
        { role: 'user', parts: [{ text: 'Where is 7?' }] },
        { role: 'model', parts: [{ functionCall: { name, args } }] },
        { role: 'user', parts: [{ functionResponse: { name, response: lost } }] },
      ],
    },
  },
  {
    url: '/v1beta/interactions',
    whole: {
      ...interaction,
      steps: [
        { type: 'thought', summary: [{ type: 'text', text: 'Hm.' }] },
        { type: 'model_output', content: [{ type: 'text', text: 'One moment.' }] },
        { type: 'function_call', id: 'c', name, arguments: args },
      ],
    },
    streamed: sse(
      { event_type: 'interaction.created', interaction: { id: 'i1', status: 'in_progress' } },
      ...step(0, { type: 'thought' }, { type: 'thought_summary', content: { type: 'text', text: 'Hm.' } }),
      ...step(1, { type: 'model_output' }, ...['One ', 'moment.'].map((text) => ({ type: 'text', text }))),
      ...step(
        2,
        { type: 'function_call', id: 'c', name, arguments: {} },
        ...pieces.map((piece) => ({ type: 'arguments_delta', arguments: piece })),
      ),
      { event_type: 'interaction.completed', interaction },
    ),
    next: {
      system_instruction: 'Help.',
      input: [
        { type: 'user_input', content: [{ type: 'text', text: 'Where is 7?' }] },
        { type: 'function_result', call_id: 'c', result: lost },
      ],
    },
  },
  {
    url: '/model/us.amazon.nova-pro-v1%3A0/converse',
    whole: {
      output: {
        message: {
          role: 'assistant',
          content: [
            { reasoningContent: { reasoningText: { text: 'Hm.' } } },
            { text: 'One moment.' },
            { toolUse: { toolUseId: 'c', name, input: args } },
          ],
        },
      },
      usage: converseUsage,
    },
    streamed: frames(
      { messageStart: { role: 'assistant' } },
      { contentBlockDelta: { contentBlockIndex: 0, delta: { reasoningContent: { text: 'Hm.' } } } },
      ...['One ', 'moment.'].map((text) => ({
        contentBlockDelta: { contentBlockIndex: 1, delta: { text } },
      })),
      { contentBlockStart: { contentBlockIndex: 2, start: { toolUse: { toolUseId: 'c', name } } } },
      ...pieces.map((input) => ({
        contentBlockDelta: { contentBlockIndex: 2, delta: { toolUse: { input } } },
      })),
      { messageStop: { stopReason: 'tool_use' } },
      { metadata: { usage: converseUsage } },
    ),
    next: {
      system: [{ text: 'Help.' }],
      messages: [
        { role: 'user', content: [{ text: 'Where is 7?' }] },
        { role: 'user', content: [{ toolResult: { toolUseId: 'c', content: [{ json: lost }] } }] },
      ],
    },
  },
  {
    url: '/api/chat',
    whole: { ...ollamaEnd, message: { content: 'One moment.', thinking: 'Hm.', tool_calls: [ollamaCall] } },
    streamed: jsonLines(
      ...[{ thinking: 'Hm.' }, { content: 'One ' }, { content: 'moment.' }, { tool_calls: [ollamaCall] }].map(
        (message) => ({ model: 'qwen3', done: false, message }),
      ),
      { ...ollamaEnd, message: { content: '' } },
    ),
    next: {
      messages: [
        ...chatMessages.slice(0, 2),
        { role: 'assistant', content: '', tool_calls: [ollamaCall] },
        { role: 'tool', tool_name: name, content: JSON.stringify(lost) },
      ],
    },
  },
  {
    url: '/v2/chat',
    whole: {
      id: 'r',
      finish_reason: 'TOOL_CALL',
      message: {
        role: 'assistant',
        tool_plan: 'Hm.',
        content: [{ type: 'text', text: 'One moment.' }],
        tool_calls: [call],
      },
      usage: { billed_units: usage },
    },
    streamed: sse(
      cohereEvent('message-start', { role: 'assistant', content: [], tool_plan: '', tool_calls: [] }),
      cohereEvent('tool-plan-delta', { tool_plan: 'Hm.' }),
      ...['One ', 'moment.'].map((text) => cohereEvent('content-delta', { content: { text } })),
      cohereEvent('tool-call-start', { tool_calls: { ...call, function: { name, arguments: '' } } }),
      ...pieces.map((piece) =>
        cohereEvent('tool-call-delta', { tool_calls: { function: { arguments: piece } } }),
      ),
      { type: 'message-end', delta: { finish_reason: 'TOOL_CALL', usage: { billed_units: usage } } },
    ),
    next: { messages: chatMessages },
  },
  {
    url: '/v1/chat',
    reasoning: '',
    whole: cohereReply,
    streamed: jsonLines(
      { is_finished: false, event_type: 'stream-start', generation_id: 'g' },
      { is_finished: true, event_type: 'stream-end', finish_reason: 'COMPLETE', response: cohereReply },
    ),
    next: {
      preamble: 'Help.',
      chat_history: [{ role: 'USER', message: 'Where is 7?' }],
      tool_results: [{ call: { name, parameters: args }, outputs: [lost] }],
    },
  },
];
