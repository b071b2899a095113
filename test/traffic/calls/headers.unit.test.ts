import { expect, test } from 'vitest';
import { IdempotencyKeys } from '../../../src/traffic/calls/idempotency.js';
import { resolving } from '../../support/calls.js';

const call = resolving();
const counts = (name, value) => call('GET /a', { headers: { [name]: value } }).key !== call('GET /a').key;

test.each([
  ['Accept', 'text/csv, */*;q=0.1'],
  ['Accept', '*/*, text/csv'],
  ['Accept', 'application/json;q=0, */*'],
  ['Accept', 'application/vnd.github.diff, */*'],
  ['X-Change-Request-Id', 'CR-7'],
  ['X-Pull-Request-Id', '7'],
  ['Priority', 'urgent'],
  ['Priority', '5'],
  ['X-Snapshot-Timestamp', '1700000000'],
  ['X-Sdk-Tenant', 'acme'],
  ['Cache-Control', 'public, max-age=3600'],
])('%s: %s counts', (name, value) => expect(counts(name, value)).toBe(true));

test.each([
  ['Accept', '*/*'],
  ['Accept', 'application/json; charset=utf-8'],
  ['Accept', 'application/json, text/plain, */*'],
  ['Accept', 'application/json, */*;q=0.5'],
  ['X-Request-Id', 'a'],
  ['x-ms-client-request-id', 'a'],
  ['X-Amzn-Trace-Id', 'a'],
  ['X-Correlation-ID', 'a'],
  ['Idempotency-Key', 'a'],
  ['Priority', 'u=1, i'],
  ['X-Slack-Request-Timestamp', '1700000000'],
  ['Cache-Control', 'no-cache'],
])('%s: %s is noise', (name, value) => expect(counts(name, value)).toBe(false));

test('a match key holds which idempotency key is used again, and not its value', () => {
  const keysOf = (values) => {
    const keys = new IdempotencyKeys();
    return [...values].map(
      (value) => keys.note(call('POST /pay', { headers: { 'Idempotency-Key': value } })).key,
    );
  };
  expect(keysOf('aba')).toEqual(keysOf('xyx'));
  expect(new Set(['aba', 'abb', 'abc'].map((values) => keysOf(values)[2])).size).toBe(3);
});
