import { setImmediate as nextTurn } from 'node:timers/promises';
import { ToolreelError } from '../base/errors.js';
import { Addresses, reachableHost } from './edges/http/addresses.js';
import { resolverAt, serveBaseUrl } from './edges/http/base-url.js';
import type { Listener } from './edges/http/router.js';
import { refuseUnreadable } from './edges/http/unreadable.js';
import type { ForwardProxy } from './edges/intercept/forward-proxy.js';
import type { LoggedCall } from './journal/logged-call.js';
import type { Runtime } from './runtime.js';
import type { SessionPlan } from './session/plan.js';
import { type RetirementCause, Rotation, type RotationLimits } from './session/rotation.js';
import { type ClosedSession, newSessionId, ProxySession, type SessionRules } from './session/session.js';
import { SessionTally } from './session/tally.js';

export interface GatewayOptions {
  host?: string;
  /** The first upstream's port. Without it, or with 0, free ports are picked. */
  port?: number;
  /** Also listen as a forward proxy, on the port after the upstreams'. */
  intercept?: boolean;
  /** For the default session, and those that open on first use. */
  rules?: SessionRules;
  /** Every request belongs to the default session, whatever it names: a trial's calls cannot leave its trajectory. */
  oneSession?: boolean;
  /** Sessions end by themselves, and `history` stays empty: for a process that runs for weeks. */
  rotation?: RotationLimits;
  onCall?(call: LoggedCall, session: ProxySession): void;
  onClosed?(session: ClosedSession): void;
}

export const DEFAULT_PORT = 8700;

/** One listener for each upstream, and the sessions behind them. */
export class Gateway {
  readonly addresses: Addresses;
  /** The key of every session so far, open or closed, with its id. */
  readonly history: { key: number; id: string }[] = [];
  private readonly listeners: Pick<Listener, 'close'>[] = [];
  private readonly sessions = new Map<string, ProxySession>();
  /** They take no new call, and close after their last one. */
  private readonly retiring = new Set<ProxySession>();
  private readonly rotation: Rotation | undefined;
  private readonly closing = new Map<ProxySession, Promise<ClosedSession>>();
  private readonly closedTally = new SessionTally();
  forwardProxy: ForwardProxy | undefined;
  private defaultId: string | undefined;
  isClosing = false;

  private constructor(
    readonly runtime: Runtime,
    readonly setup: SessionPlan,
    private readonly options: GatewayOptions,
  ) {
    this.addresses = new Addresses(options.host ?? setup.project.config.host ?? '127.0.0.1');
    const journalBytes = setup.project.config.limits.journalMb * 2 ** 20;
    this.rotation =
      options.rotation && new Rotation(options.rotation, journalBytes, (...ending) => this.retire(...ending));
  }

  /** For an edge that is not HTTP. */
  static withoutListeners(runtime: Runtime, setup: SessionPlan, options: GatewayOptions): Gateway {
    return new Gateway(runtime, setup, options);
  }

  static async open(runtime: Runtime, setup: SessionPlan, options: GatewayOptions = {}): Promise<Gateway> {
    const gateway = new Gateway(runtime, setup, options);
    try {
      const intercepts = options.intercept ?? setup.project.config.intercept;
      const forward = intercepts ? await import('./edges/intercept/forward-proxy.js') : undefined;
      // Making a CA takes a moment, and no listener may report health before the forward proxy can serve.
      await forward?.authorityOf(runtime);
      let next = options.port ?? 0;
      for (const upstream of setup.upstreams) {
        const address = { upstream, port: next && (upstream.port ?? next++) };
        const listener = await runtime.router.listen(gateway.addresses.host, address.port, (...request) =>
          serveBaseUrl(gateway, address, ...request),
        );
        refuseUnreadable(listener.server, gateway, (session) => resolverAt(address, gateway, session));
        address.port = listener.port;
        gateway.addresses.all.push(address);
        gateway.listeners.push(listener);
      }
      gateway.forwardProxy = await forward?.openForwardProxy(gateway, next);
    } catch (error) {
      await gateway.close();
      throw error;
    }
    return gateway;
  }

  /** A further listener that ends with this gateway. */
  own(listener: Pick<Listener, 'close'>): void {
    this.listeners.push(listener);
  }

  get hasOneSession(): boolean {
    return this.options.oneSession === true;
  }

