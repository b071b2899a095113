import { expect, test } from 'vitest';
import { Resolver } from '../../../src/traffic/calls/resolver.js';
import { withoutLiveTurns } from '../../../src/traffic/recordings/shared-turns.js';

const tools = [{ type: 'function', function: { name: 'read' } }];
const call = (url, json) => ({
  upstream: 'llm',
  request: { method: 'POST', url, json },
  response: { status: 200, json: { reply: 'Private words.' } },
});
const prompt = { model: 'm', messages: [{ role: 'user', content: 'Private words.' }], tools };
const take = {
  calls: [call('/v1/chat/completions', prompt), call('/gateway/messages', prompt), call('/v1/files', {})],
};
const loaded = (liveInReplay) => {
  const upstream = {
    name: 'llm',
    kind: 'model',
    origin: 'http://llm',
    basePath: '',
    ignore: [],
    liveInReplay,
  };
  return withoutLiveTurns(take, new Map([['llm', new Resolver(upstream, {})]])).calls;
};

test("of a live model's turns, however few, replay loads only the tools", () => {
  const [first, second, upload] = loaded(true);
  expect(JSON.stringify([first, second])).not.toContain('Private');
  expect([first.request.json.tools, second.request.json.tools]).toEqual([tools, tools]);
  expect(upload).toBe(take.calls[2]);
  expect(loaded(false)).toBe(take.calls);
});
