import { spawn } from 'node:child_process';
import type { Socket } from 'node:net';
import { codeOf, messageOf } from '../errors.js';
import { decodeText } from '../files/text.js';
import { withResolvers } from '../promise.js';
import { endProcessTree, OWN_GROUP } from './tree.js';

/** A line for the shell, or a program and its arguments. */
export type CommandLine = string | string[];

export const OUTPUT_LIMIT_BYTES = 16 * 2 ** 20;
/** How long output may still arrive after the exit, when something left behind holds the pipes open. */
const DRAIN_MS = 200;

export interface ProgramOptions {
  cwd: string;
  env: NodeJS.ProcessEnv;
  seconds: number;
  input?: string;
  stop?: AbortSignal;
  /** See `endProcessTree`. */
  marker?: string;
  /** What it starts in the background may outlive it, unless it is stopped. */
  mayLeaveRunning?: boolean;
  /** Both streams go to `stdout`, in the order of their arrival. */
  joinOutput?: boolean;
}

export interface ProgramEnd {
  /** Null when it did not exit by itself. */
  exitCode: number | null;
  /** What went wrong, to follow the program's name in a sentence. Undefined on exit 0. */
  fault: string | undefined;
  timedOut: boolean;
  stdout: string;
  stderr: string;
  /** `stdout` was past the limit, and only its end is kept. */
  isCut: boolean;
  ms: number;
}

type Ending = Pick<ProgramEnd, 'exitCode' | 'fault'> & { timedOut?: boolean };

/** The end of a stream. */
class Tail {
  private readonly pieces: Buffer[] = [];
  private bytes = 0;
  isCut = false;

  add(piece: Buffer): void {
    this.pieces.push(piece);
    this.bytes += piece.length;
    while (this.bytes > OUTPUT_LIMIT_BYTES) {
      this.bytes -= this.pieces.shift()?.length ?? 0;
      this.isCut = true;
    }
  }

  /** A line that was cut goes whole: half a secret could not be recognised. */
  get text(): string {
    const text = decodeText(Buffer.concat(this.pieces));
    return this.isCut ? text.replace(/^[^\n]*/, '[earlier output is not kept]') : text;
  }
}

export function commandText(command: CommandLine): string {
  return [command].flat().join(' ');
}

function exitEnding(exitCode: number | null, signal: NodeJS.Signals | null): Ending {
  if (signal) return { exitCode, fault: `was ended by ${signal}` };
  return { exitCode, fault: exitCode === 0 ? undefined : `exited ${exitCode}` };
}

function startEnding(error: unknown): Ending {
  const cause = codeOf(error) === 'ENOENT' ? 'no such program' : messageOf(error);
  return { exitCode: null, fault: `could not start: ${cause}` };
}

/** Runs a command to its end, or to its timeout, and then ends all that it started. */
export async function runProgram(command: CommandLine, options: ProgramOptions): Promise<ProgramEnd> {
  const { cwd, env, seconds, input, stop, marker } = options;
  const [program = '', ...args] = [command].flat();
  const started = performance.now();
  // With nobody to stop it, it stays in this process's group, where Ctrl-C reaches it.
  const group = stop && OWN_GROUP;
  const child = spawn(program, args, { cwd, env, shell: typeof command === 'string', ...group });
  const stdout = new Tail();
  const stderr = options.joinOutput ? stdout : new Tail();
  child.stdout?.on('data', (piece: Buffer) => stdout.add(piece));
  child.stderr?.on('data', (piece: Buffer) => stderr.add(piece));
  // A program need not read its input.
  child.stdin?.on('error', () => {}).end(input);
  const closed = new Promise((resolve) => child.once('close', resolve));

  const { promise: ended, resolve: end } = withResolvers<Ending>();
  const onStop = (): void => end({ exitCode: null, fault: 'was stopped' });
  const late = { exitCode: null, fault: `did not finish in ${seconds} s`, timedOut: true };
  const timer = setTimeout(end, seconds * 1000, late);
  child.once('exit', (code, signal) => end(exitEnding(code, signal)));
  child.on('error', (error) => end(startEnding(error)));
  stop?.addEventListener('abort', onStop);
  if (stop?.aborted) onStop();
  const ending = await ended;
  const ms = performance.now() - started;
  clearTimeout(timer);
  stop?.removeEventListener('abort', onStop);

  if (!options.mayLeaveRunning || ending.exitCode === null) await endProcessTree(child, { marker });
  await within(DRAIN_MS, closed);
  for (const pipe of child.stdio ?? []) (pipe as Socket | null)?.unref();
  const errors = stderr === stdout ? '' : stderr.text;
  return { timedOut: false, ...ending, stdout: stdout.text, stderr: errors, isCut: stdout.isCut, ms };
}

async function within(ms: number, event: Promise<unknown>): Promise<void> {
  const { promise: late, resolve } = withResolvers<void>();
  // After a busy spell timers run before pipes are read, so one more turn of the loop is given.
  const timer = setTimeout(() => setImmediate(resolve), ms);
  await Promise.race([event, late]);
  clearTimeout(timer);
}
