import { mkdtempSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { explain, ToolreelError } from '../base/errors.js';
import type { Json } from '../base/json/value.js';
import { commandText, type ProgramOptions, runProgram } from '../base/processes/program.js';
import { beforeRedaction, type Said } from '../evaluation/grader/said.js';
import { RUN_FORMAT } from '../evaluation/runs/format.js';
import type { FinishedTrial, Slot, TrialRecord } from '../evaluation/runs/trial.js';
import type { Case } from '../project/config/cases.js';
import type { Project } from '../project/config/project.js';
import type { Subject } from '../project/config/suite.js';
import type { TrajectoryEntry } from '../project/trajectory/entry.js';
import type { Runtime } from '../proxy/runtime.js';
import type { SessionPlan } from '../proxy/session/plan.js';
import type { ClosedSession } from '../proxy/session/session.js';
import { accountOf, answersAsWritten } from './account.js';
import { runTurns, type Turn } from './agent.js';
import { expectsCalls } from './case-plans.js';
import { type SubjectEnvironment, slotVariables } from './environment.js';
import { overriddenEffects } from './overridden-effects.js';
import { priced } from './reported.js';
import { withReportedCalls } from './reported-calls.js';
import type { Stage } from './stage.js';
import type { Workspace } from './workspace.js';

const CHECK_OUTPUT_KEPT = 8192;

/** All that one trial needs. */
export interface Assignment {
  project: Project;
  runtime: Runtime;
  stage: Stage;
  stop: AbortSignal;
  /** A private folder outside the project. */
  scratch: string;
  slot: Slot;
  case: Case;
  setup: SessionPlan;
  subject: Subject;
  environment: SubjectEnvironment;
  workspace: Workspace | undefined;
  seconds: number;
}

/** One go at a trial, redacted and ready for the run folder. */
export interface Attempt extends FinishedTrial {
  record: TrialRecord;
  trajectory: readonly TrajectoryEntry[];
  closed: ClosedSession;
}

interface Performance {
  turns: Turn[];
  closed: ClosedSession;
  program: ProgramOptions;
  redact(text: string): string;
}

/** Runs the agent inside a session of its own. */
async function perform(assignment: Assignment, folder: string): Promise<Performance> {
  const { project, slot, case: one, environment, seconds, stop } = assignment;
  const copy = assignment.workspace?.copyInto(folder);
  const cwd = copy ?? project.root;
  const scene = await assignment.stage.open(assignment.setup, one);
  try {
    const env = scene.gateway.environment({
      ...environment.variables,
      ...slotVariables(project, slot),
      ...(copy && { TOOLREEL_WORKSPACE: copy }),
      PWD: cwd,
    });
    scene.session.workspace = copy;
    scene.session.redactor.learnTrial(environment.variables, one.id, one.turns ?? one.input ?? null);
    const program = { cwd, env, seconds, stop, marker: `TOOLREEL_SESSION=${scene.session.id}` };
    const turns = await runTurns(
      assignment.subject.command,
      one.turns ?? [one.input ?? null],
      folder,
      program,
      (turn) => {
        scene.session.turn = turn;
      },
    );
    const closed = await scene.close(turns.every(({ fault }) => !fault));
    const redact = (text: string): string => text && environment.scrub(scene.session.redactor.text(text));
    // The case's checks run the real programs.
    const { PATH, BASH_ENV } = environment.variables;
    return { turns, closed, program: { ...program, env: { ...env, PATH, BASH_ENV } }, redact };
  } catch (error) {
    await scene.close(false);
    throw error;
  }
}

async function runChecks({ checks }: Case, { program, redact }: Performance): Promise<TrialRecord['checks']> {
  const ended: TrialRecord['checks'] = [];
  for (const command of checks) {
    const { exitCode, stdout, fault } = await runProgram(command, { ...program, joinOutput: true });
    const output = redact(exitCode === null ? `${stdout}\nIt ${fault}.` : stdout).slice(-CHECK_OUTPUT_KEPT);
    ended.push({ command: redact(commandText(command)), exitCode, output });
  }
  return ended;
}

/** What an agent did to its workspace is its own fault, and must not end the run. */
async function diffOf({ workspace }: Assignment, folder: string): Promise<{ diff?: string; error?: string }> {
  try {
    return { diff: await workspace?.diff(folder) };
  } catch (error) {
    return { error: explain(error) };
  }
}

function saidIn(answers: Json[], diff: string): Said {
  return { answer: answers.at(-1) ?? null, turns: answers, readDiff: () => diff };
}

async function attemptIn(assignment: Assignment, folder: string): Promise<Attempt> {
  const { case: one, subject, setup, runtime } = assignment;
  const startedAt = new Date().toISOString();
  const performed = await perform(assignment, folder);
  const { closed, redact } = performed;
  if (closed.tally.fault) throw new ToolreelError('journal_unusable', closed.tally.fault);
  const proxied: TrajectoryEntry[] = [];
  for await (const entry of runtime.trajectory(closed)) proxied.push(entry);

  const { answers, calls, stdout, stderr, ...account } = accountOf(performed.turns, subject, redact);
  const compared = await diffOf(assignment, folder);
  const errors = [...closed.tally.findings, account.error, redact(compared.error ?? '')].filter(Boolean);
  const diff = redact(compared.diff ?? '');
  const written = saidIn(answersAsWritten(performed.turns, subject), compared.diff ?? '');
  const record = {
    format: RUN_FORMAT,
    session: closed.id,
    startedAt,
    ...account,
    reported: await priced(account.reported, subject.model, assignment.project.config.modelPrices),
    error: errors.join('\n') || null,
    answer: answers.at(-1) ?? null,
    turns: one.turns && answers,
    beforeRedaction: beforeRedaction(one.expect, written, saidIn(answers, diff)),
    retries: [],
    checks: errors.length > 0 ? [] : await runChecks(one, performed),
    overriddenEffects: overriddenEffects(setup, one.overrides),
    callsExpected: expectsCalls(setup),
  };
  const trajectory = withReportedCalls(proxied, calls);
  return { record, trajectory, stdout, stderr, diff, closed };
}

export async function attemptTrial(assignment: Assignment): Promise<Attempt> {
  const folder = mkdtempSync(join(assignment.scratch, 'trial-'));
  try {
    return await attemptIn(assignment, folder);
  } finally {
    removeScratch(folder);
  }
}

/** An agent may leave files that cannot be removed. That is no reason to lose its trial. */
export function removeScratch(folder: string): void {
  try {
    rmSync(folder, { recursive: true, force: true });
  } catch {
    // The system clears its temporary folder.
  }
}
