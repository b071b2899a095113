import { expect, test } from 'vitest';
import { startApi } from '../../support/api.js';
import { makeProject } from '../../support/project.js';
import { during, filesHolding, inTurn, texts } from '../../support/proxy.js';

const KEY = 'zq81xk2vw7pl5mn3rt9';
const SAID = `Use "${KEY}"\nor ask; it is ${KEY}.`;

async function modelProject(handler, redact = {}) {
  const api = await startApi(handler);
  const upstreams = { llm: { kind: 'model', url: api.url, replay: 'recorded' } };
  return makeProject({ 'toolreel.yaml': { upstreams, redact } });
}

const streaming = (events) => (_, response) =>
  response
    .writeHead(200, { 'content-type': 'text/event-stream' })
    .end(events.map((event) => `data: ${JSON.stringify(event)}\n\n`).join(''));
const eventsIn = (text) => [...text.matchAll(/^data: (.*)/gm)].map(([, data]) => JSON.parse(data));
const ask = (json = {}) =>
  inTurn(['/chat/completions', { json, headers: { authorization: `Bearer ${KEY}` } }]);

test.each([
  [
    'OpenAI Chat',
    (content) => ({ choices: [{ index: 0, delta: { content } }] }),
    (e) => e.choices[0].delta.content,
  ],
  ['OpenAI Responses', (delta) => ({ output_index: 0, delta }), (e) => e.delta],
  ['Anthropic', (text) => ({ index: 0, delta: { type: 'text_delta', text } }), (e) => e.delta.text],
  [
    'Gemini',
    (text) => ({ candidates: [{ content: { parts: [{ text }] } }] }),
    (e) => e.candidates[0].content.parts[0].text,
  ],
])('a secret that %s streams in pieces is redacted, and the rest stays', async (_, eventOf, pieceOf) => {
  const events = SAID.match(/.{1,4}/gs).map(eventOf);
  const project = await modelProject(streaming(events));
  const [live] = texts(await during(project, ['record'], ask()));
  const [replayed] = texts(await during(project, ['replay'], ask()));
  expect(eventsIn(live)).toEqual(events);
  expect(eventsIn(replayed).map(pieceOf).join('')).toBe(
    SAID.replaceAll(KEY, 'TOOLREEL_REDACTED_authorization_1'),
  );
  expect(eventsIn(replayed)).toHaveLength(events.length);
});

test('a password in streamed tool arguments is redacted, and the calls stay apart', async () => {
  const piece = (index, text) => ({
    choices: [{ delta: { tool_calls: [{ index, function: { arguments: text } }] } }],
  });
  const pieces = [
    [0, '{"pass'],
    [1, '{"id"'],
    [0, 'word":"hun'],
    [1, ':7}'],
    [0, 'ter2"}'],
  ];
  const project = await modelProject(streaming(pieces.map(([index, text]) => piece(index, text))));
  await during(project, ['record'], ask());
  const [replayed] = texts(await during(project, ['replay'], ask()));
  const args = ['', ''];
  for (const { choices } of eventsIn(replayed)) {
    const [call] = choices[0].delta.tool_calls;
    args[call.index] += call.function.arguments;
  }
  expect(args.map((text) => JSON.parse(text))).toEqual([
    { password: expect.stringContaining('REDACTED') },
    { id: 7 },
  ]);
});

test('a declared field is redacted as data, but its schema stays pinned', async () => {
  const project = await modelProject(() => ({}), { fields: ['address'] });
  const request = (description) => ({
    tools: [{ name: 'ship', input_schema: { properties: { address: { type: 'object', description } } } }],
    messages: [{ input: { address: { type: 'home', description: '1 Long Example Street' } } }],
  });
  await during(project, ['record'], ask(request('Where to')));
  expect(filesHolding(project, ['Long Example'])).toEqual([]);
  const { code, stderr } = await during(project, ['replay'], ask(request('Where from')));
  expect([code, stderr]).toEqual([1, expect.stringContaining('from "Where to" to "Where from"')]);
});

test('one huge event is recorded whole', async () => {
  const events = [{ delta: { text: '\n'.repeat(5_000_000) } }];
  const project = await modelProject(streaming(events));
  await during(project, ['record'], ask());
  const [replayed] = texts(await during(project, ['replay'], ask()));
  expect(eventsIn(replayed)[0].delta.text).toHaveLength(5_000_000);
});