  get openSessions(): ProxySession[] {
    return [...this.sessions.values(), ...this.retiring];
  }

  find(id: string): ProxySession | undefined {
    return this.sessions.get(id);
  }

  openSession(
    id: string = newSessionId(),
    rules = this.options.rules ?? {},
    setup = this.setup,
  ): ProxySession {
    const onCall = (call: LoggedCall, session: ProxySession): void => {
      this.runtime.logCall(call, session);
      this.rotation?.called(call, session);
      this.options.onCall?.(call, session);
    };
    try {
      const session = new ProxySession(id, setup, rules, this.runtime.journal, onCall);
      this.sessions.set(id, session);
      if (this.rotation) this.rotation.opened(session);
      else this.history.push({ key: session.key, id });
      return session;
    } catch (error) {
      this.closedTally.fault ??= `the journal cannot be written (${String(error)})`;
      throw error instanceof ToolreelError
        ? error
        : new ToolreelError('journal_unusable', this.closedTally.fault, 'Check that the disk has room.', {
            cause: error,
          });
    }
  }

  /** The session of requests that name none. It opens on first use. */
  get defaultSession(): ProxySession {
    const open = this.defaultId === undefined ? undefined : this.sessions.get(this.defaultId);
    if (open) return open;
    const { setup, options } = this;
    return options.rotation?.pooled
      ? this.openDefaultSession(undefined, { ...setup, about: { ...setup.about, pooled: true } })
      : this.openDefaultSession();
  }

  /** From now on, requests that name no session go to a new one. */
  openDefaultSession(rules?: SessionRules, setup?: SessionPlan): ProxySession {
    // A wrapped command knows its session's id, so the one that carries on keeps it.
    const session = this.openSession(this.rotation && !setup ? this.defaultId : undefined, rules, setup);
    this.defaultId = session.id;
    return session;
  }

  sessionNamed(id: string | undefined): ProxySession {
    if (id === undefined || this.options.oneSession) return this.defaultSession;
    return this.sessions.get(id) ?? this.openSession(id);
  }

  /** What an agent's process needs, on top of `base`, to reach this gateway. */
  environment(base: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
    const { TOOLREEL_CONTROL_TOKEN: _token, ...env } = base;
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
      TOOLREEL_SESSION: this.defaultSession.id,
      TOOLREEL_NOW: this.defaultSession.setup.about.now,
    };
  }

  /** All sessions so far, open or closed. */
  get tally(): SessionTally {
    const total = new SessionTally();
    total.add(this.closedTally);
    for (const session of [...this.openSessions, ...this.closing.keys()]) total.add(session.tally);
    return total;
  }

  addFinding(message: string): void {
    (this.options.oneSession ? this.defaultSession.tally : this.closedTally).findings.add(message);
  }

  private retire(session: ProxySession, cause: RetirementCause): void {
    this.sessions.delete(session.id);
    // An MCP client is still talking to the session's server, which must not start afresh under it.
    if (cause === 'full' && session.hasBelongings && !this.isClosing)
      this.openSession(session.id, session.rules, session.setup).takeOver(session);
    this.retiring.add(session);
    void session.idle().then(() => {
      if (this.retiring.has(session)) void this.closeSession(session);
    });
  }

  closeSession(session: ProxySession, endedWell = true): Promise<ClosedSession> {
    const closed =
      this.closing.get(session) ??
      session.close(endedWell).then((result) => {
        this.closing.delete(session);
        this.closedTally.add(result.tally);
        this.options.onClosed?.(result);
        this.runtime.sessionClosed(result.key, this.rotation === undefined);
        return result;
      });
    if (this.sessions.get(session.id) === session) this.sessions.delete(session.id);
    this.retiring.delete(session);
    this.rotation?.closed(session);
    this.closing.set(session, closed);
    return closed;
  }

  /** Ends every session, writes their takes, and frees the ports. */
  async close(endedWell = true): Promise<ClosedSession[]> {
    // A call that the agent fired as it exited may still wait in a socket: one turn accepts it, the next reads it.
    for (let turn = 0; turn < 3; turn++) await nextTurn();
    this.isClosing = true;
    this.rotation?.stop();
    for (const session of this.openSessions) void this.closeSession(session, endedWell);
    const closed = await Promise.all(this.closing.values());
    await Promise.all(this.listeners.map((listener) => listener.close()));
    return closed;
  }
}
