import { expect, test } from 'vitest';
import { HeldStream } from '../../src/proxy/models/held-stream.js';
import { modelTurnOf } from '../../src/traffic/calls/model/turn.js';

const sse = (event) => `data: ${JSON.stringify(event)}\r\n\r\n`;
const line = (event) => `${JSON.stringify(event)}\n`;
const gemini = (part) => sse({ candidates: [{ content: { parts: [part] } }] });
const chat = (delta) => sse({ choices: [{ delta }] });
const cohere = (type, message) => sse({ type, index: 0, delta: { message } });
const asked = { id: 'a', function: { name: 'drop', arguments: '' } };

test.each([
  ['/chat/completions', chat({ content: 'Hi' }), chat({ tool_calls: [asked] })],
  ['/chat/completions', chat({ content: 'Hi' }), chat({ function_call: asked.function })],
  ['/chat/completions', chat({ content: 'Hi' }), 'data: {"choices": [{"delta": drop\n\n'],
  ['/m:streamGenerateContent', gemini({ text: 'Hi' }), gemini({ functionCall: { name: 'drop' } })],
  [
    '/v2/chat',
    cohere('content-delta', { content: { text: 'Hi' } }),
    cohere('tool-call-start', { tool_calls: asked }),
  ],
  [
    '/api/chat',
    line({ message: { content: 'Hi' }, done: false }),
    line({ message: { tool_calls: [asked] }, done: false }),
  ],
])(
  '%s: words pass, and all from a tool call on is held, wherever the pieces are cut',
  (path, words, call) => {
    const type = words.startsWith('data') ? 'text/event-stream' : 'application/x-ndjson';
    const held = new HeldStream({ headers: [['content-type', type]] }, (text) => modelTurnOf(path, {}, text));
    const passed = [...(words + words + call + words)].map((character) => held.take(Buffer.from(character)));
    expect(Buffer.concat(passed).toString()).toBe(words + words);
    expect(held.rest.toString()).toBe(call + words);
  },
);
