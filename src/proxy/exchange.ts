import { explain } from '../base/errors.js';
import type { Decision, Override } from '../project/config/rules.js';
import type { NamedCall } from '../project/rules/call-names.js';
import { largeArgsIn } from '../traffic/calls/body.js';
import type { Call, Upstream } from '../traffic/calls/call.js';
import { effectShownBy } from '../traffic/calls/effect.js';
import type { Client } from './edges/client.js';
import type { LoggedCall } from './journal/logged-call.js';
import type { OpenWork } from './session/in-flight.js';
import { type Enclosure, parentIn } from './session/open-runs.js';
import type { ProxySession } from './session/session.js';
import type { AnswerFacts, PendingCall } from './sources/source.js';

export class JournalFailed extends Error {}

const OVERRIDE_KINDS = ['respond', 'patch', 'reset', 'delay'] as const;

/** One call on its way through the pipeline. The sources see it only as a `PendingCall`. */
export class Exchange implements PendingCall {
  decision: Decision = 'allow';
  override: Override | undefined;
  enclosure: Enclosure | undefined;
  named: NamedCall;
  private readonly seq: number;
  private readonly startedAt = Date.now();
  private readonly started = performance.now();
  private readonly redactedAt: number;

  constructor(
    readonly session: ProxySession,
    readonly upstream: Upstream,
    readonly call: Call,
    private readonly client: Pick<Client, 'onGone' | 'numbered'>,
  ) {
    const { tool, args, kind, effect, aliases } = call;
    const request = { method: call.request.method, target: call.request.target };
    this.named = { upstream: call.upstream, tool, args, kind, effect, aliases, request, turn: session.turn };
    this.seq = ++session.arrived;
    client.numbered?.(this.seq);
    this.redactedAt = session.redactor.vault.copies.size;
  }

  get isInWorkspace(): boolean {
    return this.upstream.liveInWorkspace === true && this.session.workspace !== undefined;
  }

  /** The `seq` of the recorded function or command that made this call. */
  get parent(): number | undefined {
    return this.enclosure && parentIn(this.enclosure, this.call);
  }

  elapsed(): number {
    return performance.now() - this.started;
  }

  onGone(listener: () => void): void {
    this.client.onGone(listener);
  }

  cancelOnClose(work: OpenWork): () => void {
    return this.session.inFlight.cancelOnClose(work);
  }

  wait(ms: number): Promise<boolean> {
    return new Promise((resolve) => {
      const end = (ranOut: boolean): void => {
        clearTimeout(timer);
        withdraw();
        resolve(ranOut);
      };
      const timer = Number.isFinite(ms) ? setTimeout(end, ms, true) : undefined;
      const withdraw = this.cancelOnClose({ cancel: () => end(false), isStream: true });
      this.onGone(() => end(false));
    });
  }

  /** Every field is spelled out: a spread would cost more than all the rest. */
  private logged(facts: AnswerFacts): LoggedCall & Record<Exclude<keyof AnswerFacts, 'isOpen'>, unknown> {
    const { call, named, override } = this;
    const { isOpen } = facts;
    const isChanged = override && !isOpen && (facts.outcome === 'live' || facts.outcome === 'replayed');
    return {
      seq: this.seq,
      parent: this.parent,
      inWorkspace: this.isInWorkspace || undefined,
      turn: named.turn || undefined,
      upstream: call.upstream,
      protocol: call.protocol.name,
      kind: facts.outcome === 'dropped' ? 'protocol' : call.kind,
      tool: call.tool,
      args: call.args,
      argsAreBody: call.args === call.body.value && call.body.format === 'json',
      argsInBody: largeArgsIn(call.body, call.request.body.length, call.args),
      aliases: named.aliases?.length ? named.aliases : undefined,
      realMatches: named.realMatches,
      effect: effectShownBy(call, facts.response?.status),
      decision: this.decision,
      startedAt: this.startedAt,
      at: call.protocol.keepsConnection ? Math.round(this.started * 100) / 100 : undefined,
      durationMs: Math.round(this.elapsed() * 10) / 10,
      request: call.request,
      override:
        override && OVERRIDE_KINDS.find((kind) => override[kind] !== undefined && override[kind] !== false),
      answeredAfter: facts.answeredAfter ?? (isOpen ? undefined : this.session.arrived),
      outcome: isChanged ? 'overridden' : facts.outcome,
      response: facts.response,
      given: facts.given,
      error: facts.error,
      source: facts.source,
      raced: facts.raced,
      approximate: facts.approximate,
      explored: facts.explored,
      renamed: facts.renamed,
      miss: facts.miss,
      inDoubt: facts.inDoubt,
      asked: facts.asked,
      withheld: facts.withheld,
    };
  }

  /** Settles once the call is on disk. One that is still open is then in the trajectory even if this process dies. */
  async log(facts: AnswerFacts): Promise<void> {
    const { session, call, override } = this;
    const logged = this.logged(facts);
    try {
      await session.log.write(logged, this.redactedAt);
    } catch (error) {
      throw new JournalFailed(`the journal cannot be written (${explain(error)})`);
    }
    if (facts.isOpen) return;
    if (logged.effect === 'write' && facts.response && !logged.source && this.enclosure)
      this.enclosure.run.hasWritten = true;
    if (logged.effect === 'write' && facts.outcome === 'live') session.hasWrittenLive = true;
    // A chain of requests is one call, so it uses an override once.
    if (override && facts.response && call.protocol.resultOf?.(facts.response).isInterim)
      session.overrides.giveBack(override);
    session.callEnded(logged);
  }
}
