import { createServer, type IncomingMessage, type Server, type ServerResponse } from 'node:http';
import { explain, ToolreelError } from '../../../base/errors.js';
import type { Transport } from '../../live/dispatcher.js';
import type { Routing } from '../../live/http-proxy.js';
import type { Listener } from './listening.js';
import { listenOn } from './listening.js';
import { sendJson } from './serve-request.js';

/** `target` is the request line's, untouched. */
export type Handler = (
  request: IncomingMessage,
  response: ServerResponse,
  target: string,
  transport: Transport | undefined,
) => Promise<void> | void;

function fail(response: ServerResponse, error: unknown): void {
  // The one fault that is foreseen here is a journal with no room for a new session.
  const status = error instanceof ToolreelError ? 507 : 500;
  if (response.headersSent) response.destroy();
  else sendJson(response, status, { error: { type: 'failed', message: explain(error) } });
}

/** Makes the servers for agents' calls. They share one way to the live APIs, so one more listener costs almost nothing. */
export class Router {
  private constructor(private readonly routing: Routing) {}

  /** Without `send`, nothing that could reach a live API is even loaded. */
  static async create(send: Transport | undefined): Promise<Router> {
    if (!send) return new Router((_request, _response, handle) => handle());
    const { routingThroughHttpProxy } = await import('../../live/http-proxy.js');
    return new Router(await routingThroughHttpProxy(send));
  }

  /** A server that is not bound to a port; connections can be handed to it. */
  server(handler: Handler): Server {
    const options = {
      maxHeaderSize: 2 ** 17,
      requireHostHeader: false,
      // The client decides when an idle connection ends, and TCP finds one whose client is gone.
      keepAliveTimeout: 0,
      keepAlive: true,
      noDelay: true,
    };
    const route = (request: IncomingMessage, response: ServerResponse): void => {
      const target = request.url ?? '/';
      this.routing(request, response, (transport) => {
        try {
          handler(request, response, target, transport)?.catch((error) => fail(response, error));
        } catch (error) {
          fail(response, error);
        }
      });
    };
    return createServer(options, route).on('checkExpectation', route);
  }

  listen(host: string, port: number, handler: Handler): Promise<Listener> {
    return listenOn(this.server(handler), host, port);
  }
}
