import type { IncomingHttpHeaders } from 'node:http';
import httpProxy from '@fastify/http-proxy';
import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import type { Dispatcher as UndiciDispatcher } from 'undici';
import type { LiveResponse, Transport } from './dispatcher.js';

const SEND = Symbol('send');
type Carrying = { [SEND]: () => Promise<LiveResponse> };

/**
 * By itself the plugin retries a 503, drops a GET's body, joins repeated headers and re-encodes the path. So it only
 * decides which headers are end to end, and our dispatcher supplies the exact path, headers and bytes.
 */
const exactDispatcher = {
  request({ headers }: { headers: Carrying }, done: (error: unknown, answer?: object) => void): void {
    headers[SEND]().then(({ body }) => done(null, { statusCode: 200, headers: {}, body }), done);
  },
};

export async function registerHttpProxy(
  fastify: FastifyInstance,
  methods: string[],
  handler: (request: FastifyRequest, reply: FastifyReply) => void,
): Promise<void> {
  await fastify.register(httpProxy, {
    upstream: 'http://upstream.invalid',
    routes: ['/'],
    httpMethods: methods,
    handler,
    undici: exactDispatcher as unknown as UndiciDispatcher,
    retryMethods: [],
    maxRetriesOn503: 0,
    disableRequestLogging: true,
  });
}

/** The transport for a request that came in on an HTTP listener. */
export function throughHttpProxy(reply: FastifyReply, send: Transport): Transport {
  return (upstream, request, cancel) =>
    new Promise((resolve, reject) => {
      const carry = (_: unknown, endToEnd: IncomingHttpHeaders): IncomingHttpHeaders & Carrying => ({
        [SEND]: () => {
          const headers = request.headers.filter(([name]) => Object.hasOwn(endToEnd, name.toLowerCase()));
          const answer = send(upstream, { ...request, headers }, cancel);
          answer.then(resolve, reject);
          return answer;
        },
      });
      // The exchange writes the reply itself, once the call is in the journal.
      reply.from('/', { rewriteRequestHeaders: carry, onResponse: () => {}, onError: () => {} });
    });
}
