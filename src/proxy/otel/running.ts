import { explain } from '../../base/errors.js';
import { say } from '../../base/text/terminal.js';
import type { Journal } from '../journal/journal.js';
import type { LoggedCall } from '../journal/logged-call.js';
import type { LoggedSession } from '../journal/sessions.js';
import { trajectoryOf, trajectoryPart } from '../journal/trajectory.js';
import { Collector } from './collector.js';
import { SessionTrace } from './session-trace.js';

const GATHER_MS = 1000;

interface Traced {
  session: LoggedSession;
  trace: SessionTrace;
  /** The `seq` of each call that has ended and has no span yet. */
  waiting: Set<number>;
  hasModelCalls: boolean;
}

const warn = (fault: string): void => say(`${fault}\nThe job goes on, and the journal has every call.`);

/** Exports the sessions of this process as they go. Calls are read back from the journal, away from the agent's path. */
export class RunningExport {
  private readonly open = new Map<number, Traced>();
  private work: Promise<void> = Promise.resolve();
  private timer: NodeJS.Timeout | undefined;

  private constructor(
    private readonly collector: Collector,
    private readonly journal: () => Journal,
  ) {}

  /** Telemetry never fails a job: settings that cannot be used are only said. */
  static async start(journal: () => Journal): Promise<RunningExport | undefined> {
    try {
      return new RunningExport(await Collector.connect(warn), journal);
    } catch (error) {
      say(`no spans are exported: ${explain(error)}`);
      return undefined;
    }
  }

  private traced(key: number): Traced {
    const known = this.open.get(key);
    if (known) return known;
    const session = this.journal().sessions.byKey(key) as LoggedSession;
    const trace = new SessionTrace(this.collector.tracer, session);
    const traced = { session, trace, waiting: new Set<number>(), hasModelCalls: false };
    this.open.set(key, traced);
    return traced;
  }

  callEnded({ seq, kind }: LoggedCall, key: number): void {
    const traced = this.traced(key);
    traced.waiting.add(seq);
    traced.hasModelCalls ||= kind === 'model';
    this.timer ??= setTimeout(() => this.gather(), GATHER_MS).unref();
  }

  private later(step: () => Promise<void>): void {
    this.work = this.work.then(step).catch((error: unknown) => warn(`spans were lost: ${explain(error)}`));
  }

  private gather(): void {
    this.timer = undefined;
    for (const traced of this.open.values())
      if (traced.waiting.size > 0) this.later(() => this.addWaiting(traced));
  }

  private async addWaiting(traced: Traced): Promise<void> {
    const { session, trace, waiting } = traced;
    if (waiting.size === 0) return;
    traced.waiting = new Set();
    for await (const entry of trajectoryPart(this.journal(), session, waiting)) trace.add(entry);
  }

  sessionClosed(key: number): void {
    const traced = this.open.get(key);
    if (!traced) return;
    this.open.delete(key);
    const { session, trace, hasModelCalls } = traced;
    const closedAt = new Date().toISOString();
    this.later(async () => {
      await this.addWaiting(traced);
      // Only the whole session shows which of the calls that a model asked for never passed the proxy.
      for await (const entry of hasModelCalls ? trajectoryOf(this.journal(), session) : []) {
        if (entry.via) trace.add(entry);
        else trace.timesOf(entry);
      }
      trace.end(closedAt);
    });
  }

  async close(): Promise<void> {
    clearTimeout(this.timer);
    await this.work;
    await this.collector.close();
  }
}
