// Runs inside the agent's process, or a command's stand-in.
import type { Agent, request } from 'node:http';

/** A connection that has rested longer may have died unseen, as while the process was blocked. */
const REST_MS = 1000;

let client: Promise<{ agent: Agent; send: typeof request }> | undefined;
let lastUsed = 0;

/** An agent of its own goes past any proxy that the process has set up. Its idle connections let the process end. */
async function loadClient(): NonNullable<typeof client> {
  const http = await import('node:http');
  return { agent: new http.Agent({ keepAlive: true, scheduling: 'fifo' }), send: http.request };
}

/** Gives the answer's status and text. It never tries again: a request that got no answer may still have arrived. */
export async function postOnce(
  url: URL,
  body: string,
  headers: Record<string, string>,
): Promise<[number, string]> {
  client ??= loadClient();
  const { agent, send } = await client;
  if (performance.now() - lastUsed > REST_MS)
    for (const socket of Object.values(agent.freeSockets).flat()) socket?.destroy();
  lastUsed = performance.now();
  const all = { ...headers, host: url.host, 'content-type': 'application/json' };
  return new Promise((resolve, reject) => {
    send(url, { method: 'POST', agent, headers: all }, (response) => {
      const pieces: Buffer[] = [];
      response.on('data', (piece: Buffer) => pieces.push(piece)).on('error', reject);
      response.on('end', () => resolve([response.statusCode ?? 0, Buffer.concat(pieces).toString()]));
    })
      .on('error', reject)
      .end(body);
  });
}
