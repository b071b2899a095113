import { remembering } from '../../../base/remember.js';
import type { Upstream } from '../../../traffic/calls/call.js';
import { type OriginPair, OriginSwap } from '../../../traffic/calls/origins.js';
import type { Rewriting } from './http-client.js';
import { LoginServers } from './login-servers.js';
import { WriteBack } from './write-back.js';

export interface Address {
  upstream: Upstream;
  port: number;
}

const HOST_HEADER = /^([\w.-]+|\[[\da-f:.]+\])(?::\d{1,5})?$/i;
const LOOPBACK_NAMES = ['127.0.0.1', 'localhost', '[::1]'];

/** The name under which a program on this machine reaches a listener that is bound to `host`. */
export function reachableHost(host: string): string {
  if (host === '0.0.0.0' || host === '::') return '127.0.0.1';
  return host.includes(':') ? `[${host}]` : host;
}

export function variableFor({ name }: Pick<Upstream, 'name'>): string {
  return `TOOLREEL_URL_${name.toUpperCase().replace(/[^A-Z\d]/g, '_')}`;
}

/** Where each upstream's listener is, and so how origins are swapped. */
export class Addresses {
  readonly all: Address[] = [];
  private readonly loginServers = new LoginServers((origin) =>
    this.all.some(({ upstream }) => upstream.origin === origin),
  );
  private readonly rewritings = remembering((key) => this.buildRewriting(key));

  /** By session, for its own path prefix. They go with their session, as each may hold 70 KB of compiled patterns. */
  private readonly prefixed = new Map<string, (key: string) => Rewriting>();

  constructor(readonly host: string) {}

  forget(sessionId: string): void {
    this.prefixed.delete(sessionId);
  }

  url({ upstream, port }: Address, prefix = ''): string {
    return `http://${reachableHost(this.host)}:${port}${prefix}${upstream.basePath}`;
  }

  /** Where functions and commands send their calls. Any listener takes them. */
  toolsUrl(prefix = ''): string {
    return `http://${reachableHost(this.host)}:${this.all[0]?.port}${prefix}/_toolreel`;
  }

  /** Each listener's origin for a caller with this `Host`, with a name for it that is the same in every session. */
  storedNames(hostHeader: string | undefined, prefix: string): [url: string, name: string][] {
    const host = HOST_HEADER.exec(hostHeader ?? '')?.[1] ?? reachableHost(this.host);
    return this.all.map(({ upstream, port }) => [
      `http://${host}:${port}${prefix}`,
      `http://${upstream.name}.toolreel.invalid`,
    ]);
  }

  /** `TOOLREEL_URL` and its kin. */
  variables(prefix = ''): Record<string, string> {
    const named = this.all.flatMap((address) =>
      [variableFor(address.upstream), address.upstream.env].flatMap((name) =>
        name ? [[name, this.url(address, prefix)]] : [],
      ),
    );
    const [first] = this.all;
    return {
      ...(first && { TOOLREEL_URL: this.url(first, prefix), TOOLREEL_TOOLS_URL: this.toolsUrl(prefix) }),
      ...Object.fromEntries(named),
    };
  }

  /** For a client that called this address under this `Host`. */
  rewriting({ port }: Address, hostHeader: string | undefined, prefix: string, sessionId: string): Rewriting {
    if (prefix && !this.prefixed.has(sessionId))
      this.prefixed.set(
        sessionId,
        remembering((key) => this.buildRewriting(key)),
      );
    const rewritings = (prefix && this.prefixed.get(sessionId)) || this.rewritings;
    return rewritings(`${port} ${prefix} ${hostHeader ?? ''}`);
  }

  private buildRewriting(key: string): Rewriting {
    const [calledPort, prefix = '', hostHeader = ''] = key.split(' ');
    // A client that sets Host to the API's own name still has to be led back to the proxy.
    const namesUpstream = this.all.some(({ upstream }) =>
      upstream.origin.endsWith(`//${hostHeader.toLowerCase()}`),
    );
    const calledName =
      namesUpstream || !URL.canParse(`http://${hostHeader}`) ? undefined : HOST_HEADER.exec(hostHeader)?.[1];
    const name = calledName ?? reachableHost(this.host);
    const outward: OriginPair[] = [];
    const inward: OriginPair[] = [];
    for (const { upstream, port } of this.all) {
      const isCalled = String(port) === calledPort;
      const origin = isCalled && calledName ? `http://${hostHeader}` : `http://${name}:${port}`;
      const pair = { from: upstream.origin, to: origin + prefix, basePath: upstream.basePath };
      outward.splice(isCalled ? 0 : outward.length, 0, pair);
      for (const own of new Set([
        origin,
        ...[reachableHost(this.host), ...LOOPBACK_NAMES].map((other) => `http://${other}:${port}`),
      ])) {
        for (const from of new Set([own, own + prefix])) inward.push({ from, to: upstream.origin });
      }
    }
    const inwardSwap = new OriginSwap(inward, { alsoPercentEncoded: true });
    return {
      outward: new OriginSwap(outward),
      inward: inwardSwap,
      writeBack: new WriteBack(inwardSwap, inward),
      loginServers: this.loginServers,
      prefix,
      keepsOrigin:
        [this.host, `[${this.host}]`].some((bound) => LOOPBACK_NAMES.includes(bound)) &&
        !LOOPBACK_NAMES.includes(name.toLowerCase()),
    };
  }
}
