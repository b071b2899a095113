import { existsSync, statSync } from 'node:fs';
import { isAbsolute, join, resolve } from 'node:path';
import type { CommandLine } from '../../base/processes/program.js';
import type { PatternFault } from '../rules/matcher.js';
import type { CaseFile } from './case.js';

/** Where a path in a case file may start: the file's own folder, then the project's. */
type Folders = readonly string[];

const SCRIPT_PATH = /^\.\.?\/[^*?$]+$|^\w[\w/.-]*\.(py|[cm]?[jt]s|sh|rb)$/;

export function locate(name: string, folders: Folders): string | undefined {
  return folders.map((folder) => resolve(folder, name)).find(existsSync);
}

/** A command's words, less the files that it writes to. */
function wordsOf(command: CommandLine | undefined): string[] {
  if (typeof command !== 'string') return command ?? [];
  const words = command.matchAll(/>+\s*\S+|"([^"]*)"|'([^']*)'|([^\s;&|<>()]+)/g);
  return [...words].flatMap((word) => word[1] ?? word[2] ?? word[3] ?? []);
}

/** A script runs in the first folder that has a file which it names. */
export function scriptPlace(command: CommandLine, folders: Folders): { cwd?: string; files: string[] } {
  const words = wordsOf(command).filter((word) => !isAbsolute(word));
  for (const cwd of folders) {
    const files = words
      .map((word) => resolve(cwd, word))
      .filter((path) => existsSync(path) && statSync(path).isFile());
    if (files.length > 0) return { cwd, files };
  }
  return { files: [] };
}

export function pathFaults(
  { workspace, rubric, expect, retired }: CaseFile,
  folders: Folders,
): PatternFault[] {
  if (retired) return [];
  function absent(name: unknown, ...path: string[]): PatternFault[] {
    if (typeof name !== 'string' || locate(name, folders)) return [];
    return [{ path, message: `"${name}" is neither beside the case file nor in the project's folder` }];
  }
  const copied = workspace && locate(workspace, folders);
  const holdsKey = copied && join(folders[0] ?? '', '/').startsWith(join(copied, '/'));
  const programs = wordsOf(expect.script)
    .slice(0, 2)
    .filter((word) => SCRIPT_PATH.test(word));
  return [
    ...absent(workspace, 'workspace'),
    ...(holdsKey
      ? [{ path: ['workspace'], message: 'holds this case file, so the agent would get the answer key' }]
      : []),
    ...absent(rubric, 'rubric'),
    ...expect.scriptFiles.flatMap((name) => absent(name, 'expect', 'scriptFiles')),
    ...programs.flatMap((word) => absent(word, 'expect', 'script')),
  ];
}
