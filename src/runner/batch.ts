import { setMaxListeners } from 'node:events';
import { mkdtempSync, realpathSync } from 'node:fs';
import { availableParallelism, tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { plural } from '../base/text/figures.js';
import type { Allowance } from '../evaluation/grader/allowance.js';
import type { OpenRun } from '../evaluation/runs/lifecycle.js';
import { type Slot, writeTrial } from '../evaluation/runs/trial.js';
import type { Case } from '../project/config/cases.js';
import type { Project } from '../project/config/project.js';
import { type Subject, subjectsOf } from '../project/config/suite.js';
import type { Runtime } from '../proxy/runtime.js';
import type { SessionPlan } from '../proxy/session/plan.js';
import { describeTake } from '../proxy/session/wording.js';
import { type Assignment, type Attempt, removeScratch } from './attempt.js';
import { BatchResult } from './batch-result.js';
import type { CasePlans } from './case-plans.js';
import { cover, dropIfIdle } from './coverage.js';
import { type SubjectEnvironment, subjectEnvironment } from './environment.js';
import type { RunOptions } from './options.js';
import { Progress } from './progress.js';
import { openStage, type Stage } from './stage.js';
import { runTrial } from './trial.js';
import { Workspace } from './workspace.js';

/** Agents mostly wait for a model, so even a small machine runs this many. */
const LEAST_DEFAULT_CONCURRENCY = 4;

/** What a command keeps from one batch of trials to the next. */
export interface RunContext {
  project: Project;
  options: RunOptions;
  /** Every case of the project. */
  cases: readonly Case[];
  setups: CasePlans;
  allowance: Allowance;
}

export function concurrencyOf({ project, options }: RunContext): number {
  if (options.record || options.attach) return 1;
  const usual = Math.max(LEAST_DEFAULT_CONCURRENCY, availableParallelism());
  return options.concurrency ?? project.config.concurrency ?? usual;
}

/** Runs some trials of a run into its folder. */
export class Batch {
  readonly outcome: BatchResult;
  readonly progress: Progress;
  private readonly stage: Stage;
  private readonly stopping = new AbortController();
  private readonly scratch = realpathSync(mkdtempSync(join(tmpdir(), 'toolreel-')));
  private readonly cases: Map<string, Case>;
  private readonly subjects = new Map<string, { subject: Subject; environment: SubjectEnvironment }>();
  private readonly workspaces = new Map<string | undefined, Workspace>();

  constructor(
    readonly suite: RunContext,
    readonly open: OpenRun,
    private readonly runtime: Runtime,
  ) {
    const { project, options, cases } = suite;
    this.outcome = new BatchResult(options, project.config.gate);
    this.progress = new Progress(options, open.run.subjects.length > 1);
    this.stage = openStage(runtime, options);
    this.cases = new Map(cases.map((one) => [one.id, one]));
    for (const [name, subject] of Object.entries(subjectsOf(project.config)))
      this.subjects.set(name, { subject, environment: subjectEnvironment(project, subject, options) });
    setMaxListeners(0, this.stopping.signal);
  }

  /** Ends the trials under way. They are not kept, so a resumed run starts them again. */
  stop(): void {
    this.stopping.abort();
  }

  caseOf(slot: Slot): Case {
    return this.cases.get(slot.case) as Case;
  }

  get mayGoOn(): boolean {
    return !this.stopping.signal.aborted && this.suite.allowance.refusal === undefined;
  }

  private assign(slot: Slot, setup: SessionPlan): Assignment {
    const { project, options } = this.suite;
    const one = this.caseOf(slot);
    return {
      ...(this.subjects.get(slot.subject) as Pick<Assignment, 'subject' | 'environment'>),
      project,
      runtime: this.runtime,
      stage: this.stage,
      stop: this.stopping.signal,
      scratch: this.scratch,
      slot,
      case: one,
      setup,
      workspace: this.workspaces.get(one.workspace),
      seconds: options.timeout ?? one.timeout ?? project.config.timeout,
    };
  }

  /** Undefined when the run was stopped first. */
  attempt(slot: Slot, setup: SessionPlan): Promise<Attempt | undefined> {
    const { project, options, allowance } = this.suite;
    const { progress } = this;
    return runTrial(this.assign(slot, setup), {
      attempted(attempt) {
        allowance.add(attempt);
        const { saved } = attempt.closed;
        const isDropped = options.untilCovered && dropIfIdle(project, slot, attempt);
        if (saved && !isDropped) progress.say(describeTake(saved));
      },
      mayRerun: () => this.mayGoOn,
      rerunning: (reason, number, most) =>
        progress.say(`${progress.name(slot)}: ${reason}; running it again (${number} of ${most})`),
    });
  }

  /** Writes a trial into the run folder. */
  keep(slot: Slot, attempt: Attempt): void {
    writeTrial(this.open.dir, slot, attempt);
    this.progress.finished(slot, attempt, this.outcome.add(slot, this.caseOf(slot), attempt));
  }

  private async runSlot(slot: Slot): Promise<void> {
    const attempt = await this.attempt(slot, await this.suite.setups.of(this.caseOf(slot)));
    if (attempt) this.keep(slot, attempt);
  }

  private async freezeWorkspaces(slots: readonly Slot[]): Promise<void> {
    for (const path of new Set(slots.flatMap((slot) => this.caseOf(slot).workspace ?? []))) {
      const store = join(this.scratch, `source-${this.workspaces.size}`);
      this.workspaces.set(path, await Workspace.freeze(resolve(this.suite.project.root, path), store));
    }
  }

  async run(slots: readonly Slot[]): Promise<void> {
    const { options, allowance } = this.suite;
    await this.freezeWorkspaces(slots);
    for (const slot of slots) this.progress.expect(slot);
    const concurrency = concurrencyOf(this.suite);
    const running = new Set<Promise<unknown>>();
    const faults: unknown[] = [];
    for (const slot of slots) {
      while (running.size >= concurrency || !allowance.hasRoomBeside(running.size))
        await Promise.race(running);
      if (!this.mayGoOn) break;
      const work = options.untilCovered ? cover(this, slot, options.untilCovered) : this.runSlot(slot);
      const settled: Promise<unknown> = work
        .catch((error: unknown) => {
          faults.push(error);
          this.stop();
        })
        .finally(() => running.delete(settled));
      running.add(settled);
    }
    await Promise.all(running);
    if (faults.length > 0) throw faults[0];
  }

  async close(): Promise<void> {
    const strays = await this.stage.close();
    if (strays > 0) {
      this.outcome.tally.findings.add(
        `the service made ${plural(strays, 'call')} while no trial was running, and no tool answered.\n` +
          'The agent command must wait until the service has finished.',
      );
    }
    this.progress.close();
    removeScratch(this.scratch);
  }
}
