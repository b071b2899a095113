import { createServer, type IncomingMessage, METHODS, type Server, type ServerResponse } from 'node:http';
import Fastify, { type FastifyInstance, type FastifyReply, type FastifyRequest } from 'fastify';
import { explain, ToolreelError } from '../../../base/errors.js';
import type { Transport } from '../../live/dispatcher.js';
import type { Listener } from './listening.js';
import { listenOn, NO_SCHEMAS } from './listening.js';
import { sendJson } from './serve-request.js';

/** `target` is the request line's, untouched. */
export type Handler = (
  request: IncomingMessage,
  response: ServerResponse,
  target: string,
  transport: Transport | undefined,
) => Promise<void> | void;

const HANDLER = Symbol('handler');
type Routed = IncomingMessage & { [HANDLER]: Handler };
const ROUTED_METHODS = METHODS.filter((method) => method !== 'CONNECT');

/** The Fastify instance for agents' calls. Every listener of the process shares it, so one more listener costs almost nothing. */
export class Router {
  private constructor(private readonly fastify: FastifyInstance) {}

  /** Without `send`, nothing that could reach a live API is even loaded. */
  static async create(send: Transport | undefined): Promise<Router> {
    // Fastify must not judge a path, a method or a body: the API's own answer to an odd request is what gets recorded.
    const fastify = Fastify({ rewriteUrl: () => '/', exposeHeadRoutes: false, schemaController: NO_SCHEMAS });
    for (const method of ROUTED_METHODS)
      fastify.addHttpMethod(method, { hasBody: false, overrideExisting: true });
    const live = send && (await import('../../live/http-proxy.js'));

    const handler = (request: FastifyRequest, reply: FastifyReply): void => {
      const fail = (error: unknown): void => {
        // The one fault that is foreseen here is a journal with no room for a new session.
        const status = error instanceof ToolreelError ? 507 : 500;
        if (reply.raw.headersSent) reply.raw.destroy();
        else sendJson(reply.raw, status, { error: { type: 'failed', message: explain(error) } });
      };
      try {
        const transport = send && live?.throughHttpProxy(reply, send);
        (request.raw as Routed)[HANDLER](request.raw, reply.raw, request.originalUrl, transport)?.catch(fail);
      } catch (error) {
        fail(error);
      }
    };
    if (live) await live.registerHttpProxy(fastify, ROUTED_METHODS, handler);
    else fastify.route({ method: ROUTED_METHODS, url: '/', handler });
    await fastify.ready();
    return new Router(fastify);
  }

  /** A server that is not bound to a port; connections can be handed to it. */
  server(handler: Handler): Server {
    const options = {
      maxHeaderSize: 2 ** 17,
      requireHostHeader: false,
      keepAliveTimeout: 600_000,
      noDelay: true,
    };
    const route = (request: IncomingMessage, response: ServerResponse): void => {
      (request as Routed)[HANDLER] = handler;
      this.fastify.routing(request, response);
    };
    return createServer(options, route).on('checkExpectation', route);
  }

  listen(host: string, port: number, handler: Handler): Promise<Listener> {
    return listenOn(this.server(handler), host, port);
  }
}
