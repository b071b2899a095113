import { messageOf } from '../base/errors.js';
import type { Decision, Override } from '../project/config/rules.js';
import type { Call, Refusal, Upstream } from '../traffic/calls/call.js';
import { patched } from '../traffic/calls/overrides.js';
import type { WireRequest, WireResponse } from '../traffic/calls/wire.js';
import type { Client } from './client.js';
import type { LoggedCall } from './journal/logged-call.js';
import type { ProxySession } from './session/session.js';

export type Ending = Pick<LoggedCall, 'outcome'> &
  Partial<
    Pick<
      LoggedCall,
      'response' | 'given' | 'error' | 'source' | 'raced' | 'miss' | 'inDoubt' | 'answeredAfter'
    >
  >;

export function refusalResponse({ status, outcome, message }: Refusal): WireResponse {
  return {
    status,
    headers: [
      ['content-type', 'application/json'],
      ['x-toolreel-outcome', outcome],
      ['x-should-retry', 'false'],
    ],
    body: Buffer.from(JSON.stringify({ error: { type: outcome, message } })),
  };
}

export class JournalFailed extends Error {}

/** One call on its way through: it is logged first, and answered after. */
export class Exchange {
  readonly seq: number;
  decision: Decision = 'allow';
  override: Override | undefined;
  /** The API's own answer, redacted, once it is logged. */
  answer: WireResponse | undefined;
  private readonly startedAt = Date.now();
  private readonly started = performance.now();
  private readonly redactedAt: number;

  /** `raw` is the request as the API would get it. Only the live mode reads it. */
  constructor(
    readonly session: ProxySession,
    readonly upstream: Upstream,
    public call: Call,
    readonly raw: WireRequest,
    public client: Client,
  ) {
    this.seq = ++session.arrived;
    this.redactedAt = session.redactor.vault.copies.size;
  }

  readonly elapsed = (): number => performance.now() - this.started;

  private logged(ending: Ending): LoggedCall {
    const { call, override } = this;
    const changed =
      override &&
      (['respond', 'patch', 'reset', 'delay'] as const).find(
        (kind) => override[kind] !== undefined && override[kind] !== false,
      );
    return {
      seq: this.seq,
      upstream: call.upstream,
      protocol: call.protocol.name,
      kind: call.kind,
      tool: call.tool,
      args: call.args,
      aliases: call.aliases.length > 0 ? call.aliases : undefined,
      effect: call.effect,
      decision: this.decision,
      startedAt: this.startedAt,
      at: call.protocol.name === 'mcp' ? Math.round(this.started * 100) / 100 : undefined,
      durationMs: Math.round(this.elapsed() * 10) / 10,
      request: call.request,
      override: changed,
      ...ending,
    };
  }

  private async write(logged: LoggedCall): Promise<void> {
    try {
      await this.session.log.write(logged, this.redactedAt);
    } catch (error) {
      throw new JournalFailed(`the journal cannot be written (${messageOf(error)})`);
    }
  }

  /** Logs a call that has not ended, so that it is in the trajectory even if this process dies. */
  logProgress(ending: Ending): Promise<void> {
    return this.write(this.logged(ending));
  }

  /** Settles once the call is on disk; only then may its answer end. */
  async log(ending: Ending): Promise<void> {
    const { session } = this;
    const wasDelayed = this.override && (ending.outcome === 'live' || ending.outcome === 'replayed');
    const logged = this.logged({
      answeredAfter: session.arrived,
      ...ending,
      outcome: wasDelayed ? 'overridden' : ending.outcome,
    });
    await this.write(logged);
    this.answer = logged.response;
    session.tally.calls++;
    session.tally.outcomes[logged.outcome]++;
    session.onCall(logged, session);
  }

  /** The answer after the override's `patch`, if there is one. */
  patch(response: WireResponse): WireResponse | undefined {
    const patch = this.override?.patch;
    return patch === undefined ? undefined : (this.call.protocol.patch ?? patched)(response, patch);
  }

  async refuse(refusal: Refusal, ending?: Partial<Ending>): Promise<void> {
    const given = this.call.protocol.refuse?.(refusal, this.call) ?? refusalResponse(refusal);
    await this.log({
      outcome: refusal.outcome,
      given,
      error: ending?.miss ? undefined : refusal.message,
      ...ending,
    });
    this.client.send(given);
  }

  /** Waits, but not past the end of the session or of the client's patience. Says whether the wait ran out. */
  wait(ms: number): Promise<boolean> {
    return new Promise((resolve) => {
      const end = (ranOut: boolean): void => {
        clearTimeout(timer);
        withdraw();
        resolve(ranOut);
      };
      const timer = Number.isFinite(ms) ? setTimeout(end, ms, true) : undefined;
      const withdraw = this.session.cancelOnClose({ cancel: () => end(false), isStream: true });
      this.client.onGone(() => end(false));
    });
  }
}
