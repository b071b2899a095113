import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Resolver } from '../../../traffic/calls/resolver.js';
import type { Transport } from '../../live/dispatcher.js';
import type { UnusableRequest } from '../../pipeline.js';
import type { SessionPlan } from '../../session/plan.js';
import type { SessionRegistry } from '../../session/registry.js';
import { type ProxySession, SESSION_ID } from '../../session/session.js';
import { SessionTally } from '../../session/tally.js';
import { serveWrapper, WRAPPER_ROUTE } from '../own-tools/serve-wrapper.js';
import type { Address, Addresses } from './addresses.js';
import { unmounted, withPrefixesFirst } from './login-servers.js';
import { type RequestDestination, sendJson, serveHttp } from './serve-request.js';

/** What an HTTP edge needs of its gateway. */
export interface HttpSite {
  readonly plan: SessionPlan;
  readonly addresses: Addresses;
  readonly sessions: SessionRegistry;
}

const SESSION_PREFIX = /^\/_session\/([^/?]*)/;
const ABSOLUTE_TARGET = /^https?:\/\/[^/?]*/i;

const refused = (cause: string): UnusableRequest => ({
  status: 400,
  message: `Toolreel refused the request: ${cause}`,
});

/** The listener that is opened for functions alone has no API behind it. */
const toNoUpstream: Transport = async () => {
  const message =
    'no upstream is given. Pass --upstream URL, or list them under "upstreams:" in toolreel.yaml.';
  throw Object.assign(new Error(message), { code: 'ENOTFOUND' });
};

export function resolverAt({ upstream }: Address, gateway: HttpSite, session: ProxySession): Resolver {
  return (session.plan.resolvers.get(upstream.name) ?? gateway.plan.resolvers.get(upstream.name)) as Resolver;
}

export function refuseAsClosing(response: ServerResponse): void {
  sendJson(response, 410, { error: { type: 'failed', message: 'Toolreel is shutting down.' } });
}

/** The paths under `/_toolreel/`. */
export function answerOwn(
  gateway: HttpSite,
  target: string,
  id: string | undefined,
  response: ServerResponse,
): void {
  const [path] = target.split('?');
  if (path === '/_toolreel/health') {
    sendJson(response, 200, { status: 'ok' });
  } else if (path === '/_toolreel/status') {
    const tally =
      id === undefined || gateway.sessions.hasOneSession
        ? gateway.sessions.tally
        : (gateway.sessions.find(id)?.tally ?? new SessionTally());
    const status = tally.isRed ? 424 : tally.fault ? 507 : 200;
    sendJson(response, status, { mode: gateway.plan.mode, ...tally.counts });
  } else {
    sendJson(response, 404, {
      error: { type: 'not_found', message: 'Try /_toolreel/health or /_toolreel/status.' },
    });
  }
}

/** A request for a login server that an upstream has named. */
function serveLoginServer(
  request: IncomingMessage,
  response: ServerResponse,
  destination: RequestDestination,
  transport: Transport | undefined,
): Promise<void> | void {
  const { rewriting, session } = destination;
  const { origin = '', target = '' } = unmounted(destination.target) ?? {};
  if (!rewriting?.loginServers.has(origin)) {
    const unusable = destination.unusable ?? refused(`no upstream has named ${origin} as its login server.`);
    return serveHttp(request, response, { ...destination, unusable }, undefined);
  }
  // A person's login needs the server's own pages and cookies.
  if (
    !session.plan.rules.isOffline &&
    request.method === 'GET' &&
    request.headers['sec-fetch-mode'] === 'navigate'
  )
    return void response.writeHead(302, { location: origin + rewriting.inward.text(target) }).end();
  const toServer: Transport | undefined =
    transport &&
    ((upstream, sent, cancel) =>
      transport(
        { ...upstream, origin },
        { ...sent, target: unmounted(sent.target)?.target ?? target },
        cancel,
      ));
  return serveHttp(request, response, destination, toServer);
}

/** The edge for agents that are given a base URL: it finds a request's session, and how origins are swapped. */
export function serveBaseUrl(
  gateway: HttpSite,
  address: Address,
  request: IncomingMessage,
  response: ServerResponse,
  line: string,
  transport: Transport | undefined,
): Promise<void> | void {
  // Only the path of an absolute request line is ever used, and only when the line names this upstream or listener.
  const [named = ''] = line.startsWith('/') ? [] : (ABSOLUTE_TARGET.exec(line) ?? []);
  const isForeign =
    named !== '' && named.toLowerCase() !== address.upstream.origin && !named.endsWith(`:${address.port}`);
  const path = withPrefixesFirst(line.slice(named.length));
  const [prefix = '', inPath] = SESSION_PREFIX.exec(path) ?? [];
  const rest = path.slice(prefix.length);
  const target = rest.startsWith('/') ? rest : `/${rest}`;
  const id = inPath ?? (request.headers['x-toolreel-session'] as string | undefined);

  const isBadId = id !== undefined && !SESSION_ID.test(id);
  if (!isBadId && target.startsWith('/_toolreel/')) {
    const route = request.method === 'POST' && WRAPPER_ROUTE.exec(target);
    if (!route) return answerOwn(gateway, target, id, response);
    const { sessions, addresses } = gateway;
    // A run may still report while its session ends.
    const reporting = sessions.withRun(route[2] as string);
    if (!reporting && sessions.isClosing) return refuseAsClosing(response);
    const session = reporting ?? sessions.named(id);
    const listeners = addresses.storedNames(request.headers.host, prefix);
    return session.inFlight.receive(serveWrapper(session, route, listeners, request, response));
  }
  if (gateway.sessions.isClosing) return refuseAsClosing(response);

  const session = gateway.sessions.named(isBadId ? undefined : id);
  const destination: RequestDestination = {
    session,
    resolver: resolverAt(address, gateway, session),
    target,
  };
  if (isBadId)
    destination.unusable = refused('a session id has 1 to 128 letters, digits, "_", ".", ":", "@" and "-".');
  else if (isForeign)
    destination.unusable = refused(`this port serves only the upstream "${address.upstream.name}".`);
  else destination.rewriting = gateway.addresses.rewriting(address, request.headers.host, prefix, session.id);
  const way = address.upstream.kind === 'function' ? toNoUpstream : transport;
  return (unmounted(target) ? serveLoginServer : serveHttp)(request, response, destination, way);
}
