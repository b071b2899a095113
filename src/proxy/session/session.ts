import { randomBytes } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { explain } from '../../base/errors.js';
import type { CallPattern, Override } from '../../project/config/rules.js';
import { Overrides } from '../../traffic/calls/overrides.js';
import { listingChanges, listingPins } from '../../traffic/mcp/recorded-listings.js';
import type { Take } from '../../traffic/recordings/format.js';
import { newTakeId, type TakeDestination } from '../../traffic/recordings/write.js';
import { reviewAndAdd, type TakeReview } from '../../traffic/replay/review.js';
import { ReplayState } from '../../traffic/replay/state.js';
import { Redactor } from '../../traffic/secrets/redactor.js';
import type { Rewriting } from '../edges/http/http-client.js';
import type { Journal } from '../journal/journal.js';
import type { LoggedCall } from '../journal/logged-call.js';
import { saveSessionTake } from '../journal/takes.js';
import type { SessionPlan } from './plan.js';
import { SessionLog } from './session-log.js';
import { SessionTally } from './tally.js';

/** What a case adds to the project's policy. */
export interface SessionRules {
  overrides?: readonly Override[];
  /** Calls that are blocked, whatever the policy says. */
  never?: readonly CallPattern[];
  /** Calls that the policy holds for approval, and that may go ahead. */
  approved?: readonly CallPattern[];
}

export interface ClosedSession {
  id: string;
  key: number;
  tally: SessionTally;
  saved?: SavedTake;
}

export interface SavedTake {
  take: Take;
  review: TakeReview;
  /** The recording that it was meant for. */
  askedFor: string;
  /** `--fresh` was asked for, but the old takes stay. */
  keptOld: boolean;
}

/** How long a call that is still on its way may take to finish once its session ends. */
const CLOSE_GRACE_MS = 2000;

export const SESSION_ID = /^[\w.:@-]{1,128}$/;

export function newSessionId(): string {
  return randomBytes(6).toString('hex');
}

/** One agent run against the proxy, with its own replay state, secrets and trajectory. */
export class ProxySession {
  readonly tally = new SessionTally();
  readonly redactor: Redactor;
  readonly replay: ReplayState;
  readonly overrides: Overrides;
  readonly log: SessionLog;
  /** The `seq` of the newest call. */
  arrived = 0;
  hasWrittenLive = false;
  /** For its own path prefix. They go when it does, as each may hold 70 KB of compiled patterns. */
  rewritings: ((key: string) => Rewriting) | undefined;
  /** What is waiting or streaming now, each with the way to end it at once. A stream is not waited for. */
  private readonly pending = new Set<{ cancel(): void; isStream: boolean }>();
  /** What lives as long as the session. The object is the key under which its owners keep it. */
  belongings: { cleanups: (() => Promise<void> | void)[] } = { cleanups: [] };
  private hasHandedOver = false;
  private running = 0;
  private receiving = 0;
  private readonly idleWaiters: (() => void)[] = [];
  private readonly plan: TakeDestination | undefined;
  private closing: Promise<ClosedSession> | undefined;

  constructor(
    readonly id: string,
    readonly setup: SessionPlan,
    readonly rules: SessionRules,
    private readonly journal: Journal,
    readonly onCall: (call: LoggedCall, session: ProxySession) => void,
  ) {
    const { mode, about, index, target } = setup;
    this.redactor = new Redactor(
      setup.secrets,
      mode === 'replay' ? index.standIns.recordedInPlain : undefined,
    );
    this.replay = new ReplayState(index);
    this.overrides = new Overrides(rules.overrides ?? []);
    // An interrupted take never replaces anything: `replaces` is added only when the session ends well.
    this.plan = target && { ...target, id: newTakeId(), replaces: undefined };
    const key = journal.sessions.open({
      id,
      mode,
      about,
      plan: this.plan,
      owner: journal.owner,
      startedAt: new Date().toISOString(),
    });
    this.log = new SessionLog(journal, key, this.redactor);
  }

  get key(): number {
    return this.log.key;
  }

  get findings(): Set<string> {
    return this.tally.findings;
  }

  get isClosing(): boolean {
    return this.closing !== undefined;
  }

  /** Closing waits for every call between `enter` and `leave`. */
  enter(): void {
    this.running++;
  }

  leave(): void {
    this.running--;
    this.wakeIfIdle();
  }

