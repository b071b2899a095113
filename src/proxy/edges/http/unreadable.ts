import { type IncomingMessage, type Server, STATUS_CODES } from 'node:http';
import type { Socket } from 'node:net';
import { codeOf } from '../../../base/errors.js';
import type { Resolver } from '../../../traffic/calls/resolver.js';
import { NO_BYTES, type WireResponse } from '../../../traffic/calls/wire.js';
import { handleCall } from '../../pipeline.js';
import type { SessionRegistry } from '../../session/registry.js';
import type { ProxySession } from '../../session/session.js';
import type { Client } from '../client.js';

/** A connection that Node's HTTP server has given up on. It can only be told why. */
function bareClient(socket: Socket): Client {
  const reset = (): void => void socket.destroy();
  const send = ({ status, headers, body }: WireResponse): void => {
    const lines = [...headers, ['content-length', body.length], ['connection', 'close']];
    const head = lines.map(([name, value]) => `${name}: ${value}\r\n`).join('');
    socket.end(`HTTP/1.1 ${status} ${STATUS_CODES[status]}\r\n${head}\r\n${body}`, reset);
  };
  return { send, reset, begin: reset, write: reset, end: reset, onGone: () => {} };
}

/** Node answers some requests by itself, before any handler. They must be logged, or their miss would be swallowed. */
export function refuseUnreadable(
  server: Server,
  sessions: SessionRegistry,
  resolverFor: (session: ProxySession) => Resolver,
): void {
  const refused = new WeakSet<Socket>();
  const answer = (socket: Socket, method: string, why: string): void => {
    if (refused.has(socket)) return;
    refused.add(socket.on('error', () => {}));
    // What was sent is left out: nothing can tell which part of it is a secret.
    const request = { method, target: '/', headers: [], body: NO_BYTES };
    const unusable = { status: 400, message: `Toolreel refused the request: ${why}.` };
    try {
      const session = sessions.isClosing ? undefined : sessions.defaultSession;
      if (session)
        void handleCall(session, { resolver: resolverFor(session), request, unusable }, bareClient(socket));
    } catch {
      // A session that cannot be opened has left its fault in the tally.
      socket.destroy();
    }
  };
  server.on('clientError', (error: Error, socket: Socket) => {
    // A client that left, or never finished its request, has made no call.
    if (!/^HPE_(?!INVALID_EOF)/.test(codeOf(error) ?? '')) socket.destroy();
    else answer(socket, 'UNREADABLE', `it is not plain HTTP/1.1 (${error.message})`);
  });
  // The forward proxy has its own use for CONNECT.
  if (server.listenerCount('connect') > 0) return;
  server.on('connect', (_: IncomingMessage, socket: Socket) =>
    answer(socket, 'CONNECT', 'this port is a base URL; for a forward proxy, use --intercept'),
  );
}
