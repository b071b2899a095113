import { type ChildProcess, spawn } from 'node:child_process';
import { resolve } from 'node:path';
import type { Case } from '../config/cases.js';
import { messageOf } from '../errors.js';
import { stringifyJson } from '../json/value.js';
import type { Check } from '../runs/results.js';
import { checksOf, type Trial } from './check.js';
import { lastWords } from './outcome.js';

const DEFAULT_SECONDS = 60;
const OUTPUT_KEPT = 4096;

async function killTree(child: ChildProcess): Promise<void> {
  const { default: pidtree } = await import('pidtree');
  const descendants = await pidtree(child.pid ?? 0).catch(() => []);
  child.kill('SIGKILL');
  for (const pid of descendants) {
    try {
      process.kill(pid, 'SIGKILL');
    } catch {
      // It has ended by itself.
    }
  }
}

/** Resolves to what went wrong, or to undefined on exit 0. */
function runScript(child: ChildProcess, input: string, seconds: number): Promise<string | undefined> {
  return new Promise((settle) => {
    let output = '';
    const timer = setTimeout(() => {
      void killTree(child).then(() => end(`did not finish in ${seconds} s${lastWords(output)}`));
      child.removeAllListeners('close');
    }, seconds * 1000);
    function end(fault: string | undefined): void {
      clearTimeout(timer);
      child.stdout?.destroy();
      child.stderr?.destroy();
      settle(fault);
    }
    for (const stream of [child.stdout, child.stderr]) {
      stream?.setEncoding('utf8').on('data', (text: string) => {
        output = (output + text).slice(-OUTPUT_KEPT);
      });
    }
    child.on('error', (error) => end(`could not start: ${messageOf(error)}`));
    child.on('close', (code, signal) =>
      end(code === 0 ? undefined : `exited ${code ?? signal}${lastWords(output)}`),
    );
    // A script need not read its input.
    child.stdin?.on('error', () => {}).end(input);
  });
}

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
  const [program = '', ...args] = [script.command].flat();
  const child = spawn(program, args, {
    shell: typeof script.command === 'string',
    cwd: resolve(root, script.cwd),
    env: { ...process.env, TOOLREEL_CASE: slot.case, TOOLREEL_TRIAL: String(slot.trial) },
  });
  const fault = await runScript(child, stringifyJson(stdin), timeout);
  return checksOf(
    'outcome',
    'script',
    fault ? [{ reason: `the script "${[program, ...args].join(' ')}" ${fault}` }] : [],
  );
}