  /** Counts a request from its first byte: a session that ends by itself waits for it. */
  async receive(request: Promise<void>): Promise<void> {
    this.receiving++;
    try {
      await request;
    } finally {
      this.receiving--;
      this.wakeIfIdle();
    }
  }

  private wakeIfIdle(): void {
    if (!this.isBusy) for (const wake of this.idleWaiters.splice(0)) wake();
  }

  get isBusy(): boolean {
    return this.running + this.receiving > 0;
  }

  /** Settles once no call is on its way. */
  idle(): Promise<void> {
    return this.isBusy ? new Promise((wake) => this.idleWaiters.push(wake)) : Promise.resolve();
  }

  /** Returns the way to withdraw it. */
  cancelOnClose(waiting: { cancel(): void; isStream: boolean }): () => void {
    this.pending.add(waiting);
    return () => this.pending.delete(waiting);
  }

  /** For what lives as long as the session, such as a server process. */
  afterLastCall(cleanup: () => Promise<void> | void): void {
    this.belongings.cleanups.push(cleanup);
  }

  get hasBelongings(): boolean {
    return this.belongings.cleanups.length > 0;
  }

  takeOver(earlier: ProxySession): void {
    this.belongings = earlier.belongings;
    earlier.hasHandedOver = true;
  }

  /** `endedWell` lets its take replace the old ones under `--fresh`. */
  close(endedWell = true): Promise<ClosedSession> {
    this.closing ??= this.drain().then(() => this.finish(endedWell));
    return this.closing;
  }

  private async drain(): Promise<void> {
    if (this.running > 0) {
      const idle = this.idle();
      const deadline = performance.now() + CLOSE_GRACE_MS;
      while (this.running > 0) {
        await Promise.race([idle, sleep(50)]);
        for (const waiting of this.pending)
          if (waiting.isStream || performance.now() > deadline) waiting.cancel();
      }
    }
    for (const cleanup of this.hasHandedOver ? [] : this.belongings.cleanups) await cleanup();
  }

  private finish(endedWell: boolean): ClosedSession {
    const closed: ClosedSession = { id: this.id, key: this.key, tally: this.tally };
    try {
      this.log.scrub();
      closed.saved = this.saveTake(endedWell && !this.tally.fault && this.tally.outcomes.failed === 0);
      this.journal.sessions.close(this.key);
    } catch (error) {
      const kept = this.plan
        ? '\nThe calls are safe in the journal, and the next toolreel command writes the take.'
        : '';
      this.tally.fault ??= explain(error) + kept;
    }
    return closed;
  }

  private noteOtherListing(take: Take, name: string): void {
    const { index, pins } = this.setup;
    const earlier = index.takes.flatMap(({ file }) => (file.recording === name ? [file] : []));
    const changes = listingChanges(listingPins(earlier, pins), take);
    if (changes.length === 0) return;
    const cause = `tools/list has changed since "${name}" was recorded, so Toolreel did not add the take to it:`;
    this.findings.add([cause, ...changes, `Record again with "toolreel record ${name} --fresh".`].join('\n'));
  }

  /** It tells `drift` which declared variable goes where. */
  private credentialVariables(): Take['variables'] {
    const found: NonNullable<Take['variables']> = {};
    for (const name of this.setup.project.config.redact.env) {
      const value = process.env[name];
      for (const [upstream, placeholder] of value ? this.redactor.vault.suppliedAs(value) : [])
        found[upstream] = { ...found[upstream], [placeholder]: name };
    }
    return Object.keys(found).length > 0 ? found : undefined;
  }

  private saveTake(mayReplace: boolean): SavedTake | undefined {
    const { target, index } = this.setup;
    if (!this.plan || !target) return undefined;
    const old = target.replaces ?? [];
    // Taking over the newest take's file makes the diff show what changed, rather than two whole files.
    const plan =
      old.length > 0 && mayReplace ? { ...this.plan, id: old.at(-1) as string, replaces: old } : this.plan;
    if (plan !== this.plan) this.journal.sessions.replan(this.key, plan);
    const variables = this.credentialVariables();
    const take = saveSessionTake(
      { ...plan, variables },
      this.journal.calls.readWithoutArgs(this.key),
      new Date().toISOString(),
    );
    if (!take) return undefined;
    if (plan.replaces) target.replaces = undefined;
    if (take.recording !== target.name) this.noteOtherListing(take, target.name);
    return {
      take,
      review: reviewAndAdd(index, take),
      askedFor: target.name,
      keptOld: old.length > 0 && !mayReplace,
    };
  }
}
