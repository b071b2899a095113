import { messageOf } from '../base/errors.js';
import { displayPath } from '../base/files/display-path.js';
import { catchStopSignals } from '../base/processes/signals.js';
import { figure, plural } from '../base/text/figures.js';
import { say } from '../base/text/terminal.js';
import { gateRun } from '../evaluation/gating.js';
import { Allowance } from '../evaluation/grader/allowance.js';
import { exploreCommandLine, runCommandLine } from '../evaluation/runs/advice.js';
import { readGateReport } from '../evaluation/runs/gate-report.js';
import { finishRun, type OpenRun, reopenRun, startRun } from '../evaluation/runs/lifecycle.js';
import { launchSchema, type PlanLine } from '../evaluation/runs/run.js';
import { pendingSlots } from '../evaluation/runs/trial.js';
import type { Case } from '../project/config/cases.js';
import { loadCases } from '../project/config/cases.js';
import type { Project } from '../project/config/project.js';
import { selectCases } from '../project/config/selection.js';
import { subjectsOf } from '../project/config/suite.js';
import { recoverInterrupted } from '../proxy/journal/recovery.js';
import { Runtime } from '../proxy/runtime.js';
import { Batch, concurrencyOf, type RunContext } from './batch.js';
import { BatchResult } from './batch-result.js';
import { CasePlans } from './case-plans.js';
import { describeWithheld } from './environment.js';
import type { RunOptions } from './options.js';
import { checkRunOptions, earlierRun, trialsOf } from './plan.js';
import { checkSuiteNames } from './suite-names.js';

const MAX_NOTES_SHOWN = 3;

/** A suite whose cases and recordings have been read and checked. Nothing is written yet. */
export interface ReadyRun extends RunContext {
  selected: Case[];
  earlier: OpenRun | undefined;
}

export interface Ran extends OpenRun {
  outcome: BatchResult;
}

export async function readyRun(project: Project, given: RunOptions): Promise<ReadyRun> {
  checkRunOptions(given);
  const cases = loadCases(project);
  const earlier = earlierRun(project, given);
  // Without --intercept, the rest of such a run would reach the live API.
  const { attach, intercept, host, port } = earlier?.run.launch ?? {};
  const options = { attach, intercept, host, port, ...given };
  const selected = earlier
    ? cases.filter(({ id }) => Object.hasOwn(earlier.run.hashes.tasks, id))
    : selectCases(cases, options.selection);
  recoverInterrupted(project);
  const setups = new CasePlans(project, options, cases);
  await setups.load(selected);
  const misspelt = checkSuiteNames(selected, setups.all);
  const notes = [...new Set([...misspelt, ...setups.all.flatMap((setup) => setup.notes)])];
  for (const note of notes.slice(0, MAX_NOTES_SHOWN)) say(note);
  if (notes.length > MAX_NOTES_SHOWN) say(`and ${plural(notes.length - MAX_NOTES_SHOWN, 'more such note')}`);
  const allowance = new Allowance(project, options.maxUsd);
  return { project, options, cases, setups, allowance, selected, earlier };
}

function conclude({ project, options, allowance }: RunContext, { dir, run, outcome }: Ran): void {
  const hasSubjects = Object.keys(subjectsOf(project.config)).length > 1;
  for (const message of outcome.describe(dir, hasSubjects)) say(message);
  if (outcome.errors > 0) for (const message of describeWithheld(project, options)) say(message);
  if (allowance.spent > 0) say(`live models have cost $${figure(allowance.spent)}`);
  if (allowance.limit !== undefined && !allowance.isMeasured && !outcome.stopped)
    say('--max-usd saw no cost: it needs an upstream of kind model, or an agent that reports its usage');
  if (options.record && !outcome.stopped && outcome.tally.outcomes.live > 0)
    say(
      `An agent varies from run to run. To record what it may call next time, with no model: ${exploreCommandLine(options, options.selection)}`,
    );
  if (!outcome.stopped) return;
  const flags = (['record', 'reuse'] as const).filter((flag) => options[flag]).map((flag) => `--${flag}`);
  const command = runCommandLine(options, [...flags, '--resume', displayPath(dir)]);
  const left = plural(pendingSlots(dir, run).length, 'trial');
  say(`the run stopped with ${left} left: ${outcome.stopped}\nTo go on: ${command}`);
}

/** Runs what is left of a run, and closes it however that ends. */
async function runPending(suite: RunContext, open: OpenRun): Promise<Ran> {
  const { project, options, setups, allowance } = suite;
  const slots = pendingSlots(open.dir, open.run);
  const doing = options.record ? 'recording, with live tools,' : 'running';
  const count = options.untilCovered ? 'until each case is covered' : plural(slots.length, 'trial');
  say(`${doing} ${count} into ${displayPath(open.dir)}, ${concurrencyOf(suite)} at a time`);

  const runtime = await Runtime.start(project, setups.all);
  const signals = catchStopSignals();
  const batch = new Batch(suite, open, runtime);
  const { outcome } = batch;
  void signals.received.then((signal) => {
    outcome.signal = signal;
    batch.stop();
  });
  try {
    await batch.run(slots);
    if (outcome.signal) outcome.stopped = `it was interrupted by ${outcome.signal}`;
    else if (pendingSlots(open.dir, open.run).length > 0) outcome.stopped = allowance.refusal;
  } catch (error) {
    outcome.stopped = messageOf(error);
    throw error;
  } finally {
    await batch.close();
    await runtime.close();
    open.run = finishRun(project, open, outcome.stopped);
    signals.release();
  }
  const ran = { ...open, outcome };
  conclude(suite, ran);
  if (open.run.edited.length > 0)
    say(`edited while the trials ran, so none can pass: ${open.run.edited.join(', ')}`);
  return ran;
}

/** Raises some cases of a run to more trials. */
export function topUp(suite: RunContext, dir: string, lines: readonly PlanLine[]): Promise<Ran> {
  const { project, cases, setups } = suite;
  return runPending(suite, reopenRun(project, dir, { cases, manifests: setups.manifests, topUp: lines }));
}

function goOn(suite: RunContext, earlier: OpenRun): Promise<Ran> | Ran {
  const { project, options } = suite;
  const { dir, run } = earlier;
  const isWhole = run.finishedAt !== undefined && pendingSlots(dir, run).length === 0;
  const asked = options.topUp && isWhole;
  const lines = asked
    ? (readGateReport(dir) ?? gateRun(project, dir, { selection: run.selection })).topUp
    : [];
  if (!isWhole) say(`resuming ${displayPath(dir)}`);
  if (!isWhole || lines.length > 0) return topUp(suite, dir, lines);
  say(
    `${displayPath(dir)}: ${options.topUp ? 'the gate asks for no more trials' : 'no trial is left to run'}`,
  );
  return { ...earlier, outcome: new BatchResult(options, project.config.gate) };
}

/** Starts, resumes or tops up a run, as the options say. */
export async function runSuite(suite: ReadyRun): Promise<Ran> {
  const { project, options, cases, setups, earlier } = suite;
  if (earlier) return goOn(suite, earlier);
  const { selection, shard, out, record } = options;
  const trials = (one: Case): number => trialsOf(project, options, one);
  const launch = launchSchema.parse(options);
  const mode = record ? 'record' : 'replay';
  const open = startRun(project, {
    cases,
    manifests: setups.manifests,
    trials,
    mode,
    selection,
    shard,
    launch,
    out,
  });
  return runPending(suite, open);
}
