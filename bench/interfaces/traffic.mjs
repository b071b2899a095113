import { once } from 'node:events';
import { createServer } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import { buffer } from 'node:stream/consumers';
import { inOrder, load } from '../load.mjs';
import { answerBody, calls } from '../workload.mjs';
import { project, session } from './measure.mjs';

export const JSON_TYPE = { 'content-type': 'application/json' };
export const range = (count) => Array.from({ length: count }, (_, n) => n);

/** An API in this process. `answer(body, request, response)` gives a JSON text, or answers by itself. */
export async function startApi(answer, tls) {
  const server = (tls ? createTlsServer(tls) : createServer()).on('request', async (request, response) => {
    const text = await answer(await buffer(request), request, response);
    if (typeof text === 'string')
      response.writeHead(200, { ...JSON_TYPE, 'content-length': Buffer.byteLength(text) }).end(text);
  });
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  return `${tls ? 'https' : 'http'}://127.0.0.1:${server.address().port}`;
}

export const searchApi = (tls) => startApi((body) => answerBody(/item-\d+/.exec(body)[0]), tls);

/** Sends each call, and checks each answer. */
export const send = ({ port }, list, connections = 1) => load(port, inOrder(list), { connections });

/** A project with a recording of that many searches. */
export async function recordedSearches(count, config) {
  const dir = project({ upstreams: { shop: await searchApi() }, ...config });
  await session(dir, ['record'], (server) => send(server, calls(count), 16));
  return dir;
}

/** Records what `agent` does and replays it: two figures, each from the start of the command to its end. */
export async function bothWays(label, config, agent, again = agent) {
  const dir = project(config);
  return {
    [`${label}: record`]: await session(dir, ['record'], agent),
    [`${label}: replay`]: await session(dir, ['replay'], again),
  };
}
