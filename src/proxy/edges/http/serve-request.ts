import type { IncomingMessage, ServerResponse } from 'node:http';
import { messageOf } from '../../../base/errors.js';
import { BodyTooLarge, decodersFor, decompress } from '../../../traffic/calls/compression.js';
import type { Resolver } from '../../../traffic/calls/resolver.js';
import {
  headerPairs,
  isNamed,
  NO_BYTES,
  splitTarget,
  type WireRequest,
  withoutHeaders,
} from '../../../traffic/calls/wire.js';
import { holdsPlaceholder } from '../../../traffic/secrets/placeholder.js';
import type { Transport } from '../../live/dispatcher.js';
import type { UnusableRequest } from '../../pipeline.js';
import { type Arrival, handleCall } from '../../pipeline.js';
import type { ProxySession } from '../../session/session.js';
import { refusalResponse } from '../../sources/refusal.js';
import { enclosureOf } from '../own-tools/enclosure.js';
import { HttpClient, type Rewriting } from './http-client.js';
import { LoginClient } from './login-client.js';
import { readBody } from './request-body.js';
import { AddressStuck } from './write-back.js';

const ENCODING: ReadonlySet<string> = new Set(['content-encoding']);

/** Where a listener has found that a request belongs. */
export interface RequestDestination extends Pick<Arrival, 'unusable' | 'droppedWith'> {
  session: ProxySession;
  resolver: Resolver;
  target: string;
  rewriting?: Rewriting;
}

export function sendJson(response: ServerResponse, status: number, body: unknown): void {
  response.writeHead(status, { 'content-type': 'application/json' }).end(`${JSON.stringify(body)}\n`);
}

/** Throws AddressStuck. A model stores nothing, so only plain text is swapped for it. */
function swappedBack(request: WireRequest, { rewriting, resolver }: RequestDestination): WireRequest {
  if (!rewriting) return request;
  const { inward, writeBack, keepsOrigin } = rewriting;
  const isModel = resolver.upstream.kind === 'model';
  const headers = inward.headers(request.headers);
  return {
    method: request.method,
    target: isModel ? inward.text(request.target) : writeBack.target(request.target),
    headers: keepsOrigin
      ? request.headers.map((sent, at) => (isNamed(sent, 'origin') ? sent : (headers[at] ?? sent)))
      : headers,
    body: (isModel ? inward : writeBack).body(request.body, request.headers),
  };
}

const ADDRESS_STUCK: UnusableRequest = {
  status: 422,
  message:
    "Toolreel refused the request: it holds the proxy's address inside packed or binary data, where the API's own cannot be put back. " +
    "Use --intercept, and give the agent the API's real URL: nothing is rewritten then.",
};

const USE_HTTP = refusalResponse({
  status: 426,
  outcome: 'dropped',
  message: 'Toolreel takes model calls over HTTP only.',
});

function whyUnusable(error: unknown): UnusableRequest {
  if (error instanceof AddressStuck) return ADDRESS_STUCK;
  const tooLarge = error instanceof BodyTooLarge;
  return {
    status: tooLarge ? 413 : 400,
    message: `Toolreel refused the request: ${tooLarge ? '' : 'its body cannot be decoded: '}${messageOf(error)}.`,
  };
}

async function readAndHandle(
  incoming: IncomingMessage,
  response: ServerResponse,
  destination: RequestDestination,
  transport: Transport | undefined,
): Promise<void> {
  const { session, resolver, target, rewriting } = destination;
  const limitBytes = session.plan.project.config.limits.bodyMb * 2 ** 20;
  const sent: WireRequest = {
    method: incoming.method ?? 'GET',
    target,
    headers: headerPairs(incoming.rawHeaders),
    body: NO_BYTES,
  };
  const enclosure = enclosureOf(session.runs, incoming);
  let { unusable } = destination;
  let decoded = sent;
  let request: WireRequest;
  let onward: WireRequest | undefined;
  try {
    sent.body = await readBody(incoming, limitBytes);
    const decoders =
      incoming.headers['content-encoding'] && sent.body.length > 0
        ? decodersFor(sent.headers, limitBytes)
        : [];
    if (decoders.length > 0)
      decoded = {
        ...sent,
        headers: withoutHeaders(sent.headers, ENCODING),
        body: await decompress(sent.body, decoders, limitBytes),
      };
    request = swappedBack(decoded, destination);
    if (decoded !== sent && request.body === decoded.body && !holdsPlaceholder(decoded))
      onward = { ...swappedBack({ ...sent, body: NO_BYTES }, destination), body: sent.body };
  } catch (error) {
    // A client that left before its request was whole has made no call.
    if (incoming.errored) return;
    request = { ...sent, target: rewriting?.inward.text(target) ?? target, body: NO_BYTES };
    unusable ??= whyUnusable(error);
  }
  const isWebSocket = /websocket/i.test(incoming.headers.upgrade ?? '');
  // Codex tries a WebSocket first, and on 426 sends the same request over HTTP. Other sockets have no such fallback.
  const willFallBack =
    isWebSocket && resolver.upstream.kind === 'model' && !/realtime|bidi/i.test(splitTarget(target)[0]);
  if (isWebSocket) {
    unusable ??= {
      status: 501,
      message: 'Toolreel refused a WebSocket upgrade: it cannot record or replay one. Use the API over HTTP.',
    };
  }
  if (session.isClosing)
    return sendJson(response, 410, { error: { type: 'failed', message: 'The session has ended.' } });

  const droppedWith = willFallBack ? USE_HTTP : destination.droppedWith;
  const client = new HttpClient(response, rewriting);
  await handleCall(
    session,
    { resolver, request, onward, transport, unusable, droppedWith, enclosure },
    rewriting ? new LoginClient(client, rewriting, resolver.upstream, target) : client,
  );
}

/** Reads one HTTP request and takes it through the pipeline. */
export const serveHttp: typeof readAndHandle = (incoming, response, destination, transport) =>
  destination.session.inFlight.receive(readAndHandle(incoming, response, destination, transport));
