import { explain, ToolreelError } from '../../base/errors.js';
import { namingDamage } from '../journal/database.js';
import type { LoggedCall } from '../journal/logged-call.js';
import type { Runtime } from '../runtime.js';
import type { SessionPlan } from './plan.js';
import type { RetirementCause, RotationLimits } from './rotation.js';
import { Rotation } from './rotation.js';
import type { ClosedSession, SessionRules } from './session.js';
import { newSessionId, ProxySession } from './session.js';
import { SessionTally } from './tally.js';

export interface RegistryOptions {
  /** For the default session, and those that open on first use. */
  rules?: SessionRules;
  /** Every request belongs to the default session, whatever it names: a trial's calls cannot leave its trajectory. */
  oneSession?: boolean;
  /** Sessions end by themselves, and `history` stays empty: for a process that runs for weeks. */
  rotation?: RotationLimits;
  onCall?(call: LoggedCall, session: ProxySession): void;
  onClosed?(session: ClosedSession): void;
}

/** The sessions behind one gateway: it opens, finds and closes them. */
export class SessionRegistry {
  /** The key of every session so far, open or closed, with its id. */
  readonly history: { key: number; id: string }[] = [];
  isClosing = false;
  private readonly byId = new Map<string, ProxySession>();
  /** They take no new call, and close after their last one. */
  private readonly retiring = new Set<ProxySession>();
  private readonly closing = new Map<ProxySession, Promise<ClosedSession>>();
  private readonly closedTally = new SessionTally();
  private readonly rotation: Rotation | undefined;
  private defaultId: string | undefined;

  constructor(
    private readonly runtime: Runtime,
    private readonly plan: SessionPlan,
    private readonly options: RegistryOptions,
  ) {
    const journalBytes = plan.project.config.limits.journalMb * 2 ** 20;
    this.rotation =
      options.rotation && new Rotation(options.rotation, journalBytes, (...ending) => this.retire(...ending));
  }

  get hasOneSession(): boolean {
    return this.options.oneSession === true;
  }

  get allOpen(): ProxySession[] {
    return [...this.byId.values(), ...this.retiring];
  }

  find(id: string): ProxySession | undefined {
    return this.byId.get(id);
  }

  /** The session that waits for this run of a function or command. */
  withRun(runId: string): ProxySession | undefined {
    if (!/^\d+-/.test(runId)) return undefined;
    return [...this.allOpen, ...this.closing.keys()].find(({ runs }) => runs.find(runId));
  }

  open(id: string = newSessionId(), rules = this.options.rules ?? {}, plan = this.plan): ProxySession {
    const onCall = (call: LoggedCall, session: ProxySession): void => {
      this.runtime.logCall(call, session);
      this.rotation?.called(call, session);
      this.options.onCall?.(call, session);
    };
    try {
      const session = new ProxySession(id, plan, rules, this.runtime.journal, onCall);
      this.byId.set(id, session);
      if (this.rotation) this.rotation.opened(session);
      else this.history.push({ key: session.key, id });
      return session;
    } catch (thrown) {
      const error = namingDamage(this.runtime.project.dataDir, thrown);
      this.closedTally.fault ??= `the journal cannot be written (${explain(error)})`;
      if (error instanceof ToolreelError) throw error;
      throw new ToolreelError('journal_unusable', this.closedTally.fault, 'Check that the disk has room.', {
        cause: error,
      });
    }
  }

  /** The session of requests that name none. It opens on first use. */
  get defaultSession(): ProxySession {
    const open = this.defaultId === undefined ? undefined : this.byId.get(this.defaultId);
    if (open) return open;
    const { plan, options } = this;
    return options.rotation?.pooled
      ? this.openDefault(undefined, { ...plan, about: { ...plan.about, pooled: true } })
      : this.openDefault();
  }

  /** From now on, requests that name no session go to a new one. */
  openDefault(rules?: SessionRules, plan?: SessionPlan): ProxySession {
    // A wrapped command knows its session's id, so the one that carries on keeps it.
    const session = this.open(this.rotation && !plan ? this.defaultId : undefined, rules, plan);
    this.defaultId = session.id;
    return session;
  }

  named(id: string | undefined): ProxySession {
    if (id === undefined || this.options.oneSession) return this.defaultSession;
    return this.byId.get(id) ?? this.open(id);
  }

  /** All sessions so far, open or closed. */
  get tally(): SessionTally {
    const total = new SessionTally();
    total.add(this.closedTally);
    for (const session of [...this.allOpen, ...this.closing.keys()]) total.add(session.tally);
    return total;
  }

  addFinding(message: string): void {
    (this.options.oneSession ? this.defaultSession.tally : this.closedTally).findings.add(message);
  }

  private retire(session: ProxySession, cause: RetirementCause): void {
    this.byId.delete(session.id);
    if (cause === 'full' && session.drivers.runServers && !this.isClosing)
      this.open(session.id, session.rules, session.plan).takeOver(session);
    this.retiring.add(session);
    void session.inFlight.idle().then(() => {
      if (this.retiring.has(session)) void this.close(session);
    });
  }

  close(session: ProxySession, endedWell = true): Promise<ClosedSession> {
    const closed =
      this.closing.get(session) ??
      session.close(endedWell).then((result) => {
        this.closing.delete(session);
        this.closedTally.add(result.tally);
        this.options.onClosed?.(result);
        this.runtime.sessionClosed(result.key, this.rotation === undefined);
        return result;
      });
    if (this.byId.get(session.id) === session) this.byId.delete(session.id);
    this.retiring.delete(session);
    this.rotation?.closed(session);
    this.closing.set(session, closed);
    return closed;
  }

  /** Ends every session, writes their takes, and opens no more. */
  closeAll(endedWell: boolean): Promise<ClosedSession[]> {
    this.isClosing = true;
    this.rotation?.stop();
    for (const session of this.allOpen) void this.close(session, endedWell);
    return Promise.all(this.closing.values());
  }
}
