import { createServer, request as httpRequest } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import { buffer } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';

/**
 * A real API on loopback. The handler gets the request with its `body`, and the raw response; what it returns, if
 * anything, is sent as JSON.
 */
export async function startApi(handler, { tls = undefined } = {}) {
  const api = { requests: [], connections: 0, url: '', port: 0, stop: undefined };
  const listener = async (incoming, response) => {
    const { method, url, headers, rawHeaders } = incoming;
    const body = await buffer(incoming).catch(() => Buffer.alloc(0));
    const request = { method, url, headers, rawHeaders, body, json: () => JSON.parse(body.toString()) };
    api.requests.push(request);
    const answer = await handler(request, response);
    if (answer === undefined || answer === response || response.headersSent) return;
    response.setHeader('content-type', 'application/json').end(JSON.stringify(answer));
  };
  const server = tls ? createTlsServer(tls, listener) : createServer(listener);
  server.on('connection', () => api.connections++);
  await new Promise((listening) => server.listen(0, '127.0.0.1', listening));
  api.port = server.address().port;
  api.url = tls ? `https://localhost:${api.port}` : `http://127.0.0.1:${api.port}`;
  api.stop = () => {
    server.close();
    server.closeAllConnections();
  };
  onTestFinished(api.stop);
  return api;
}

/** One request with exactly this path, these headers and these bytes. It follows and decodes nothing. */
export function send(
  base,
  path,
  { method = undefined, headers = {}, body = undefined, json = undefined, onData = undefined } = {},
) {
  const bytes = json === undefined ? body : JSON.stringify(json);
  const type = json === undefined ? {} : { 'content-type': 'application/json' };
  const length = bytes === undefined ? {} : { 'content-length': Buffer.byteLength(bytes) };
  const { hostname, port, pathname } = new URL(base);
  const options = {
    hostname,
    port,
    path: pathname.replace(/\/$/, '') + path,
    method: method ?? (bytes === undefined ? 'GET' : 'POST'),
    headers: { ...type, ...length, ...headers },
    agent: false,
  };
  return new Promise((resolve, reject) => {
    const request = httpRequest(options, (response) => {
      const pieces = [];
      response.on('data', (piece) => {
        pieces.push(piece);
        onData?.(piece, request);
      });
      response.on('error', () => {});
      response.on('close', () => {
        const body = Buffer.concat(pieces);
        const { statusCode: status, headers, rawHeaders, trailers, complete } = response;
        resolve({
          status,
          headers,
          rawHeaders,
          trailers,
          complete,
          body,
          text: body.toString(),
          json: () => JSON.parse(body.toString()),
        });
      });
    });
    request.on('error', reject).end(bytes);
  });
}
