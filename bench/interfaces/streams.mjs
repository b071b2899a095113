import assert from 'node:assert/strict';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { request } from 'undici';
import { bothWays, range, startApi } from './traffic.mjs';

async function measure(size) {
  const events = range(size).map((n) => `id: ${n}\ndata: {"index":${n},"delta":{"text":"word ${n} "}}\n\n`);
  const shop = await startApi(async (_body, _request, response) => {
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    for (const event of events) await nextTurn(response.write(event));
    response.end();
  });
  return bothWays('A stream of N events', { upstreams: { shop } }, async ({ url }) => {
    const { body } = await request(`${url}/events`);
    assert.equal(await body.text(), events.join(''));
  });
}

export const benchmarks = { streams: { size: 1000, measure } };
