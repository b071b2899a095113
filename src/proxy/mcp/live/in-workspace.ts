import { existsSync } from 'node:fs';
import { basename, delimiter, resolve } from 'node:path';
import type { Upstream } from '../../../traffic/calls/call.js';

const THIS_FOLDER = /^\.\/?$/;
/** Alone after one of these, a dot is the server's own code. */
const RUNS_FOLDER = /^(node|bun|tsx|python[\d.]*|run)$/;

/** A server whose last argument is a dot, as the filesystem server's is, works on the folder that it starts in. */
function worksOnItsFolder(command: readonly string[]): boolean {
  return THIS_FOLDER.test(command.at(-1) ?? '') && !RUNS_FOLDER.test(basename(command.at(-2) ?? ''));
}

/**
 * The command and the folder with which a server starts in a trial's copy of its workspace. Undefined for a server
 * that has nothing to do with the workspace. Its own code is still found in the project.
 */
export function inWorkspace(
  { command = [], liveInWorkspace }: Upstream,
  root: string,
  copy: string | undefined,
): [command: string[], cwd: string] | undefined {
  if (!copy || !(liveInWorkspace || worksOnItsFolder(command))) return undefined;
  const isInProject = (word: string): boolean =>
    /[./]/.test(word) && !existsSync(resolve(copy, word)) && existsSync(resolve(root, word));
  const [program = '', ...args] = command.map((word) => (isInProject(word) ? resolve(root, word) : word));
  if (program !== 'npx') return [[program, ...args], copy];
  // From another folder, npx would not find the version that the project has installed.
  const path = [resolve(root, 'node_modules/.bin'), process.env.PATH].join(delimiter);
  return [['env', `PATH=${path}`, program, '--prefix', root, ...args], copy];
}
