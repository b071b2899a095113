import { describe, expect, test } from 'vitest';
import { cloudflareError, cloudflareStandIn, typesafeStandIn } from '../../../support/jev-stand-in.js';
import { JUDGE_ENV, judgeAt } from '../../../support/judge.js';
import { makeProject } from '../../../support/project.js';

const detail = (status, value, headers = {}) => ({ status, headers, body: { detail: value } });

async function expectFailure(service, config, reply, { attempts, error, reason }) {
  service.script.push(reply, reply, reply);
  const result = await judgeAt(service, { attempts: 2, ...config })();
  expect(result).toMatchObject({ verdict: 'incomplete', score: null, error });
  expect(result.reasons[0]).toMatch(reason);
  expect(service.requests).toHaveLength(attempts);
}

describe("TypeSafe's errors", () => {
  const refused = { error_type: 'authentication_error', message: 'No such key' };
  test.each([
    [400, { error_type: 'max_tokens_exceeded' }, 1, 'too_large', /too large.*judge\.evidence\.tools/],
    [400, 'A score has at most 10 levels', 1, 'http_error', /HTTP 400, A score has at most 10 levels/],
    [401, refused, 1, 'http_error', /HTTP 401, authentication_error: No such key; check TYPESAFE_API_KEY/],
    [402, { error_type: 'billing_error' }, 1, 'http_error', /billing_error; the account has no credit/],
    [403, refused, 1, 'http_error', /HTTP 403.*TYPESAFE_API_KEY/],
    [
      422,
      [{ loc: ['body', 'state'], msg: 'Field required' }],
      1,
      'http_error',
      /body\.state: Field required/,
    ],
    [408, 'Timeout', 2, 'http_error', /HTTP 408/],
    [429, 'Slow down', 2, 'http_error', /HTTP 429, Slow down/],
    [500, 'Broken', 2, 'http_error', /HTTP 500/],
    [529, 'Overloaded', 2, 'http_error', /HTTP 529/],
  ])('%d %j is sent %d time(s)', async (status, value, attempts, error, reason) => {
    await expectFailure(await typesafeStandIn(), {}, detail(status, value), { attempts, error, reason });
  });
});

describe("Cloudflare's errors", () => {
  test.each([
    [402, 2021, 1, 'http_error'],
    [403, 5035, 1, 'http_error'],
    [400, 5007, 1, 'http_error'],
    [404, 3042, 1, 'http_error'],
    [413, 3006, 1, 'too_large'],
    [408, 3007, 2, 'http_error'],
    [408, 3008, 2, 'http_error'],
    [429, 3040, 2, 'http_error'],
    [429, 3036, 1, 'http_error'],
  ])('%d with code %d is sent %d time(s)', async (status, code, attempts, error) => {
    const expected = { attempts, error, reason: `HTTP ${status}, ${code}: refused` };
    await expectFailure(
      await cloudflareStandIn(),
      { api: 'cloudflare' },
      cloudflareError(status, code),
      expected,
    );
  });
});

test.each([
  ['a timeout', { hang: true }, 'no answer in 0.5 s'],
  ['a dropped connection', { reset: true }, 'the judge at 127.0.0.1'],
])('%s is tried again, then incomplete', async (_, reply, reason) => {
  const expected = { attempts: 2, error: 'transport_error', reason };
  await expectFailure(await typesafeStandIn(), { timeout: 0.5 }, reply, expected);
});

test('there are three attempts by default, and x-should-retry means nothing from Jev', async () => {
  const service = await typesafeStandIn();
  service.script.push(detail(503, 'Down', { 'x-should-retry': 'false' }), { reset: true });
  expect((await judgeAt(service)()).verdict).toBe('pass');
  expect(service.requests.map(({ headers }) => headers['x-typesafe-retry-count'])).toEqual([
    undefined,
    '1',
    '2',
  ]);
});

