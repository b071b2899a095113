import assert from 'node:assert/strict';
import { request } from 'undici';
import { atRandom, load } from '../load.mjs';
import { freePort } from '../servers.mjs';
import { calls } from '../workload.mjs';
import { serve } from './measure.mjs';
import { range, recordedSearches, send } from './traffic.mjs';

const STEPS = 10;
const TOKEN = 'bench-control-token';
const known = calls(10_000);

async function along(server, step) {
  const megabytes = [];
  for (const _ of range(STEPS)) {
    await step();
    megabytes.push((await server.usage()).nowMb);
  }
  await server.stop();
  return megabytes;
}

async function manyCalls(dir, count) {
  const server = await serve(dir, ['replay']);
  const pick = atRandom(known);
  return along(server, () => {
    let left = count / STEPS;
    return load(server.port, () => left-- > 0 && pick());
  });
}

async function manySessions(dir, count) {
  const port = await freePort();
  const server = await serve(dir, ['replay', '--control-port', port], { TOOLREEL_CONTROL_TOKEN: TOKEN });
  const control = async (method, path) => {
    const headers = { authorization: `Bearer ${TOKEN}` };
    return (await request(`http://127.0.0.1:${port}/sessions${path}`, { method, headers })).body.json();
  };
  return along(server, async () => {
    for (const _ of range(count / STEPS)) {
      const { id } = await control('POST', '');
      const path = `/_session/${id}/v1/tools/search`;
      const own = range(5).map(atRandom(known));
      await send(
        server,
        own.map(({ body, answer }) => ({ path, body, answer })),
      );
      assert.equal((await control('DELETE', `/${id}`)).calls, own.length);
    }
  });
}

/** Each row is the resident memory after every tenth of the work, with 10,000 calls recorded. */
export async function measureMemory() {
  const dir = await recordedSearches(known.length);
  return {
    '1,000,000 replayed calls': await manyCalls(dir, 1_000_000),
    '10,000 sessions of 5 calls': await manySessions(dir, 10_000),
  };
}
