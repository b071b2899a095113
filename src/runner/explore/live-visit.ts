import { ToolreelError } from '../../base/errors.js';
import type { Case } from '../../project/config/cases.js';
import { throughSession } from '../../proxy/edges/in-process.js';
import type { LoggedCall } from '../../proxy/journal/logged-call.js';
import { LiveApis } from '../../proxy/live/live-apis.js';
import type { Runtime } from '../../proxy/runtime.js';
import type { SessionPlan } from '../../proxy/session/plan.js';
import { SessionRegistry } from '../../proxy/session/registry.js';
import type { ProxySession } from '../../proxy/session/session.js';
import type { Call, Upstream } from '../../traffic/calls/call.js';
import type { WireResponse } from '../../traffic/calls/wire.js';
import type { Take } from '../../traffic/recordings/format.js';
import type { ReplayIndex } from '../../traffic/replay/index.js';
import { OwnIdempotencyKeys } from './own-idempotency-keys.js';
import { inputOf } from './survey.js';

/** One session of the proxy in which `explore` is the agent. So policy, redaction and the journal hold as ever. */
export class LiveVisit {
  private readonly sessions: SessionRegistry;
  private readonly session: ProxySession;
  private readonly apis: LiveApis;
  private readonly logged: LoggedCall[] = [];
  private readonly idempotencyKeys = new OwnIdempotencyKeys((own, recorded) =>
    this.session.redactor.vault.copies.add(own, recorded),
  );

  /** The requests that it gets have the placeholders of `recorded`. */
  constructor(
    runtime: Runtime,
    private readonly plan: SessionPlan,
    one: Case,
    recorded: ReplayIndex,
  ) {
    this.sessions = new SessionRegistry(runtime, plan, {
      rules: { never: one.expect.never, approved: one.approve },
      onCall: (call) => this.logged.push(call),
    });
    this.session = this.sessions.defaultSession;
    this.session.redactor.learnTrial(process.env, one.id, inputOf(one));
    this.apis = new LiveApis(plan.project, [], throughSession(this.session, runtime.dispatcher?.send));
    this.apis.credentials.learnFrom(recorded.identities);
  }

  upstreamOf(call: Call): Upstream {
    return this.plan.upstreams.find(({ name }) => name === call.upstream) as Upstream;
  }

  /** The call as the journal has it, once it is answered or blocked. */
  last(call: Call): LoggedCall | undefined {
    return this.logged.findLast(({ kind }) => kind === call.kind);
  }

  /** Throws when no answer comes. */
  async send(call: Call): Promise<WireResponse> {
    this.logged.length = 0;
    const request = this.idempotencyKeys.requestOf(call);
    const response = await this.apis.send(this.upstreamOf(call), { ...call, request });
    const error = this.session.tally.fault ?? this.logged.find(({ outcome }) => outcome === 'failed')?.error;
    if (error)
      throw new ToolreelError('upstream_failed', error.replace(/^Toolreel got no whole answer[^:]*: /, ''));
    return response;
  }

  /** `isTrusted` saves what it found, and gives that. */
  async close(isTrusted: boolean): Promise<Take | undefined> {
    if (!isTrusted) this.session.discardTake();
    await this.apis.close();
    const { tally, saved } = await this.sessions.close(this.session);
    if (tally.fault) throw new ToolreelError('journal_unusable', tally.fault);
    return saved?.take;
  }
}
