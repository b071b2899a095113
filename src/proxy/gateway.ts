import { setImmediate as nextTurn } from 'node:timers/promises';
import { runsInAgent } from '../project/config/proxy.js';
import { CommandStandIns } from './edges/commands/stand-ins.js';
import { Addresses, reachableHost } from './edges/http/addresses.js';
import type { HttpSite } from './edges/http/base-url.js';
import { resolverAt, serveBaseUrl } from './edges/http/base-url.js';
import type { Listener } from './edges/http/listening.js';
import { refuseUnreadable } from './edges/http/unreadable.js';
import type { ForwardProxy } from './edges/intercept/forward-proxy.js';
import { refuseRunningLoopback } from './edges/intercept/loopback.js';
import type { Runtime } from './runtime.js';
import type { SessionPlan } from './session/plan.js';
import type { RegistryOptions } from './session/registry.js';
import { SessionRegistry } from './session/registry.js';
import type { ClosedSession } from './session/session.js';

export interface GatewayOptions extends RegistryOptions {
  host?: string;
  /** The first upstream's port. Without it, or with 0, free ports are picked. */
  port?: number;
  /** Also listen as a forward proxy, on the port after the upstreams'. */
  intercept?: boolean;
  /** Replay through the forward proxy even while an upstream on this machine is running. */
  allowLoopback?: boolean;
  /** The agent arrives by an edge that is not HTTP, so no port is opened. */
  withoutListeners?: boolean;
}

export const DEFAULT_PORT = 8700;

/** The listeners that lead to one set of sessions: one for each upstream, and the forward proxy. */
export class Gateway implements HttpSite {
  readonly addresses: Addresses;
  readonly sessions: SessionRegistry;
  forwardProxy: ForwardProxy | undefined;
  standIns: CommandStandIns | undefined;
  private readonly listeners: Pick<Listener, 'close'>[] = [];

  private constructor(
    readonly runtime: Runtime,
    readonly plan: SessionPlan,
    options: GatewayOptions,
  ) {
    this.addresses = new Addresses(options.host ?? plan.project.config.host ?? '127.0.0.1');
    this.sessions = new SessionRegistry(runtime, plan, {
      ...options,
      onClosed: (closed) => {
        this.addresses.forget(closed.id);
        options.onClosed?.(closed);
      },
    });
  }

  static async open(runtime: Runtime, plan: SessionPlan, options: GatewayOptions = {}): Promise<Gateway> {
    const gateway = new Gateway(runtime, plan, options);
    try {
      if (!options.withoutListeners) await gateway.listen(options);
    } catch (error) {
      await gateway.close();
      throw error;
    }
    return gateway;
  }

  private async listen({
    port = 0,
    intercept = this.plan.project.config.intercept,
    allowLoopback = this.plan.project.config.allowLoopback,
  }: GatewayOptions): Promise<void> {
    const { runtime, addresses } = this;
    if (intercept && this.plan.rules.isOffline && !allowLoopback)
      await refuseRunningLoopback(this.plan.upstreams);
    // Making a CA takes a moment, and no listener may report health before the forward proxy can serve.
    const authority = intercept ? await runtime.authority() : undefined;
    let next = port;
    const { upstreams, functions, project } = this.plan;
    const served = upstreams.filter(({ kind }) => !runsInAgent(kind));
    for (const upstream of served.length > 0 ? served : [functions.upstream]) {
      const address = { upstream, port: next && (upstream.port ?? next++) };
      const listener = await runtime.router.listen(addresses.host, address.port, (...request) =>
        serveBaseUrl(this, address, ...request),
      );
      refuseUnreadable(listener.server, this.sessions, (session) => resolverAt(address, this, session));
      address.port = listener.port;
      addresses.all.push(address);
      this.own(listener);
    }
    const commands = upstreams.filter(({ kind }) => kind === 'command').map(({ name }) => name);
    if (commands.length > 0) {
      this.standIns = new CommandStandIns(commands, addresses.toolsUrl(), project.root);
      this.own(this.standIns);
    }
    if (!authority) return;
    const { openForwardProxy } = await import('./edges/intercept/forward-proxy.js');
    this.forwardProxy = await openForwardProxy(this, runtime.router, authority, next);
    this.own(this.forwardProxy);
  }

  /** A further listener that ends with this gateway. */
  own(listener: Pick<Listener, 'close'>): void {
    this.listeners.push(listener);
  }

  /** What an agent's process needs, on top of `base`, to reach this gateway. */
  environment(base: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
    const { TOOLREEL_CONTROL_TOKEN: _token, ...env } = base;
    const { id, plan } = this.sessions.defaultSession;
    // Behind a corporate proxy, the agent must still reach the listeners directly.
    const bypass = [env.no_proxy ?? env.NO_PROXY, reachableHost(this.addresses.host)]
      .filter(Boolean)
      .join(',');
    const hasProxy =
      Object.keys(env).some((name) => /^(http|all)_proxy$/i.test(name)) && !bypass.startsWith('*');
    return {
      ...env,
      ...(hasProxy && { NO_PROXY: bypass, no_proxy: bypass }),
      ...this.forwardProxy?.variables(env),
      ...this.addresses.variables(),
      ...this.standIns?.variables(env),
      TOOLREEL_SESSION: id,
      TOOLREEL_NOW: plan.about.now,
    };
  }

  /** Ends every session, writes their takes, and frees the ports. */
  async close(endedWell = true): Promise<ClosedSession[]> {
    // A call that the agent fired as it exited may still wait in a socket: one turn accepts it, the next reads it.
    for (let turn = 0; turn < 3; turn++) await nextTurn();
    const closed = await this.sessions.closeAll(endedWell);
    await Promise.all(this.listeners.map((listener) => listener.close()));
    return closed;
  }
}
