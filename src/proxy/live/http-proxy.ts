import type { IncomingHttpHeaders } from 'node:http';
import httpProxy from '@fastify/http-proxy';
import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import type { Dispatcher as UndiciDispatcher } from 'undici';
import type { LiveResponse, Transport } from './dispatcher.js';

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

export async function registerHttpProxy(
  fastify: FastifyInstance,
  methods: string[],
  handler: (request: FastifyRequest, reply: FastifyReply) => void,
): Promise<void> {
  await fastify.register(httpProxy, {
    // Each call names its own upstream.
    upstream: '',
    replyOptions: { getUpstream: (_request, base) => base },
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
