import { sum } from '../../../base/arithmetic.js';
import { ToolreelError } from '../../../base/errors.js';
import { displayPath } from '../../../base/files/display-path.js';
import { plural } from '../../../base/text/figures.js';
import { creditsOfToolCall, modelSpending, totalTokens } from '../../../evaluation/grader/spending.js';
import { pricesOf } from '../../../evaluation/runs/fingerprints.js';
import { runFolder } from '../../../evaluation/runs/latest.js';
import { readRun } from '../../../evaluation/runs/run.js';
import type { Measure, Summary } from '../../../evaluation/runs/summary.js';
import {
  isDone,
  readTrajectory,
  readTrialRecord,
  slotsOf,
  type TrialRecord,
} from '../../../evaluation/runs/trial.js';
import type { Project } from '../../../project/config/project.js';
import type { TrajectoryEntry } from '../../../project/trajectory/entry.js';
import { failureOf, toolCallsIn } from '../../../project/trajectory/tool-calls.js';
import { Journal } from '../../../proxy/journal/journal.js';
import { withJournal } from '../../../proxy/journal/open.js';
import { trajectoryOf } from '../../../proxy/journal/trajectory.js';

/** What an agent did lately, measured as the grader measures a trial. */
export class Recent {
  /** Where it comes from, in words. */
  source = '';
  sessions = 0;
  calls = 0;
  failedCalls = 0;
  readonly tools = new Map<string, number>();
  readonly models = new Set<string>();
  /** One value for each session that was one run of the agent and measured the figure. */
  readonly figures = new Map<Measure, number[]>();

  constructor(private readonly config: Project['config']) {}

  add(trajectory: readonly TrajectoryEntry[], isOneRun: boolean, reported?: TrialRecord['reported']): void {
    const calls = toolCallsIn(trajectory);
    const { steps, inputTokens, outputTokens, usd, model } = modelSpending(trajectory, reported);
    this.sessions++;
    this.calls += calls.length;
    this.failedCalls += calls.filter(failureOf).length;
    for (const { entry } of calls) this.tools.set(entry.tool, (this.tools.get(entry.tool) ?? 0) + 1);
    for (const id of model?.split(', ') ?? []) this.models.add(id);
    if (!isOneRun) return;
    const pricing = { prices: pricesOf(this.config), chargeFailedCalls: this.config.chargeFailedCalls };
    const credits = sum(calls.map((call) => creditsOfToolCall(call, pricing)));
    const figures = {
      calls: calls.length,
      steps,
      credits,
      tokens: totalTokens(inputTokens, outputTokens),
      usd,
    };
    for (const [measure, value] of Object.entries(figures) as [Measure, number | null][]) {
      if (value !== null && this.figures.get(measure)?.push(value) === undefined)
        this.figures.set(measure, [value]);
    }
  }
}

function fromRun({ config }: Project, dir: string): Recent {
  const recent = new Recent(config);
  for (const slot of slotsOf(readRun(dir)))
    if (isDone(dir, slot)) recent.add(readTrajectory(dir, slot), true, readTrialRecord(dir, slot).reported);
  recent.source = `${plural(recent.sessions, 'trial')} of ${displayPath(dir)}`;
  return recent;
}

async function fromJournal(project: Project, limit: number, since: string): Promise<Recent> {
  const recent = new Recent(project.config);
  if (!Journal.existsIn(project)) return recent;
  await withJournal(project, async (journal) => {
    for (const session of journal.sessions.observed(limit)) {
      if (session.closedAt && session.closedAt < since) continue;
      const trajectory: TrajectoryEntry[] = [];
      for await (const entry of trajectoryOf(journal, session)) trajectory.push(entry);
      // A session that is still open has not made all its calls.
      const isOneRun = !session.about.pooled && session.closedAt !== undefined;
      if (trajectory.length > 0) recent.add(trajectory, isOneRun);
    }
  });
  recent.source = plural(recent.sessions, 'observed session');
  return recent;
}

function latestRun(project: Project): string | undefined {
  try {
    return runFolder(project, undefined);
  } catch (error) {
    if (error instanceof ToolreelError) return undefined;
    throw error;
  }
}

/** The run that was named; else the sessions observed since the baseline; else the latest run, if it is a later one. */
export async function recentWork(
  project: Project,
  baseline: Summary,
  { run, sessions }: { run?: string; sessions: number },
): Promise<Recent | undefined> {
  if (run) return fromRun(project, run);
  const since = baseline.run?.startedAt ?? '';
  const observed = await fromJournal(project, sessions, since);
  if (observed.sessions > 0) return observed;
  const latest = latestRun(project);
  return latest && readRun(latest).startedAt > since ? fromRun(project, latest) : undefined;
}
