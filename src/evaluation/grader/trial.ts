import { sum } from '../../base/arithmetic.js';
import { hashJson } from '../../base/json/hash.js';
import { ownField } from '../../base/json/paths.js';
import type { Case } from '../../project/config/cases.js';
import { failureOf, toolCallsIn } from '../../project/trajectory/tool-calls.js';
import { toolWithoutIds } from '../../traffic/calls/path-ids.js';
import { RUN_FORMAT } from '../runs/format.js';
import type { TrialResult } from '../runs/results.js';
import type { Grading, Run } from '../runs/run.js';
import {
  isDone,
  readTrajectory,
  readTrialRecord,
  readTrialText,
  type Slot,
  trialRecordSchema,
} from '../runs/trial.js';
import { budgetChecks, type Figures } from './budget.js';
import { checksOf, type Trial } from './check.js';
import { leftKeyByFirstMiss } from './left-key.js';
import { outcomeChecks } from './outcome.js';
import { policyChecks, violationsIn } from './policy.js';
import { scriptChecks } from './script.js';
import { creditsOfToolCall, modelSpending, totalTokens } from './spending.js';
import { type ArgsFaults, trajectoryChecks } from './trajectory.js';
import { withUnreadReplies } from './unread-replies.js';
import { verdictOf } from './verdict.js';

/** What all trials of a run are graded with. */
export interface Grader {
  dir: string;
  run: Run;
  grading: Grading;
  /** Where the paths in `grading` start: the project's folder, or the run's frozen copies. */
  root: string;
  argsFaults: ArgsFaults;
}

export const NEVER_RAN = 'the trial never ran';

export function readTrial(dir: string, slot: Slot, ofCase: Case): Trial {
  const readDiff = (): string => readTrialText(dir, slot, 'diff');
  if (!isDone(dir, slot)) {
    const record = trialRecordSchema.parse({ latencyMs: 0, exitCode: null, answer: null, error: NEVER_RAN });
    return { slot, case: ofCase, record, trajectory: [], calls: [], readDiff };
  }
  const trajectory = readTrajectory(dir, slot);
  const calls = trajectory.filter(({ kind }) => kind === 'tool');
  return { slot, case: ofCase, record: readTrialRecord(dir, slot), trajectory, calls, readDiff };
}

export function figuresOf(result: TrialResult): Figures {
  return {
    calls: result.tool_calls,
    steps: result.steps,
    credits: result.credits,
    tokens: totalTokens(result.input_tokens, result.output_tokens),
    usd: result.usd,
    seconds: result.latency_ms === null ? null : result.latency_ms / 1000,
  };
}

/** The row's figures, before any check. */
function measure({ slot, record, trajectory, calls }: Trial, { grading, run }: Grader): TrialResult {
  const spent = modelSpending(trajectory, record.reported);
  const missedWrites = calls.filter(({ outcome, effect }) => outcome === 'unrecorded' && effect === 'write');
  const tools = new Map<string, number>();
  const toolCalls = toolCallsIn(calls);
  for (const { entry } of toolCalls) tools.set(entry.tool, (tools.get(entry.tool) ?? 0) + 1);
  return {
    format: RUN_FORMAT,
    case: slot.case,
    subject: slot.subject,
    trial: slot.trial,
    verdict: 'error',
    checks: [],
    judge: null,
    recommendation: record.answer,
    latency_ms: record.error === NEVER_RAN ? null : record.latencyMs,
    tool_calls: toolCalls.length,
    steps: spent.steps,
    credits: sum(toolCalls.map((call) => creditsOfToolCall(call, grading))),
    input_tokens: spent.inputTokens,
    output_tokens: spent.outputTokens,
    usd: spent.usd,
    model_id: spent.model ?? run.subjects.find(({ name }) => name === slot.subject)?.model ?? null,
    error: record.error,
    unrecorded: trajectory.filter(({ outcome }) => outcome === 'unrecorded').length,
    missed_writes: [...new Set(missedWrites.map(({ tool }) => toolWithoutIds(tool)))],
    approximate: trajectory.filter(({ approximate }) => approximate).length,
    policy_violations: 0,
    retries: record.retries.length,
    tools: Object.fromEntries(tools),
    failed_calls: toolCalls.filter(failureOf).length,
  };
}

/** Whether the case's `never` is the one that the proxy had. The frozen one is redacted, but its hash is not. */
function isNeverOfRun({ id, expect }: Case, { run, grading }: Grader): boolean {
  if (expect.never.length === 0) return false;
  if (ownField(run.grading.hashes.keys, id) === ownField(grading.hashes.keys, id)) return true;
  return (
    hashJson(expect.never) === hashJson(run.grading.cases.find((one) => one.id === id)?.expect.never ?? [])
  );
}

/** Every layer but the judge. */
export async function gradeTrial(trial: Trial, grader: Grader): Promise<TrialResult> {
  const { run, grading, argsFaults } = grader;
  const result = measure(trial, grader);
  if (result.error === NEVER_RAN) return result;

  const edits = run.edited.map((file) => ({
    reason: `${file} was edited while the trials ran, perhaps by the agent`,
  }));
  const checks = [
    ...(edits.length > 0 ? checksOf('run', 'edited', edits) : []),
    ...trajectoryChecks(trial, argsFaults, isNeverOfRun(trial.case, grader)),
    ...policyChecks(trial, {
      policy: grading.policy,
      isOfRun: grading.hashes.policy === run.grading.hashes.policy,
    }),
    ...budgetChecks(trial, figuresOf(result), grading),
  ];
  // After a crash or a timeout there is no answer to grade.
  if (result.error === null) {
    checks.push(...outcomeChecks(trial, grading === run.grading));
    if (trial.case.script) checks.push(...(await scriptChecks(trial, trial.case.script, grader)));
  }
  const unmeasured = Object.entries(figuresOf(result)).flatMap(([name, figure]) =>
    figure === null ? [name] : [],
  );
  const weighed = withUnreadReplies(checks, trial, grading.policy, unmeasured);
  const violations = violationsIn(checks);
  // Few agents outlive a refusal in place of their model's reply, so the checks give the verdict, not the crash.
  const isExplained = violations > 0 || weighed.some(({ undecided }) => undecided);
  const checked = {
    ...result,
    error: isExplained && trial.trajectory.some(({ withheld }) => withheld) ? null : result.error,
    checks: weighed,
    policy_violations: violations,
    left_key: leftKeyByFirstMiss(trial, checks),
  };
  return { ...checked, verdict: verdictOf(checked) };
}
