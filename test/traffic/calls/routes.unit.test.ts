import { expect, test } from 'vitest';
import { resolving } from '../../support/calls.js';

test('a segment with several parameters wins over one that is a single parameter', () => {
  const resolve = resolving({
    get_commit: { http: 'GET /commits/{sha}' },
    get_diff: { http: 'GET /commits/{sha}.{diffType}' },
    get_newest_diff: { http: 'GET /commits/newest.diff' },
  });
  expect(['ab12', 'ab12.diff', 'newest.diff'].map((name) => resolve(`GET /commits/${name}`))).toMatchObject([
    { tool: 'get_commit', args: { sha: 'ab12' } },
    { tool: 'get_diff', args: { sha: 'ab12', diffType: 'diff' } },
    { tool: 'get_newest_diff' },
  ]);
});

test.each([
  ['GET /grants/grant-35da3ce6', 'read'],
  ['GET /branches/update-deps-2027-01-04', 'read'],
  ['GET /jobs/deploy-x7k2p', 'read'],
  ['POST /notes/search-35da3ce6', 'write'],
  ['GET /api/delete_oauth2_token', 'write'],
])('a name with a made-up ending is no verb: %s is a %s', (line, effect) => {
  expect(resolving()(line).effect).toBe(effect);
});
