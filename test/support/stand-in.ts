import { createServer } from 'node:http';
import { onTestFinished } from 'vitest';

/**
 * A local model service. `serve(request)` returns `{ status, headers, body }`, `{ hang: true }` or
 * `{ reset: true }`. Replies pushed on `script` are given first; a function there may edit the usual reply.
 */
export async function standIn(serve) {
  const service = { url: '', requests: [], script: [], delayMs: 0, mostAtOnce: 0 };
  let atOnce = 0;
  const server = createServer(async (incoming, outgoing) => {
    const text = Buffer.concat(await incoming.toArray()).toString();
    const { method, url: path, headers } = incoming;
    const request = { method, path, headers, text, body: parsed(text), at: Date.now() };
    service.requests.push(request);
    service.mostAtOnce = Math.max(service.mostAtOnce, ++atOnce);
    await new Promise((wake) => setTimeout(wake, service.delayMs));
    atOnce--;

    const scripted = service.script.shift();
    const reply = typeof scripted === 'object' ? scripted : serve(request);
    if (typeof scripted === 'function') scripted(reply.body);
    if (reply.hang) return;
    if (reply.reset) return void incoming.socket.destroy();
    outgoing.writeHead(reply.status ?? 200, { 'content-type': 'application/json', ...reply.headers });
    outgoing.end(typeof reply.body === 'string' ? reply.body : JSON.stringify(reply.body));
  });
  await new Promise((listening) => server.listen(0, '127.0.0.1', listening));
  onTestFinished(() => {
    server.closeAllConnections();
    server.close();
  });
  service.url = `http://127.0.0.1:${server.address().port}`;
  return service;
}

function parsed(text) {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
