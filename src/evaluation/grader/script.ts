import { resolve } from 'node:path';
import { stringifyJson } from '../../base/json/value.js';
import { commandText, runProgram } from '../../base/processes/program.js';
import type { Case } from '../../project/config/cases.js';
import { judgeSecretVariables } from '../../project/config/judge-settings.js';
import { redactSchema } from '../../project/config/proxy.js';
import { textRedactor } from '../../traffic/secrets/redact-text.js';
import { variableScrubber } from '../../traffic/secrets/variables.js';
import type { Check } from '../runs/results.js';
import type { Grading } from '../runs/run.js';
import { checksOf, type Trial } from './check.js';
import { lastWords } from './outcome.js';

const DEFAULT_SECONDS = 60;

/** A script has every variable, the judge's too, and what it prints goes into the reports. */
function redacted(text: string, { redact = redactSchema.parse({}), judge }: Grading): string {
  const rules = { ...redact, env: [...redact.env, ...judgeSecretVariables(judge)] };
  return variableScrubber(rules, process.env)(textRedactor(rules, process.env)(text));
}

/** Runs the case's script on the trial. `root` is the project's folder, or the run's frozen copy of it. */
export async function scriptChecks(
  trial: Trial,
  script: NonNullable<Case['script']>,
  { root, grading }: { root: string; grading: Grading },
): Promise<Check[]> {
  const { slot, record, trajectory } = trial;
  const { input, turns, context, metadata, expected_output, timeout = DEFAULT_SECONDS } = trial.case;
  const stdin = {
    ...slot,
    input: input ?? turns,
    answer: record.answer,
    turns: record.turns,
    trajectory,
    diff: trial.readDiff(),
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
  if (!fault) return checksOf('outcome', 'script', []);
  const command = redacted(commandText(script.command), grading);
  const reason = `the script "${command}" ${fault}${lastWords(redacted(stdout, grading))}`;
  return checksOf('outcome', 'script', [{ reason }]);
}
