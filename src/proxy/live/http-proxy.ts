import { type IncomingHttpHeaders, type IncomingMessage, METHODS, type ServerResponse } from 'node:http';
import httpProxy from '@fastify/http-proxy';
import Fastify, { type FastifyReply } from 'fastify';
import type { Dispatcher as UndiciDispatcher } from 'undici';
import { NO_SCHEMAS } from '../edges/http/listening.js';
import type { LiveResponse, Transport } from './dispatcher.js';

/** Calls back with the transport for this request. */
export type Routing = (
  request: IncomingMessage,
  response: ServerResponse,
  handle: (transport?: Transport) => void,
) => void;

const HANDLE = Symbol('handle');
type Routed = IncomingMessage & { [HANDLE]: (transport: Transport) => void };
const ROUTED_METHODS = METHODS.filter((method) => method !== 'CONNECT');

const SEND = Symbol('send');
type Carrying = { [SEND]: (origin: string) => Promise<LiveResponse> };

/** Fastify refuses a higher status, although APIs such as LinkedIn's send 999. */
const HIGHEST_STATUS = 599;

/**
 * The plugin addresses the upstream and drops the headers that are not end to end. By itself it would also drop a GET's
 * body, join repeated headers and re-encode the path, so this dispatcher supplies the exact path, headers and bytes.
 */
const exactDispatcher = {
  request(
    { origin, headers }: { origin: string; headers: Carrying },
    done: (error: unknown, answer?: object) => void,
  ): void {
    headers[SEND](origin).then(({ status, body }) => {
      if (status <= HIGHEST_STATUS) done(null, { statusCode: status, headers: {}, body });
    }, done);
  },
};

/** The transport for a request that came in on an HTTP listener. */
function throughHttpProxy(reply: FastifyReply, send: Transport): Transport {
  return (upstream, request, cancel) =>
    new Promise((resolve, reject) => {
      const carry = (_: unknown, endToEnd: IncomingHttpHeaders): IncomingHttpHeaders & Carrying => ({
        [SEND]: (origin) => {
          const headers = request.headers.filter(([name]) => Object.hasOwn(endToEnd, name.toLowerCase()));
          const answer = send({ ...upstream, origin }, { ...request, headers }, cancel);
          answer.then(resolve, reject);
          return answer;
        },
      });
      // The pipeline writes the reply itself, once the call is in the journal.
      reply.from('/', {
        getUpstream: () => upstream.origin,
        rewriteRequestHeaders: carry,
        onResponse: () => {},
        onError: () => {},
      });
    });
}

/** One Fastify instance for all the listeners of a process that calls live APIs. */
export async function routingThroughHttpProxy(send: Transport): Promise<Routing> {
  // Fastify must not judge a path, a method or a body: the API's own answer to an odd request is what gets recorded.
  const fastify = Fastify({ rewriteUrl: () => '/', exposeHeadRoutes: false, schemaController: NO_SCHEMAS });
  for (const method of ROUTED_METHODS)
    fastify.addHttpMethod(method, { hasBody: false, overrideExisting: true });
  await fastify.register(httpProxy, {
    // Each call names its own upstream.
    upstream: '',
    replyOptions: { getUpstream: (_request, base) => base },
    routes: ['/'],
    httpMethods: ROUTED_METHODS,
    handler: (request, reply) => (request.raw as Routed)[HANDLE](throughHttpProxy(reply, send)),
    undici: exactDispatcher as unknown as UndiciDispatcher,
    retryMethods: [],
    maxRetriesOn503: 0,
    disableRequestLogging: true,
  });
  await fastify.ready();
  return (request, response, handle) => {
    (request as Routed)[HANDLE] = handle;
    fastify.routing(request, response);
  };
}
