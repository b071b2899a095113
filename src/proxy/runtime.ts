import type { Logger } from 'pino';
import type { Project } from '../project/config/project.js';
import type { TrajectoryEntry } from '../project/trajectory/entry.js';
import { Router } from './edges/http/router.js';
import type { Authority } from './edges/intercept/authority.js';
import { namingDamage } from './journal/database.js';
import { Journal } from './journal/journal.js';
import type { LoggedCall } from './journal/logged-call.js';
import { trajectoryOf } from './journal/trajectory.js';
import type { Dispatcher } from './live/dispatcher.js';
import type { RunningExport } from './otel/running.js';
import { wantsSpans } from './otel/settings.js';
import type { SessionPlan } from './session/plan.js';
import { goesLive } from './session/plan.js';

export interface RuntimeOptions {
  /** Write one JSON line to stderr for each call. */
  log?: boolean;
}

/** Sessions closed this lately stay in the journal whatever its size: their trajectories are about to be read. */
const RECENT_SESSIONS_KEPT = 64;
const LIMIT_CHECK_MS = 1000;

/** What all gateways of a process share: the router, the journal and the way out. */
export class Runtime {
  private openJournal: Journal | undefined;
  private openingAuthority: Promise<Authority> | undefined;
  private spans: RunningExport | undefined;
  private readonly recent = new Set<number>();
  private nextLimitCheck = performance.now() + LIMIT_CHECK_MS;

  private constructor(
    readonly project: Project,
    readonly router: Router,
    readonly dispatcher: Dispatcher | undefined,
    private readonly logger: Logger | undefined,
  ) {}

  /** Unless a plan has a live source, nothing that could reach an API is even loaded. */
  static async start(
    project: Project,
    plans: readonly SessionPlan[],
    { log }: RuntimeOptions = {},
  ): Promise<Runtime> {
    const dispatcher = plans.some(goesLive)
      ? new (await import('./live/dispatcher.js')).Dispatcher(project.config.limits)
      : undefined;
    const logger = log ? (await import('pino')).default({ base: undefined }, process.stderr) : undefined;
    const runtime = new Runtime(project, await Router.create(dispatcher?.send), dispatcher, logger);
    if (wantsSpans()) {
      const { RunningExport } = await import('./otel/running.js');
      runtime.spans = await RunningExport.start(() => runtime.journal);
    }
    return runtime;
  }

  /** It opens on first use, so a start that fails leaves nothing on disk. */
  get journal(): Journal {
    this.openJournal ??= new Journal(this.project);
    return this.openJournal;
  }

  /** The project's CA, for the forward proxy. */
  authority(): Promise<Authority> {
    // Opening the journal makes the data folder, private and ignored by git, before the key goes in.
    this.openingAuthority ??= import('./edges/intercept/authority.js').then(({ openAuthority }) =>
      openAuthority(this.journal.dataDir),
    );
    return this.openingAuthority;
  }

  async *trajectory(session: { key: number; id: string }): AsyncGenerator<TrajectoryEntry> {
    try {
      yield* trajectoryOf(this.journal, session);
    } catch (error) {
      throw namingDamage(this.project.dataDir, error);
    }
  }

  logCall(call: LoggedCall, { key, id: session }: { key: number; id: string }): void {
    const { seq, upstream, tool, outcome, durationMs, response, given, miss, error } = call;
    this.spans?.callEnded(call, key);
    const level = outcome === 'unrecorded' || outcome === 'failed' ? 'warn' : 'info';
    this.logger?.[level](
      {
        session,
        seq,
        upstream,
        tool,
        outcome,
        status: (given ?? response)?.status,
        durationMs,
        reason: miss?.reason,
        error,
      },
      'call',
    );
  }

  sessionClosed(key: number, willBeRead: boolean): void {
    this.spans?.sessionClosed(key);
    if (!willBeRead) this.recent.clear();
    this.recent.add(key);
    for (const oldest of this.recent) if (this.recent.size > RECENT_SESSIONS_KEPT) this.recent.delete(oldest);
    if (!willBeRead || performance.now() >= this.nextLimitCheck) this.enforceLimit(this.recent);
  }

  private enforceLimit(keep: ReadonlySet<number>): void {
    try {
      this.openJournal?.enforceLimit(keep);
    } catch {
      // Nothing is lost if old sessions stay a while longer.
    }
    this.nextLimitCheck = performance.now() + LIMIT_CHECK_MS;
  }

  async close(): Promise<void> {
    await this.dispatcher?.close();
    await this.spans?.close();
    this.enforceLimit(new Set([...this.recent].slice(-1)));
    this.openJournal?.close();
  }
}
