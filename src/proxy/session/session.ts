import { randomBytes } from 'node:crypto';
import { explain } from '../../base/errors.js';
import type { CallPattern, Override } from '../../project/config/rules.js';
import { forbiddingRules, type Guards } from '../../project/rules/policy.js';
import { AdvisedReplay } from '../../traffic/advice/advised-replay.js';
import { IdempotencyKeys } from '../../traffic/calls/idempotency.js';
import { Overrides } from '../../traffic/calls/overrides.js';
import type { Recognition } from '../../traffic/replay/hidden/recognition.js';
import { Redactor } from '../../traffic/secrets/redactor.js';
import { SessionDrivers } from '../drivers.js';
import { namingDamage } from '../journal/database.js';
import type { Journal } from '../journal/journal.js';
import type { LoggedCall } from '../journal/logged-call.js';
import { ModelWatch, mayNameAskedCall } from '../models/watch.js';
import type { SessionState } from '../sources/source.js';
import { CallsInFlight } from './in-flight.js';
import { OpenRuns } from './open-runs.js';
import type { SessionPlan } from './plan.js';
import { SessionLog } from './session-log.js';
import type { SavedTake } from './take-writer.js';
import { TakeWriter } from './take-writer.js';
import { SessionTally } from './tally.js';

/** What a case adds to the project's policy. */
export interface SessionRules {
  overrides?: readonly Override[];
  /** Calls that are blocked, whatever the policy says. */
  never?: readonly CallPattern[];
  /** Calls that the policy holds for approval, and that may go ahead. */
  approved?: readonly CallPattern[];
  /** What the grader will look for. Only the proxy can hold that against real values. */
  expected?: readonly CallPattern[];
}

export interface ClosedSession {
  id: string;
  key: number;
  tally: SessionTally;
  saved?: SavedTake;
}

export const SESSION_ID = /^[\w.:@-]{1,128}$/;

export function newSessionId(): string {
  return randomBytes(6).toString('hex');
}

/** One agent run against the proxy, with its own replay state, secrets and trajectory. */
export class ProxySession implements SessionState {
  readonly tally = new SessionTally();
  readonly idempotencyKeys = new IdempotencyKeys();
  readonly inFlight = new CallsInFlight();
  readonly runs = new OpenRuns();
  readonly redactor: Redactor<Recognition>;
  readonly replay: AdvisedReplay;
  readonly overrides: Overrides;
  readonly guards: Guards;
  /** All that may be asked about a call, now or by the grader. */
  readonly patterns: readonly CallPattern[];
  /** Those of them that can stop a call. */
  readonly forbidding: readonly CallPattern[];
  /** Absent when no model is among the upstreams, or no rule could concern what one asks for. */
  readonly models: ModelWatch | undefined;
  readonly log: SessionLog;
  /** The turn of the case's conversation. */
  turn = 0;
  drivers = new SessionDrivers();
  arrived = 0;
  hasWrittenLive = false;
  workspace: string | undefined;

  private hasHandedOver = false;
  private takeWriter: TakeWriter | undefined;
  private closing: Promise<ClosedSession> | undefined;

  constructor(
    readonly id: string,
    readonly plan: SessionPlan,
    readonly rules: SessionRules,
    private readonly journal: Journal,
    private readonly onCall: (call: LoggedCall, session: ProxySession) => void,
  ) {
    const { mode, about, index, target } = plan;
    const recorded = plan.servesRecorded ? index.standIns.forSession(!plan.rules.isOffline) : undefined;
    this.redactor = new Redactor(plan.secrets, recorded);
    this.replay = new AdvisedReplay(index, this.redactor);
    this.overrides = new Overrides(rules.overrides ?? []);
    this.guards = { policy: plan.project.config.policy, never: rules.never, approved: rules.approved };
    const { never = [], approved = [], overrides = [], expected = [] } = rules;
    this.patterns = [...this.guards.policy, ...never, ...approved, ...overrides, ...expected];
    this.forbidding = forbiddingRules(this.guards);
    const isWatched = this.patterns.length > 0 && plan.upstreams.some(({ kind }) => kind === 'model');
    this.models = isWatched ? new ModelWatch(this.guards, this.patterns, plan.upstreams) : undefined;
    this.takeWriter = target && new TakeWriter(plan, target, journal);
    const key = journal.sessions.open({
      id,
      mode,
      about,
      plan: this.takeWriter?.destination,
      owner: journal.owner,
      startedAt: new Date().toISOString(),
    });
    this.log = new SessionLog(journal, key, this.redactor, target && plan.salt);
  }

  get key(): number {
    return this.log.key;
  }

  get isClosing(): boolean {
    return this.closing !== undefined;
  }

  /** Whether the proxy must know of a call that a model asks for before the agent does. */
  get actsOnAskedCalls(): boolean {
    const { policy } = this.guards;
    const concernsRequests =
      policy.some(({ decision }) => decision !== 'allow') && policy.some(mayNameAskedCall);
    const patterns = [...(this.rules.overrides ?? []), ...(this.guards.never ?? [])];
    return concernsRequests || patterns.some(mayNameAskedCall);
  }

  /** Hears of each call once it is on disk. */
  callEnded(call: LoggedCall): void {
    this.tally.count(call);
    this.onCall(call, this);
  }

  /** Carries on with the servers that an earlier session started. */
  takeOver(earlier: ProxySession): void {
    this.drivers = earlier.drivers;
    earlier.hasHandedOver = true;
  }

  /** Its calls stay in the journal, and become no take. */
  discardTake(): void {
    this.takeWriter = undefined;
  }

  /** `endedWell` lets its take replace the old ones under `--fresh`. */
  close(endedWell = true): Promise<ClosedSession> {
    this.closing ??= this.finish(endedWell);
    return this.closing;
  }

  private async finish(endedWell: boolean): Promise<ClosedSession> {
    const { id, key, tally } = this;
    await this.inFlight.drain();
    if (!this.hasHandedOver) await this.drivers.close();
    const closed: ClosedSession = { id, key, tally };
    try {
      this.log.scrub();
      closed.saved = this.takeWriter?.save(this, endedWell && !tally.fault && tally.outcomes.failed === 0);
      this.journal.sessions.close(key);
      this.journal.calls.forget(key);
    } catch (error) {
      const kept = '\nThe calls are safe in the journal, and the next toolreel command writes the take.';
      const named = namingDamage(this.journal.dataDir, error);
      tally.fault ??= explain(named) + (this.takeWriter && named === error ? kept : '');
    }
    return closed;
  }
}
