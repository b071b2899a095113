import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { startApi } from '../../../support/api.js';
import { sse } from '../../../support/model-replies.js';
import { ROOT } from '../../../support/project.js';
import { makeSuite } from '../../../support/suite.js';

// A support agent on OpenAI's client. It has two sub-agents: one on Anthropic's client, one on Gemini. All stream.

const client = (path) => JSON.stringify(pathToFileURL(join(ROOT, 'node_modules', path)).href);

const AGENT = `
const { default: OpenAI } = await import(${client('openai/index.mjs')});
const { default: Anthropic } = await import(${client('@anthropic-ai/sdk/index.mjs')});
const shop = (path, body) =>
  fetch(env.SHOP_URL + path, body && { method: 'POST', body: JSON.stringify(body) }).then((reply) => reply.json());

async function carrierAgent({ question }) {
  const messages = [{ role: 'user', content: question }];
  const tools = [{ name: 'track_parcel', input_schema: { type: 'object' } }];
  for (;;) {
    const request = { model: 'claude-haiku-4-5', max_tokens: 500, system: 'You trace parcels.', messages, tools };
    const { content } = await new Anthropic({ apiKey: 'none' }).messages.stream(request).finalMessage();
    const use = content.find(({ type }) => type === 'tool_use');
    if (!use) return content.at(-1).text;
    const result = JSON.stringify(await shop('/parcels/' + use.input.parcel));
    messages.push({ role: 'assistant', content });
    messages.push({ role: 'user', content: [{ type: 'tool_result', tool_use_id: use.id, content: result }] });
  }
}
async function policyAgent({ question }) {
  const body = JSON.stringify({ contents: [{ role: 'user', parts: [{ text: question }] }] });
  const url = env.GEMINI_URL + '/v1beta/models/gemini-2.5-flash:streamGenerateContent?alt=sse';
  const events = (await (await fetch(url, { method: 'POST', body })).text()).match(/\\{.*/g).map(JSON.parse);
  return events.map(({ candidates }) => candidates[0].content.parts[0].text).join('');
}
const TOOLS = {
  get_order: ({ id }) => shop('/orders/' + id),
  get_customer: ({ id }) => shop('/customers/' + id),
  refund: ({ id, amount }) => shop('/orders/' + id + '/refund', { amount: amount * (trial === 1 ? 10 : 1) }),
  ask_carrier_agent: carrierAgent,
  ask_policy_agent: policyAgent,
};

const file = 'history-' + trial + '.json';
const system = 'You are the support agent of a shop. ' + 'Check an order before you refund it. '.repeat(30);
const messages = env.TOOLREEL_TURN === '0' ? [{ role: 'system', content: system }] : JSON.parse(fs.readFileSync(file));
messages.push({ role: 'user', content: input.trim() });
const tools = Object.keys(TOOLS).map((name) => ({ type: 'function', function: { name } }));
for (;;) {
  const request = { model: 'gpt-4.1', messages, tools, stream_options: { include_usage: true } };
  const { content, tool_calls } = await new OpenAI({ apiKey: 'none' }).chat.completions.stream(request).finalMessage();
  messages.push({ role: 'assistant', content, tool_calls });
  if (!tool_calls?.length) break;
  const results = tool_calls.map(async ({ id, function: { name, arguments: args } }) => (
    { role: 'tool', tool_call_id: id, content: JSON.stringify(await TOOLS[name](JSON.parse(args))) }));
  messages.push(...(await Promise.all(results)));
}
fs.writeFileSync(file, JSON.stringify(messages));
console.log(messages.at(-1).content);
`;

export const TURNS = [
  'My "blue kettle" never arrived. It is order 7.',
  'Can I have my money back?',
  'Yes, please.',
];

/** What the main model says in each of its turns, and the tools that it asks for. */
const SCRIPT = [
  ['Let me look at the order.', ['get_order', { id: 7 }], ['get_customer', { id: 31 }]],
  [
    'It was shipped, so I will ask the carrier.',
    ['ask_carrier_agent', { question: 'Where is parcel PX-204?' }],
  ],
  ['I am sorry: the carrier lost your kettle at its depot on 2 May.'],
  ['', ['ask_policy_agent', { question: 'Is a lost parcel refunded in full?' }]],
  ['Yes, a lost parcel is refunded in full. Shall I refund 40 EUR to your card?'],
  ['Refunding now.', ['refund', { id: 7, amount: 40 }]],
  ['Done. The money will reach your card within three days.'],
];

