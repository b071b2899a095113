import type { Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { codeOf, messageOf, ToolreelError } from '../../../base/errors.js';

/** No route has a schema. Saying so spares Fastify from loading two compilers. */
const unused = (): never => {
  throw new Error('routes have no schemas');
};

export const NO_SCHEMAS = { compilersFactory: { buildValidator: unused, buildSerializer: unused } };

function listenFault(error: unknown, host: string, port: number): ToolreelError {
  const next =
    codeOf(error) === 'EADDRINUSE'
      ? 'Stop what is using it, or choose another port.'
      : 'Check --host and --port.';
  const cause = codeOf(error) === 'EADDRINUSE' ? `port ${port} is in use` : messageOf(error);
  return new ToolreelError('cannot_listen', `cannot listen on ${host}:${port}: ${cause}`, next, {
    cause: error,
  });
}

export interface Listener {
  server: Server;
  port: number;
  close(): Promise<void>;
}

export async function listenOn(server: Server, host: string, port: number): Promise<Listener> {
  await new Promise<void>((resolve, reject) => {
    server.once('error', (error) => reject(listenFault(error, host, port)));
    server.listen({ host, port, backlog: 4096 }, resolve);
  });
  const close = (): Promise<void> =>
    new Promise((resolve) => {
      server.close(() => resolve());
      server.closeAllConnections();
    });
  return { server, port: (server.address() as AddressInfo).port, close };
}
