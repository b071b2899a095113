import type { ChildProcess } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';

const GRACE_MS = 2000;
const POLL_MS = 10;
const STARTING_POLLS = 20;

/** Spawning with this makes the child the leader of a process group, which can be signalled as one. */
export const OWN_GROUP = { detached: process.platform !== 'win32' };

function signal(pid: number, name: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(pid, name);
  } catch {
    return false;
  }
}

export function processIds(): number[] {
  return process.platform === 'linux' ? readdirSync('/proc').map(Number).filter(Boolean) : [];
}

/** What ran before any child did. It need not be searched, so a busy machine does not slow each search. */
let elders = new Set(processIds());

export function procFile(pid: number, name: string): string {
  try {
    return readFileSync(`/proc/${pid}/${name}`, 'latin1');
  } catch {
    return '';
  }
}

/** A process shows no environment while it is changing to another program, so it is given a moment. */
async function environmentOf(pid: number): Promise<string> {
  for (let tries = 0; ; tries++) {
    const environment = procFile(pid, 'environ');
    const isStarting =
      environment === '' && /\) [RD] /.test(procFile(pid, 'stat')) && procFile(pid, 'cmdline') === '';
    if (!isStarting || tries === STARTING_POLLS) return environment || procFile(pid, 'environ');
    await sleep(POLL_MS);
  }
}

/** A daemon leaves both the group and the tree, but on Linux its environment still shows where it came from. */
async function marked(marker: string): Promise<number[]> {
  const running = processIds();
  // The id of one that has ended may be given out again.
  elders = new Set(running.filter((pid) => elders.has(pid)));
  const newcomers = running.filter((pid) => !elders.has(pid));
  const environments = await Promise.all(newcomers.map(environmentOf));
  return newcomers.filter((_, index) => environments[index]?.includes(`${marker}\0`));
}

async function descendants(pid: number): Promise<number[]> {
  const { pidtree } = await import('pidtree');
  return pidtree(pid).catch(() => []);
}

export interface EndOptions {
  /** Sent first; what is left after two seconds is killed. */
  first?: NodeJS.Signals;
  /** A `NAME=value` that only this child's environment has. Searching for it takes a few milliseconds. */
  marker?: string;
}

/** Ends a child and all that it started. Call it also after the child has exited, for what it left behind. */
export async function endProcessTree(
  child: ChildProcess,
  { first = 'SIGTERM', marker }: EndOptions = {},
): Promise<void> {
  const { pid } = child;
  if (pid === undefined) return;
  const isRunning = child.exitCode === null && child.signalCode === null;
  const strays = [
    ...new Set([
      ...(isRunning ? [pid, ...(await descendants(pid))] : []),
      ...(marker ? await marked(marker) : []),
    ]),
  ];
  // One signal each: a second would cut short a program's own clean-up.
  const hasGroup = signal(-pid, first);
  let left = [-pid, ...strays].filter((target) => signal(target, hasGroup ? 0 : first));
  const deadline = performance.now() + GRACE_MS;
  while (left.length > 0 && performance.now() < deadline) {
    await sleep(POLL_MS);
    const groupEnded = left[0] === -pid && !signal(-pid, 0);
    left = left.filter((target) => signal(target, groupEnded ? first : 0));
  }
  for (const target of left) signal(target, 'SIGKILL');
}
