import { expect, test } from 'vitest';
import { judgeSchema } from '../../../src/project/config/judge.js';
import { judgeCredentialVariables, judgeSettings } from '../../../src/project/config/judge-settings.js';

// These only work out settings; nothing is sent.
const settingsOf = (config, flags = {}, env = {}) => judgeSettings(judgeSchema.parse(config), flags, env);
const LLM = { backend: 'llm', model: 'm' };

test.each([
  [{}, {}, 'https://api.typesafe.ai/v1/systemone'],
  [{ url: 'http://j.test/v1/' }, {}, 'http://j.test/v1/systemone'],
  [{}, { TYPESAFE_BASE_URL: 'http://j.test/jev' }, 'http://j.test/jev/v1/systemone'],
  [
    { api: 'cloudflare' },
    { CLOUDFLARE_ACCOUNT_ID: 'a' },
    'https://api.cloudflare.com/client/v4/accounts/a/ai/run',
  ],
  [{ url: 'http://j.test/client/v4/accounts/b' }, {}, 'http://j.test/client/v4/accounts/b/ai/run'],
  [LLM, {}, 'https://api.openai.com/v1/chat/completions'],
  [{ ...LLM, url: 'http://j.test:11434' }, {}, 'http://j.test:11434/v1/chat/completions'],
  [{ ...LLM, url: 'http://j.test/x/chat/completions' }, {}, 'http://j.test/x/chat/completions'],
  [{ model: 'claude-sonnet-4-5' }, {}, 'https://api.anthropic.com/v1/messages'],
])('%j with %j goes to %s', (config, env, endpoint) => {
  expect(settingsOf(config, {}, env).endpoint).toBe(endpoint);
});

test("another backend inherits neither the first one's URL nor its key", () => {
  const config = { url: 'https://jev.test', keyEnv: 'OUR_JEV_KEY', model: 'jev-latest' };
  const flags = { judgeBackend: 'llm', judgeModel: 'm' };
  expect(settingsOf(config, flags, { TOOLREEL_JUDGE_API_KEY: 'k' })).toMatchObject({
    endpoint: 'https://api.openai.com/v1/chat/completions',
    keyEnv: 'OPENAI_API_KEY',
  });
  expect(settingsOf({ url: 'http://127.0.0.1:9' }, flags).endpoint).toBe(
    'http://127.0.0.1:9/v1/chat/completions',
  );
  expect(() => settingsOf(config, { judgeBackend: 'llm' })).toThrow('has no model');
});

test('another model of the same service keeps the connection', () => {
  const settings = settingsOf(
    { ...LLM, url: 'https://gateway.test/v1', keyEnv: 'K' },
    { judgeModel: 'claude-x' },
  );
  expect(settings).toMatchObject({ endpoint: 'https://gateway.test/v1/chat/completions', keyEnv: 'K' });
});

test("the judge's credential is kept from the agent, unless it is the agent's own", () => {
  const hidden = (judge, upstreams = {}, env = {}) =>
    judgeCredentialVariables({ judge: judgeSchema.parse(judge), upstreams }, env);
  expect(hidden({})).toEqual(['TOOLREEL_JUDGE_API_KEY', 'TYPESAFE_API_KEY']);
  expect(hidden(LLM)).toContain('OPENAI_API_KEY');
  expect(hidden({ ...LLM, keyEnv: 'OURS' })).toContain('OURS');
  expect(hidden(LLM, {}, { TOOLREEL_JUDGE_API_KEY: 'k' })).not.toContain('OPENAI_API_KEY');
  expect(hidden(LLM, { llm: { kind: 'model', env: 'OPENAI_BASE_URL' } })).not.toContain('OPENAI_API_KEY');
});
