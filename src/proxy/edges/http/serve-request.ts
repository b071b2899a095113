import type { IncomingMessage, ServerResponse } from 'node:http';
import { messageOf } from '../../../base/errors.js';
import { BodyTooLarge, decodersFor, decompress } from '../../../traffic/calls/compression.js';
import type { Resolver } from '../../../traffic/calls/resolver.js';
import {
  headerPairs,
  isNamed,
  NO_BYTES,
  type WireRequest,
  withoutHeaders,
} from '../../../traffic/calls/wire.js';
import { holdsPlaceholder } from '../../../traffic/secrets/placeholder.js';
import type { Transport } from '../../live/dispatcher.js';
import type { UnusableRequest } from '../../pipeline.js';
import { type Arrival, handleCall } from '../../pipeline.js';
import type { ProxySession } from '../../session/session.js';
import { HttpClient, type Rewriting } from './http-client.js';
import { readBody } from './request-body.js';

const ENCODING: ReadonlySet<string> = new Set(['content-encoding']);

/** Where a listener has found that a request belongs. */
export interface RequestDestination extends Pick<Arrival, 'unusable' | 'dropped'> {
  session: ProxySession;
  resolver: Resolver;
  target: string;
  rewriting?: Rewriting;
}

export function sendJson(response: ServerResponse, status: number, body: unknown): void {
  response.writeHead(status, { 'content-type': 'application/json' }).end(`${JSON.stringify(body)}\n`);
}

function swappedBack(request: WireRequest, rewriting: Rewriting | undefined): WireRequest {
  if (!rewriting) return request;
  const { inward, keepsOrigin } = rewriting;
  const headers = inward.headers(request.headers);
  return {
    method: request.method,
    target: inward.text(request.target),
    headers: keepsOrigin
      ? request.headers.map((sent, at) => (isNamed(sent, 'origin') ? sent : (headers[at] ?? sent)))
      : headers,
    body: inward.body(request.body, request.headers),
  };
}

function whyUnusable(error: unknown): UnusableRequest {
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
  const { session, resolver, target, rewriting, dropped } = destination;
  const limitBytes = session.plan.project.config.limits.bodyMb * 2 ** 20;
  const sent: WireRequest = {
    method: incoming.method ?? 'GET',
    target,
    headers: headerPairs(incoming.rawHeaders),
    body: NO_BYTES,
  };
  let { unusable } = destination;
  let decoded = sent;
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
  } catch (error) {
    // A client that left before its request was whole has made no call.
    if (incoming.errored) return;
    decoded = { ...sent, body: NO_BYTES };
    unusable ??= whyUnusable(error);
  }
  if (/websocket/i.test(incoming.headers.upgrade ?? '')) {
    unusable ??= {
      status: 501,
      message: 'Toolreel refused a WebSocket upgrade: it cannot record or replay one. Use the API over HTTP.',
    };
  }
  if (session.isClosing)
    return sendJson(response, 410, { error: { type: 'failed', message: 'The session has ended.' } });

  const request = swappedBack(decoded, rewriting);
  const isAsCompressed = decoded !== sent && request.body === decoded.body && !holdsPlaceholder(decoded);
  const onward = isAsCompressed ? swappedBack({ ...sent, body: NO_BYTES }, rewriting) : undefined;
  if (onward) onward.body = sent.body;
  return handleCall(
    session,
    { resolver, request, onward, transport, unusable, dropped },
    new HttpClient(response, rewriting),
  );
}

/** Reads one HTTP request and takes it through the pipeline. */
export const serveHttp: typeof readAndHandle = (incoming, response, destination, transport) =>
  destination.session.inFlight.receive(readAndHandle(incoming, response, destination, transport));
