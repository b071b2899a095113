import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Socket } from 'node:net';
import { TLSSocket } from 'node:tls';
import { remembering } from '../../../base/remember.js';
import { Resolver } from '../../../traffic/calls/resolver.js';
import { NO_BYTES } from '../../../traffic/calls/wire.js';
import type { Transport } from '../../live/dispatcher.js';
import { SESSION_ID } from '../../session/session.js';
import { reachableHost } from '../http/addresses.js';
import type { HttpSite } from '../http/base-url.js';
import { answerOwn, refuseAsClosing, serveBaseUrl } from '../http/base-url.js';
import type { Router } from '../http/router.js';
import { type RequestDestination, sendJson, serveHttp } from '../http/serve-request.js';
import { refuseUnreadable } from '../http/unreadable.js';
import type { Authority } from './authority.js';
import { interceptVariables } from './environment.js';

const TLS_HANDSHAKE = 0x16;
const ABSOLUTE_TARGET = /^(https?:\/\/[^/?#]+)(.*)$/is;

export interface ForwardProxy {
  url: string;
  certificateFile: string;
  variables(env: NodeJS.ProcessEnv): Record<string, string>;
  close(): Promise<void>;
}

/** What the CONNECT request said, for the requests that follow inside it. */
interface Tunnel {
  origin: string;
  session: string | undefined;
}

const tunnels = new WeakMap<object, Tunnel>();

const parseUrl = remembering((origin) => (URL.canParse(origin) ? new URL(origin) : undefined));

/** A host that is no upstream. Its calls are logged under its name, and go nowhere. */
const strangerAt = remembering(
  (host) =>
    new Resolver({ name: host, kind: 'http', origin: '', basePath: '', liveInReplay: false, ignore: [] }, {}),
);

/** The user name in the proxy's URL names the session, for clients that cannot add a header. */
function sessionOf({ headers }: IncomingMessage): string | undefined {
  const [user] = Buffer.from(headers['proxy-authorization']?.split(' ')[1] ?? '', 'base64')
    .toString()
    .split(':');
  return [headers['x-toolreel-session'], user].find(
    (id): id is string => typeof id === 'string' && SESSION_ID.test(id),
  );
}

function isDropped(patterns: readonly string[], { hostname, host }: URL): boolean {
  return patterns.some((written) => {
    const pattern = written
      .trim()
      .toLowerCase()
      .replace(/^https?:\/\/|\/$/g, '');
    return pattern.startsWith('*.')
      ? hostname.endsWith(pattern.slice(1))
      : pattern === hostname || pattern === host;
  });
}

function toStranger({ plan }: HttpSite, url: URL): Omit<RequestDestination, 'session' | 'target'> {
  const resolver = strangerAt(url.host);
  if (isDropped(plan.project.config.drop, url))
    return { resolver, droppedWith: { status: 204, headers: [], body: NO_BYTES } };
  const name = url.hostname.replace(/[^a-z\d]+/g, '-').replace(/^-|-$/g, '');
  const advice = `Under "upstreams:" in the config, add ${name}: { url: "${url.origin}" } and record again. If it is telemetry, list "${url.hostname}" under "drop:".`;
  const refusal = `Toolreel did not connect to ${url.origin}: it is not one of the upstreams.`;
  if (plan.rules.isOffline) return { resolver, unusable: { status: 424, message: refusal, advice } };
  return { resolver, unusable: { status: 403, message: `${refusal} ${advice}` } };
}

function forward(
  gateway: HttpSite,
  url: URL,
  target: string,
  request: IncomingMessage,
  response: ServerResponse,
  transport: Transport | undefined,
): Promise<void> | void {
  const { addresses } = gateway;
  // With the proxy variables set, a call to TOOLREEL_URL comes this way too.
  const own = addresses.all.find(
    ({ port }) =>
      String(port) === url.port && [reachableHost(addresses.host), 'localhost'].includes(url.hostname),
  );
  if (own) return serveBaseUrl(gateway, own, request, response, target, transport);
  if (gateway.sessions.isClosing) return refuseAsClosing(response);

  const session = gateway.sessions.named(sessionOf(request) ?? tunnels.get(request.socket)?.session);
  const atOrigin = [...session.plan.resolvers.values()].filter(
    ({ upstream }) => upstream.origin === url.origin,
  );
  const under = atOrigin.filter(({ upstream }) => target.startsWith(upstream.basePath));
  const resolver =
    under.sort((a, b) => b.upstream.basePath.length - a.upstream.basePath.length)[0] ?? atOrigin[0];
  // Nothing is rewritten: the agent already uses the real origin, and may have signed it.
  return serveHttp(
    request,
    response,
    { session, target, ...(resolver ? { resolver } : toStranger(gateway, url)) },
    transport,
  );
}

/** The edge for agents whose URLs are hard-coded or signed. It never opens a tunnel to anywhere: it ends each one itself. */
export async function openForwardProxy(
  gateway: HttpSite,
  router: Router,
  authority: Authority,
  port: number,
): Promise<ForwardProxy> {
  const { addresses } = gateway;
  const sockets = new Set<Socket>();
  const called = new Set<string>();
  const listener = await router.listen(addresses.host, port, (request, response, line, transport) => {
    const [, named, rest = line] = ABSOLUTE_TARGET.exec(line) ?? [];
    const url = parseUrl(tunnels.get(request.socket)?.origin ?? named ?? '');
    if (url) {
      if (gateway.plan.rules.isOffline) called.add(url.origin);
      return forward(gateway, url, rest.startsWith('/') ? rest : `/${rest}`, request, response, transport);
    }
    if (line === '/_toolreel/ca.pem') return void response.end(authority.certificate);
    if (line.startsWith('/_toolreel/')) return answerOwn(gateway, line, undefined, response);
    sendJson(response, 400, {
      error: {
        type: 'failed',
        message: 'This is the forward proxy: use it as HTTPS_PROXY, not as a base URL.',
      },
    });
  });

  async function terminate(socket: Socket, first: Buffer, connect: IncomingMessage): Promise<void> {
    socket.pause().unshift(first);
    // Some clients tunnel plain HTTP as well.
    const secure = first[0] === TLS_HANDSHAKE;
    const url = parseUrl(`${secure ? 'https' : 'http'}://${connect.url}`);
    if (!url) throw new Error('not a host and port');
    const secureContext = secure
      ? await authority.contextFor(url.hostname.replace(/^\[|\]$/g, ''))
      : undefined;
    const inner = secureContext
      ? new TLSSocket(socket, { isServer: true, secureContext, ALPNProtocols: ['http/1.1'] })
      : socket;
    tunnels.set(inner, { origin: url.origin, session: sessionOf(connect) });
    if (secure) watchHandshake(inner, url, gateway, called);
    listener.server.emit('connection', inner);
    inner.resume();
  }

  listener.server.on('connect', (connect: IncomingMessage, socket: Socket, head: Buffer) => {
    sockets.add(socket.on('close', () => sockets.delete(socket)).on('error', () => socket.destroy()));
    socket.write('HTTP/1.1 200 Connection Established\r\n\r\n');
    const begin = (first: Buffer): void =>
      void terminate(socket, first, connect).catch(() => socket.destroy());
    if (head.length > 0) begin(head);
    else socket.once('data', begin);
  });

  refuseUnreadable(listener.server, gateway.sessions, () => strangerAt('unknown'));

  const url = `http://${reachableHost(addresses.host)}:${listener.port}`;
  return {
    url,
    certificateFile: authority.certificateFile,
    variables: (env) => interceptVariables(url, authority.certificateFile, env),
    close() {
      for (const socket of sockets) socket.destroy();
      return listener.close();
    },
  };
}

/** A client that distrusts the CA never sends its call. That must not pass unseen, or the miss would be swallowed. */
function watchHandshake(socket: Socket, url: URL, gateway: HttpSite, called: ReadonlySet<string>): void {
  if (isDropped(gateway.plan.project.config.drop, url)) return;
  const onEnd = (error?: Error): void => {
    // Node sends no alert: it finishes the handshake and hangs up. So does a pool with a connection to spare.
    const isSilent = gateway.plan.rules.isOffline && !called.has(url.origin);
    if (!isSilent && !/alert/i.test(error?.message ?? '')) return;
    gateway.sessions.addFinding(
      `a client refused Toolreel's certificate for ${url.origin}, or hung up, so its call was never seen. Make it trust the file that SSL_CERT_FILE names.`,
    );
  };
  socket.once('error', onEnd).once('end', onEnd);
}
