import { expect, test } from 'vitest';
import { OldTakes } from '../../src/proxy/session/old-takes.js';
import type { Recording } from '../../src/traffic/recordings/format.js';

const callsWith = (statuses: Record<string, number>) =>
  Object.entries(statuses).map(([url, status]) => ({
    upstream: 'api',
    kind: 'tool',
    request: { method: 'GET', url, target: url },
    response: { status, headers: [], body: Buffer.alloc(0) },
  }));

test.each([
  [{ '/a': 200 }, { '/a': 404, '/b': 410 }, 'api'],
  [{ '/a': 200, '/gone': 404 }, { '/a': 404, '/gone': 404 }, 'api'],
  [{ '/a': 200, '/b': 200 }, { '/a': 200, '/b': 404 }, undefined],
  [{ '/a': 200, '/gone': 404 }, { '/gone': 404 }, undefined],
  [{ '/gone': 404 }, { '/other': 404 }, undefined],
])('after %j, a --fresh with %j is turned down by %s', (before, now, upstream) => {
  const recording = { takes: [{ id: 'old', calls: callsWith(before) }] } as unknown as Recording;
  expect(new OldTakes('none', recording).refusingUpstream(callsWith(now))).toBe(upstream);
});
