import { expect, test } from 'vitest';
import { isRateLimit } from '../../../src/traffic/values/rate-limits.js';

const answer = (body, status = 200, type = 'application/json') => ({
  status,
  headers: [['content-type', type]],
  body: Buffer.from(typeof body === 'string' ? body : JSON.stringify(body)),
});
const ofTool = (text) => ({
  jsonrpc: '2.0',
  id: 1,
  result: { isError: true, content: [{ type: 'text', text }] },
});

test.each([
  answer({ ok: false, error: 'ratelimited' }),
  answer({ data: null, errors: [{ type: 'RATE_LIMITED', message: 'Wait.' }] }),
  answer({ errors: [{ extensions: { code: 'THROTTLED' } }], request_id: 'r1' }),
  answer({ results: [], status: 'OVER_QUERY_LIMIT' }),
  answer({ Note: 'Our standard API call frequency is 5 calls per minute.' }),
  answer({ code: 429, msg: 'Slow down' }),
  answer({ jsonrpc: '2.0', id: 1, error: { code: -32005, message: 'Too many requests' } }),
  answer({ jsonrpc: '2.0', id: 1, result: 'Max rate limit reached' }),
  answer(ofTool('API rate limit exceeded')),
  answer(`event: message\ndata: ${JSON.stringify(ofTool('Quota exceeded'))}\n\n`, 200, 'text/event-stream'),
  answer('Too Many Requests', 200, 'text/plain'),
  answer({ __type: 'ThrottlingException' }, 400),
  answer('<ErrorResponse><Error><Code>Throttling</Code></Error></ErrorResponse>', 400, 'text/xml'),
])('a refusal inside an answer is a rate limit (%#)', (response) => {
  expect(isRateLimit(response)).toBe(true);
});

test.each([
  answer({ id: 7, message: 'Rate limit exceeded' }),
  answer({ issues: [{ text: 'Too many requests' }] }),
  answer([{ message: 'Too many requests' }]),
  answer({ rate_limit: { remaining: 429 } }),
  answer({ ok: false, error: 'not_found' }),
  answer(`On rate limits. ${'A long page. '.repeat(60)}`, 200, 'text/plain'),
])('data that speaks of one is none (%#)', (response) => {
  expect(isRateLimit(response)).toBe(false);
});
