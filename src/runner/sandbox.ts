import { ToolreelError } from '../base/errors.js';
import { commandText, runProgram } from '../base/processes/program.js';
import { lastWords } from '../evaluation/grader/outcome.js';
import { Redactor } from '../traffic/secrets/redactor.js';
import type { Assignment } from './attempt.js';
import { slotVariables } from './environment.js';

type Reset = Pick<Assignment, 'project' | 'case' | 'setup' | 'slot' | 'seconds' | 'stop'> & {
  environment: Pick<Assignment['environment'], 'scrub'>;
};

/** Runs the `setup` command before a recorded take or a visit of `explore`. It is the user's own, so it gets the whole environment. */
export async function resetSandbox({
  project,
  case: one,
  setup,
  slot,
  seconds,
  stop,
  environment,
}: Reset): Promise<void> {
  const command = one.setup ?? project.config.setup;
  if (!command) return;
  const env = { ...process.env, ...slotVariables(project, slot) };
  const options = { cwd: project.root, env, seconds, stop, joinOutput: true, mayLeaveRunning: true };
  const { fault, stdout } = await runProgram(command, options);
  if (!fault || stop.aborted) return;
  const redact = (text: string): string => environment.scrub(new Redactor(setup.secrets).text(text));
  throw new ToolreelError(
    'trial_unprepared',
    `the setup command "${redact(commandText(command))}" ${fault}${lastWords(redact(stdout))}`,
    `Nothing more is recorded, as the sandbox may not be reset for ${one.id}.`,
  );
}
