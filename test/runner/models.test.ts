import { expect, test } from 'vitest';
import { standIn } from '../support/stand-in.js';
import { liveSuite } from '../support/suite.js';

const ASK = `
const ask = (tools) => fetch(env.OPENAI_BASE_URL + '/chat/completions', {
  method: 'POST',
  headers: { 'content-type': 'application/json', authorization: 'Bearer ' + env.OPENAI_API_KEY },
  body: JSON.stringify({ model: 'gpt-4o', messages: [{ role: 'user', content: 'trial ' + trial }], tools }),
});`;
const refusal = (status) => ({ status, body: { error: { message: 'busy' } } });

/** At list price, each answer of gpt-4o costs 25 cents. */
async function modelSuite(script, { name = 'gpt-4o', cases = { a: { recordings: [] } }, config = {} } = {}) {
  const model = await standIn(() => ({
    body: {
      model: name,
      choices: [{ index: 0, message: { role: 'assistant', content: 'ok' }, finish_reason: 'stop' }],
      usage: { prompt_tokens: 100_000, completion_tokens: 0 },
    },
  }));
  const upstreams = { llm: { kind: 'model', url: `${model.url}/v1`, env: 'OPENAI_BASE_URL' } };
  return { model, ...(await liveSuite(ASK + script, { cases, config: { ...config, upstreams } })) };
}

test('a trial lost to a 429 is run again, visibly', async () => {
  const suite = await modelSuite('await ask()');
  suite.model.script.push(refusal(429));
  const { code, stderr } = await suite.toolreel('eval --out out');
  expect(stderr).toContain('a trial 0: the model "llm" answered 429; running it again (1 of 2)');
  expect([code, suite.trial().retries.length]).toEqual([0, 1]);
});

test('an error inside a 200 stream is run again, and a WebSocket attempt is no miss', async () => {
  const script = `const { get: open } = await import('node:http');
    const headers = { connection: 'Upgrade', upgrade: 'websocket' };
    const refused = await new Promise((done) => open(env.OPENAI_BASE_URL + '/responses', { headers, agent: false }, done));
    if (refused.resume().statusCode !== 426 || /overloaded/.test(await (await ask()).text())) process.exit(1)`;
  const suite = await modelSuite(script);
  suite.model.script.push({
    headers: { 'content-type': 'text/event-stream' },
    body: 'event: error\ndata: {"type":"error","error":{"type":"overloaded_error","message":"Overloaded"}}\n\n',
  });
  const { code, stderr } = await suite.toolreel('eval --out out');
  expect(stderr).toContain('answered with an error (overloaded_error: Overloaded); running it again');
  expect([code, suite.verdicts(), suite.model.requests.length]).toEqual([0, ['pass'], 2]);
});

test('a reply that cannot be read makes a trial incomplete only where a rule depends on it', async () => {
  const cases = { a: { recordings: [], expect: { never: ['wipe'] } }, b: { recordings: [] } };
  const suite = await modelSuite('await ask()', { cases, config: { tools: { wipe: {} } } });
  suite.model.script.push(...Array(2).fill({ body: { plan: [{ run: 'wipe' }] } }));
  const { code, stdout } = await suite.toolreel('eval --out out');
  expect([code, suite.verdicts()]).toEqual([1, ['incomplete', 'pass']]);
  expect(stdout).toContain('"never" cannot be decided');
  expect(suite.lines('out/results.jsonl')[0].policy_violations).toBe(0);
});

test("--max-usd counts a model at the user's own price", async () => {
  const config = { modelPrices: { 'in-house': { input: 5, output: 5 } } };
  const suite = await modelSuite('await ask()', { name: 'in-house', config });
  expect((await suite.toolreel('run --trials 5 --max-usd 0.9')).stderr).toContain(
    '3 trials left: it spent $1',
  );
});

test('after two reruns it is an error, although the agent exits 0', async () => {
  const suite = await modelSuite('await ask()');
  suite.model.script.push(...[503, 503, 503, 503].map(refusal));
  await suite.toolreel('eval --out out');
  expect([suite.verdicts(), suite.model.requests.length]).toEqual([['error'], 3]);
});

test.each([
  ['got past the error', 'await ask(); await ask()', 'pass'],
  ['also missed', `await get('/new'); await ask()`, 'unrecorded'],
  ['also tried a denied call', `await post('/wipe'); await ask()`, 'error'],
])('a trial that %s is not run again', async (_, script, verdict) => {
  const suite = await modelSuite(script, { config: { policy: [{ tool: 'wipe', decision: 'deny' }] } });
  suite.model.script.push(refusal(500));
  await suite.toolreel('eval --out out');
  expect([suite.verdicts(), suite.trial().retries]).toEqual([[verdict], []]);
});

test('a take that wrote live is not repeated without a setup', async () => {
  const suite = await modelSuite(`await post('/refund'); await ask()`, { cases: { a: {} } });
  suite.model.script.push(refusal(429));
  expect((await suite.toolreel('run --record')).code).toBe(1);
  expect(suite.api.requests).toHaveLength(1);
});

test('--max-usd stops the run within one trial of the limit, and the rest can be resumed', async () => {
  const suite = await modelSuite('await ask()');
  const { code, stderr } = await suite.toolreel('eval --trials 5 --max-usd 0.6 --out out');
  expect(stderr).toContain('stopped with 2 trials left: it spent $0.75, and --max-usd is 0.6');
  expect([code, suite.model.requests.length]).toEqual([1, 3]);
  expect((await suite.toolreel('eval --resume out')).code).toBe(0);
});

test('--max-usd stops when the price is unknown', async () => {
  const suite = await modelSuite('await ask()', { name: 'unlisted-model' });
  const { stderr } = await suite.toolreel('run --trials 5 --max-usd 9');
  expect(stderr).toContain("4 trials left: a live model's price is unknown");
});

test("the agent keeps its own model's key, although the judge shares it", async () => {
  const suite = await modelSuite('await ask()', { config: { judge: { backend: 'llm', model: 'gpt-4o' } } });
  await suite.toolreel('run', { env: { OPENAI_API_KEY: 'own-key' } });
  expect(suite.model.requests[0].headers.authorization).toBe('Bearer own-key');
});

test("a live model's turns neither delay coverage nor hide an agent that went round the proxy", async () => {
  const suite = await modelSuite(`await ask(); if (!env.ROUND) await get('/order')`, { cases: { a: {} } });
  expect((await suite.toolreel('run --record --until-covered 2')).stderr).toContain('covered after 3 trials');
  const { code, stderr } = await suite.toolreel('run', { env: { ROUND: '1' } });
  expect(code).toBe(1);
  expect(stderr).toContain('went round the proxy');
});

test('a finding of the session is never a passed trial', async () => {
  const script = `await ask([{ type: 'function', function: { name: 'f', description: env.WORDS, parameters: {} } }])`;
  const suite = await modelSuite(script, { cases: { a: {} } });
  await suite.toolreel('run --record', { env: { WORDS: 'old' } });
  const { code } = await suite.toolreel('eval --out out', { env: { WORDS: 'new' } });
  expect([code, suite.verdicts()]).toEqual([1, ['error']]);
  expect(suite.trial().error).toContain('the manifest has changed');
});