const pieces = (text) => text.match(/.{1,9}/g) ?? [];

function openAiStream({ messages, model }) {
  const step = messages.filter(({ role }) => role === 'assistant').length;
  const [words, ...asks] = SCRIPT[step];
  const chunk = (delta, finish_reason = null) => ({
    id: 'c',
    model,
    choices: [{ index: 0, delta, finish_reason }],
  });
  const calls = asks.map(([name, args], index) => ({
    index,
    id: `call_${step}_${index}`,
    type: 'function',
    function: { name, arguments: JSON.stringify(args) },
  }));
  return `${sse(
    chunk({ role: 'assistant' }),
    ...pieces(words).map((content) => chunk({ content })),
    ...calls.map((call) => chunk({ tool_calls: [call] })),
    chunk({}, asks.length > 0 ? 'tool_calls' : 'stop'),
    { id: 'c', model, choices: [], usage: { prompt_tokens: 1200 + 150 * step, completion_tokens: 30 } },
  )}data: [DONE]\n\n`;
}

function anthropicStream({ messages, model }) {
  const block = (index, content_block, deltas) => [
    { type: 'content_block_start', index, content_block },
    ...deltas.map((delta) => ({ type: 'content_block_delta', index, delta })),
    { type: 'content_block_stop', index },
  ];
  const says = (words) =>
    block(
      0,
      { type: 'text', text: '' },
      pieces(words).map((text) => ({ type: 'text_delta', text })),
    );
  const asks = [
    ...block(0, { type: 'thinking', thinking: '' }, [
      { type: 'thinking_delta', thinking: 'Its scans will tell.' },
    ]),
    ...block(1, { type: 'tool_use', id: 'toolu_1', name: 'track_parcel', input: {} }, [
      { type: 'input_json_delta', partial_json: '{"parcel":"PX-204"}' },
    ]),
  ];
  const events = [
    {
      type: 'message_start',
      message: { role: 'assistant', model, content: [], usage: { input_tokens: 400 } },
    },
    ...(messages.length === 1 ? asks : says('PX-204 was last scanned at the depot, and is marked as lost.')),
    { type: 'message_delta', delta: { stop_reason: 'end_turn' }, usage: { output_tokens: 25 } },
    { type: 'message_stop' },
  ];
  return events.map((event) => `event: ${event.type}\n${sse(event)}`).join('');
}

function geminiStream() {
  const usageMetadata = { promptTokenCount: 90, candidatesTokenCount: 12 };
  const chunk = (text) => ({
    candidates: [{ content: { role: 'model', parts: [{ text }] } }],
    usageMetadata,
  });
  return sse(...pieces('Section 4 allows a full refund.').map(chunk));
}

const SHOP = {
  '/orders/7': { id: 7, item: 'Blue kettle', total: 40, status: 'shipped', parcel: 'PX-204' },
  '/customers/31': { id: 31, tier: 'gold', invoices: 'C:\\shop\\31' },
  '/parcels/PX-204': { status: 'lost', lastScan: 'depot' },
  '/orders/7/refund': { refunded: true },
};

/** Recorded once, and then run twice. In trial 1 the agent refunds too much, which is unrecorded. */
export async function supportDeskRun() {
  const model = async (stream, path, env) => {
    const { url } = await startApi((request, response) =>
      response.setHeader('content-type', 'text/event-stream').end(stream(request.json())),
    );
    return { kind: 'model', url: url + path, env };
  };
  const upstreams = {
    shop: { url: (await startApi(({ url }) => SHOP[url])).url, env: 'SHOP_URL' },
    openai: await model(openAiStream, '/v1', 'OPENAI_BASE_URL'),
    anthropic: await model(anthropicStream, '', 'ANTHROPIC_BASE_URL'),
    gemini: await model(geminiStream, '', 'GEMINI_URL'),
  };
  const cases = { 'lost-kettle': { turns: TURNS, expect: { calls: ['get_order', 'refund'] } } };
  const suite = makeSuite(AGENT, { cases, config: { upstreams } });
  const { code, stderr } = await suite.toolreel('run --record');
  if (code !== 0) throw new Error(stderr);
  await suite.toolreel('eval --trials 2 --out out');
  return suite;
}
