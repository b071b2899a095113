import { expect, test } from 'vitest';
import { parseJson } from '../../../../src/base/json/value.js';
import { modelTurnOf } from '../../../../src/traffic/calls/model/turn.js';
import { usageOf } from '../../../../src/traffic/calls/model/usage.js';
import { EXCHANGES, sse } from '../../../support/model-replies.js';

const time = new Date('2026-11-01T00:00:00Z');
const usage = (url, reply, request = {}, ownPrices = undefined) =>
  usageOf(modelTurnOf(url, request, reply), { time, ownPrices });
const MILLION = { prompt_tokens: 1e6, completion_tokens: 0 };
const chat = (model, counts, rest = {}) => ({ model, choices: [], usage: counts, ...rest });
const CHAT = '/v1/chat/completions';

test.each([
  ['default', 1.25],
  ['flex', 0.625],
  ['priority', 2.5],
])('the service tier %s has its own price, whole or streamed', (service_tier, usd) => {
  const reply = chat('gpt-5', MILLION, { service_tier });
  expect([usage(CHAT, reply).usd, usage(CHAT, sse(reply)).usd]).toEqual([usd, usd]);
});

test('a dearer tier with no list price is unknown, not cheap', () => {
  const reply = {
    model: 'claude-opus-4-6',
    content: [],
    usage: { input_tokens: 9, output_tokens: 1, speed: 'fast' },
  };
  expect(usage('/v1/messages', reply)).toMatchObject({
    usd: null,
    whyUnknown: expect.stringContaining('"fast"'),
  });
});

test("Anthropic's iterations all count, each at its own model's price", () => {
  const own = { input_tokens: 181, output_tokens: 0 };
  const iterations = [
    { type: 'compaction', input_tokens: 55_196, output_tokens: 0 },
    { type: 'advisor_message', model: 'claude-opus-4-6', input_tokens: 0, output_tokens: 1000 },
    { type: 'message', ...own },
  ];
  const reply = { model: 'claude-sonnet-4-5', content: [], usage: { ...own, iterations } };
  expect(usage('/v1/messages', reply)).toMatchObject({
    inputTokens: 55_377,
    outputTokens: 1000,
    usd: 0.191131,
  });
});

test.each([
  ['{"cost":0.5}', 0.5],
  ['{"cost":0.00012345678901234567891}', 0.000123456789012],
  ['{"cost":0.1,"is_byok":true,"cost_details":{"upstream_inference_cost":2}}', 2.1],
  ['{"cost":0}', 0],
])('a stated cost outranks the list: %s', (stated, usd) => {
  expect(usage(CHAT, chat('gpt-5', { ...MILLION, ...parseJson(stated) })).usd).toBe(usd);
});

test.each([
  [{ total_tokens: 130, completion_tokens_details: { reasoning_tokens: 10 } }, 30],
  [{ total_tokens: 120, completion_tokens_details: { reasoning_tokens: 10 } }, 20],
  [{ completion_tokens_details: { reasoning_tokens: 500 } }, 520],
])('reasoning counts as output once: %j', (rest, outputTokens) => {
  const counted = usage(CHAT, chat('grok-3-mini', { prompt_tokens: 100, completion_tokens: 20, ...rest }));
  expect(counted).toMatchObject({ outputTokens, usd: expect.any(Number) });
});

test("the user's price holds for a dated version, and for the name in the request", () => {
  const reply = chat('gpt-5-2025-08-07', { ...MILLION, prompt_tokens_details: { cached_tokens: 5e5 } });
  const price = { input: 10, cachedInput: 2, output: 0 };
  expect(usage(CHAT, reply, {}, { 'gpt-5': price }).usd).toBe(6);
  expect(usage(CHAT, reply, { model: 'prod' }, { prod: price }).usd).toBe(6);
});

test('a model on Bedrock is named and priced by its path', () => {
  const { url, whole } = EXCHANGES[5];
  expect(usage(url, whole)).toMatchObject({
    model: 'us.amazon.nova-pro-v1:0',
    usd: expect.any(Number),
  });
});

test.each([
  [{}, sse({ choices: [] }), 'include_usage'],
  [{ stream_options: { include_usage: true } }, sse({ choices: [] }), 'ended before'],
  [{}, { choices: [] }, 'reports no tokens'],
])('unknown tokens come with the reason: %#', (request, reply, why) => {
  expect(usage(CHAT, reply, request)).toMatchObject({
    inputTokens: null,
    whyUnknown: expect.stringContaining(why),
  });
});
