import { spawn } from 'node:child_process';
import { isatty } from 'node:tty';
import { codeOf, messageOf, ToolreelError } from '../errors.js';
import { exitCodeOf } from './signals.js';
import { endProcessTree, OWN_GROUP } from './tree.js';

/** Runs a command with this process's stdio, and gives its exit code once it and all that it started have ended. */
export async function runWrapped(
  command: readonly string[],
  env: NodeJS.ProcessEnv,
  stop: Promise<NodeJS.Signals>,
): Promise<number> {
  const [program = '', ...args] = command;
  // A group of its own would cost an interactive command its terminal.
  const child = spawn(program, args, { env, stdio: 'inherit', ...(isatty(0) ? {} : OWN_GROUP) });
  const exited = new Promise<number>((resolve, reject) => {
    child.once('exit', (code, signal) => resolve(signal ? exitCodeOf(signal) : (code ?? 1)));
    child.once('error', (error) => {
      const cause = codeOf(error) === 'ENOENT' ? 'no such program' : messageOf(error);
      reject(
        new ToolreelError(
          'command_failed',
          `cannot run "${program}": ${cause}`,
          'Put the program and each argument after "--", as separate words.',
        ),
      );
    });
  });
  const ending = await Promise.race([exited, stop]);
  const first = typeof ending === 'string' ? ending : undefined;
  await endProcessTree(child, { first, marker: `TOOLREEL_SESSION=${env.TOOLREEL_SESSION}` });
  const code = await exited;
  return code === 0 && first ? exitCodeOf(first) : code;
}
