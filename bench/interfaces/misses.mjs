import assert from 'node:assert/strict';
import { call } from '../workload.mjs';
import { command, project, serve, session } from './measure.mjs';
import { get, history, ordersApi, update } from './orders.mjs';
import { range, recordedSearches, send } from './traffic.mjs';

const missed = ({ path, body }) => ({ path, body, status: 424 });

async function checkReasons(dir, expected) {
  const { stdout } = await command(dir, ['trajectory', '--json']);
  for (const [reason, count] of Object.entries(expected))
    assert.equal(stdout.split(`"reason":"${reason}"`).length - 1, count, reason);
}

async function newCalls(size) {
  const dir = await recordedSearches(size);
  const server = await serve(dir, ['replay']);
  const [first, ...others] = range(size + 1).map((n) => missed(call(size + n)));
  const figures = {
    'The first miss, among N recorded calls': await server.timed(() => send(server, [first])),
    'N `new` misses, among N recorded calls': await server.timed(() => send(server, others, 16)),
  };
  await server.stop(1);
  await checkReasons(dir, { new: size + 1 });
  return figures;
}

async function afterWrites(size) {
  const dir = project({ upstreams: { shop: await ordersApi() } });
  const writes = history(1, size);
  await session(dir, ['record'], (server) => send(server, [get(2, 0), ...writes, update(3, 1), get(4, 0)]));
  const server = await serve(dir, ['replay']);
  await send(server, writes);
  const missAll = (calls) => server.timed(() => send(server, calls.map(missed), 16));
  const figures = {
    'N `state` misses, after N writes': await missAll(range(size).map((n) => get(n % 2 ? 2 : 4))),
    'N `exhausted` misses, after N writes': await missAll(range(size).map(() => update(1))),
  };
  await server.stop(1);
  await checkReasons(dir, { state: size, exhausted: size });
  return figures;
}

export const benchmarks = {
  'misses-new': { size: 1000, measure: newCalls },
  'misses-state': { size: 300, measure: afterWrites },
};
