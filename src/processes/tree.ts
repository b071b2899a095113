import type { ChildProcess } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';

const GRACE_MS = 2000;
const POLL_MS = 10;

/** Spawning with this makes the child the leader of a process group, which can be signalled as one. */
export const OWN_GROUP = { detached: process.platform !== 'win32' };

function signal(pid: number, name: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(pid, name);
  } catch {
    return false;
  }
}

function processIds(): number[] {
  return process.platform === 'linux' ? readdirSync('/proc').map(Number).filter(Boolean) : [];
}

/** What ran before any child did. It need not be searched, so a busy machine does not slow each search. */
let elders = new Set(processIds());

/** A daemon leaves both the group and the tree, but on Linux its environment still shows where it came from. */
function marked(marker: string): number[] {
  const holdsMarker = (pid: number): boolean => {
    try {
      return readFileSync(`/proc/${pid}/environ`).includes(`${marker}\0`);
    } catch {
      return false;
    }
  };
  const running = processIds();
  // The id of one that has ended may be given out again.
  elders = new Set(running.filter((pid) => elders.has(pid)));
  return running.filter((pid) => !elders.has(pid) && holdsMarker(pid));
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
    ...new Set([...(isRunning ? [pid, ...(await descendants(pid))] : []), ...(marker ? marked(marker) : [])]),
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
