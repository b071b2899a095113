import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import * as fs from 'node:fs';
import { Socket } from 'node:net';
import { constants, tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

/** A daemon that the program started may hold its output open for ever. */
const OUTPUT_GRACE_MS = 500;

export interface CommandOutput {
  stdout: Buffer;
  stderr: Buffer;
  exitCode: number;
  /** It was given some, and read none. */
  leftStdin: boolean;
}

function isProgram(path: string): boolean {
  try {
    fs.accessSync(path, fs.constants.X_OK);
    return fs.statSync(path).isFile();
  } catch {
    return false;
  }
}

/** The first of this name on the PATH that is no stand-in. */
function findProgram(name: string): string {
  const folders = (process.env.PATH ?? '')
    .split(delimiter)
    .filter((one) => !/toolreel-commands-\w+\/?$/.test(one));
  const found = folders.map((folder) => join(folder, name)).find(isProgram);
  if (!found) throw new Error(`there is no program "${name}" on the PATH`);
  return found.includes('/') ? found : `./${found}`;
}

/** The environment as the agent gave it: the stand-in's script set some of it aside. */
function environmentFor(run: string): NodeJS.ProcessEnv {
  const env: NodeJS.ProcessEnv = { ...process.env, TOOLREEL_INSIDE: run };
  for (const name of ['NODE_OPTIONS', 'NODE_EXTRA_CA_CERTS']) {
    env[name] = env[`TOOLREEL_KEPT_${name}`] || undefined;
    delete env[`TOOLREEL_KEPT_${name}`];
  }
  return env;
}

function outputPipe(path: string): { end: number; pieces: Buffer[]; closed: Promise<unknown> } {
  const reader = fs.openSync(path, fs.constants.O_RDONLY | fs.constants.O_NONBLOCK);
  const end = fs.openSync(path, 'w');
  const pieces: Buffer[] = [];
  const socket = new Socket({ fd: reader, writable: false }).on('data', (piece) => pieces.push(piece));
  return { end, pieces, closed: once(socket, 'end') };
}

/** Node's own pipes are sockets, which a program cannot open as /dev/stderr. A file shows whether stdin was read. */
function openStreams(stdin: Buffer) {
  const folder = fs.mkdtempSync(join(tmpdir(), 'toolreel-streams-'));
  try {
    const [input, out, err] = [join(folder, 'stdin'), join(folder, 'stdout'), join(folder, 'stderr')];
    execFileSync('mkfifo', [out, err], { env: { PATH: `/usr/bin:/bin:${process.env.PATH}` } });
    const file = fs.openSync(input, 'w+');
    fs.unlinkSync(input);
    fs.writeSync(file, stdin, 0, stdin.length, 0);
    return { file, out: outputPipe(out), err: outputPipe(err) };
  } finally {
    fs.rmSync(folder, { recursive: true });
  }
}

export async function runRealProgram(
  name: string,
  argv: string[],
  stdin: Buffer,
  run: string,
): Promise<CommandOutput> {
  const program = findProgram(name);
  const { file, out, err } = openStreams(stdin);
  const child = spawn(program, argv, { env: environmentFor(run), stdio: [file, out.end, err.end] });
  for (const { end } of [out, err]) fs.closeSync(end);
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const) process.on(signal, () => child.kill(signal));
  const [code, signal] = (await once(child, 'exit')) as [number | null, NodeJS.Signals];
  await Promise.race([Promise.all([out.closed, err.closed]), sleep(OUTPUT_GRACE_MS)]);
  return {
    stdout: Buffer.concat(out.pieces),
    stderr: Buffer.concat(err.pieces),
    exitCode: code ?? 128 + constants.signals[signal],
    leftStdin: stdin.length > 0 && fs.readFileSync(file).length === stdin.length,
  };
}
