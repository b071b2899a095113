import { readdirSync, readlinkSync } from 'node:fs';
import type { Socket } from 'node:net';
import { processIds, procFile } from './tree.js';

/** Only Linux shows which process is at the other end of a connection. */
export const SEES_CALLERS = process.platform === 'linux';

const portSuffix = (port = 0): string => `:${port.toString(16).toUpperCase().padStart(4, '0')}`;

/** How the other end of a connection on this machine shows among a process's open files. */
function otherEndOf({ localPort, remotePort }: Socket): string | undefined {
  const row = (procFile(process.pid, 'net/tcp') + procFile(process.pid, 'net/tcp6'))
    .split('\n')
    .map((line) => line.trim().split(/\s+/))
    .find(([, from, to]) => from?.endsWith(portSuffix(remotePort)) && to?.endsWith(portSuffix(localPort)));
  return row && `socket:[${row[9]}]`;
}

function holds(pid: number, file: string): boolean {
  const nameOf = (descriptor: string): string => {
    try {
      return readlinkSync(`/proc/${pid}/fd/${descriptor}`);
    } catch {
      return '';
    }
  };
  try {
    return readdirSync(`/proc/${pid}/fd`).some((descriptor) => nameOf(descriptor) === file);
  } catch {
    return false;
  }
}

/** A variable in the environment of the process that opened this connection, where that can be seen. */
export function callerVariable(socket: Socket, name: string): string | undefined {
  const end = SEES_CALLERS ? otherEndOf(socket) : undefined;
  if (!end) return undefined;
  for (const pid of processIds().reverse()) {
    const entry = procFile(pid, 'environ')
      .split('\0')
      .find((one) => one.startsWith(`${name}=`));
    if (entry && holds(pid, end)) return entry.slice(name.length + 1);
  }
  return undefined;
}
