import { resolve } from 'node:path';
import type { Case } from '../config/cases.js';
import { stringifyJson } from '../json/value.js';
import { commandText, runProgram } from '../processes/program.js';
import type { Check } from '../runs/results.js';
import { checksOf, type Trial } from './check.js';
import { lastWords } from './outcome.js';

const DEFAULT_SECONDS = 60;

/** Runs the case's script on the trial. `root` is the project's folder, or the run's frozen copy of it. */
export async function scriptChecks(
  trial: Trial,
  script: NonNullable<Case['script']>,
  root: string,
  diff: string,
): Promise<Check[]> {
  const { slot, record, trajectory } = trial;
  const { input, turns, context, metadata, expected_output, timeout = DEFAULT_SECONDS } = trial.case;
  const stdin = {
    ...slot,
    input: input ?? turns,
    answer: record.answer,
    turns: record.turns,
    trajectory,
    diff,
    context,
    metadata,
    expected_output,
  };
  const { fault, stdout } = await runProgram(script.command, {
    cwd: resolve(root, script.cwd),
    env: { ...process.env, TOOLREEL_CASE: slot.case, TOOLREEL_TRIAL: String(slot.trial) },
    input: stringifyJson(stdin),
    seconds: timeout,
    joinOutput: true,
  });
  const reason = `the script "${commandText(script.command)}" ${fault}${lastWords(stdout)}`;
  return checksOf('outcome', 'script', fault ? [{ reason }] : []);
}
