import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';

export type Variables = Record<string, string | undefined>;

const MAX_ANCESTORS = 64;
const OWN_VARIABLE = /(?:^|[\0 ])(TOOLREEL_(?:SESSION|URL_\w+))=([^\0\s]*)/g;

interface Ancestor {
  parent: number;
  /** Text that holds the variables it was started with. */
  environment: string;
}

function onLinux(pid: number): Ancestor {
  const parent = Number(/^PPid:\s*(\d+)/m.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))?.[1]);
  return { parent, environment: readFileSync(`/proc/${pid}/environ`, 'utf8').replaceAll(' ', '%20') };
}

function byPs(pid: number): Ancestor {
  const line = execFileSync('ps', ['eww', '-o', 'ppid=,command=', '-p', String(pid)], {
    encoding: 'utf8',
    stdio: 'pipe',
  });
  return { parent: Number.parseInt(line, 10), environment: line };
}

/**
 * The variables of the session that this process runs in. MCP clients strip them from a server's environment, but the
 * agent, or a process between it and this one, still has them. The nearest wins, which keeps concurrent sessions apart.
 */
export function surroundingSession(): Variables | undefined {
  if (Object.keys(process.env).some((name) => name.startsWith('TOOLREEL_URL_'))) return process.env;
  let pid = process.ppid;
  for (let depth = 0; pid > 0 && depth < MAX_ANCESTORS; depth++) {
    let ancestor: Ancestor;
    try {
      ancestor = process.platform === 'linux' ? onLinux(pid) : byPs(pid);
    } catch {
      // Another user's process, or a system that does not tell.
      return undefined;
    }
    const found = [...ancestor.environment.matchAll(OWN_VARIABLE)].map(([, name, value]) => [name, value]);
    if (found.some(([name]) => name !== 'TOOLREEL_SESSION')) return Object.fromEntries(found);
    pid = ancestor.parent;
  }
  return undefined;
}