test.each([
  ['seconds', () => ({ 'retry-after': '1' }), 1000],
  ['a date', () => ({ 'retry-after': new Date(Date.now() + 3000).toUTCString() }), 1000],
  ['milliseconds, which win', () => ({ 'retry-after-ms': '900', 'retry-after': '0' }), 900],
  ['an hour, which gives way to the backoff', () => ({ 'retry-after': '3600' }), 300],
])('Retry-After as %s', async (_, headers, leastMs) => {
  const service = await typesafeStandIn();
  service.script.push(detail(429, 'Slow down', headers()));
  expect((await judgeAt(service)()).verdict).toBe('pass');
  expect(service.requests[1].at - service.requests[0].at).toBeGreaterThanOrEqual(leastMs);
});

test('a redirect is not followed', async () => {
  const [service, elsewhere] = [await typesafeStandIn(), await typesafeStandIn()];
  service.script.push(detail(307, 'Moved', { location: `${elsewhere.url}/v1/systemone` }));
  expect((await judgeAt(service)()).verdict).toBe('incomplete');
  expect(elsewhere.requests).toEqual([]);
});

test('a refused key stops further requests, and is not saved although the reply quotes it', async () => {
  const service = await typesafeStandIn();
  const project = makeProject();
  const env = { ...JUDGE_ENV, TYPESAFE_API_KEY: 'ts-revoked-0a1b2c3d4e5f' };
  const judge = judgeAt(service, { concurrency: 1 }, { env, project });
  const results = await Promise.all([...'abcdefghij'].map((answer) => judge(answer)));
  expect(results.map(({ reasons }) => reasons[0])).toEqual(
    Array(10).fill(expect.stringContaining('HTTP 401')),
  );
  expect(service.requests).toHaveLength(8);
  expect(JSON.stringify([results, project.files().map(project.read)])).not.toContain('ts-revoked');
});

test('a service that stays down is left alone after eight requests', async () => {
  const service = await typesafeStandIn();
  service.script.push(...Array(20).fill(detail(503, 'Down')));
  const judge = judgeAt(service, { concurrency: 1, attempts: 1 });
  const results = await Promise.all(Array.from({ length: 20 }, (_, at) => judge(`answer ${at}`)));
  expect(results.every(({ verdict }) => verdict === 'incomplete')).toBe(true);
  expect(service.requests).toHaveLength(8);
});

test('no more requests are in flight than judge.concurrency', async () => {
  const service = await typesafeStandIn();
  service.delayMs = 50;
  const judge = judgeAt(service, { concurrency: 3 });
  await Promise.all(Array.from({ length: 12 }, (_, at) => judge(`answer ${at}`)));
  expect([service.requests.length, service.mostAtOnce]).toEqual([12, 3]);
});

test('evidence that is too large is not sent or cut, and the named settings make it fit', async () => {
  const service = await typesafeStandIn();
  const call = (tool, result) => ({ kind: 'tool', tool, args: {}, outcome: 'replayed', status: 200, result });
  const trajectory = [call('get_logs', { count: 9, lines: ['x'.repeat(70_000)] }), call('get_order', 'lost')];
  const judged = (config) => judgeAt(service, config)('Done.', trajectory);

  expect(await judged({})).toMatchObject({ verdict: 'incomplete', error: 'too_large', exchange: null });
  expect(service.requests).toEqual([]);
  expect(await judged({ maxChars: 100_000 })).toMatchObject({ verdict: 'incomplete', error: 'too_large' });

  expect((await judged({ evidence: { omit: 'lines' } })).verdict).toBe('pass');
  expect(service.requests[1].body.state.evidence[0].result).toEqual({ count: 9 });
  expect((await judged({ evidence: { tools: 'get_order' } })).verdict).toBe('pass');
  expect(service.requests[2].body.state).toMatchObject({
    evidence: [{ tool: 'get_order' }],
    tools_called_but_not_shown: ['get_logs'],
  });
});
