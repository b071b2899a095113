import { existsSync, readdirSync, statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { ToolreelError } from '../../base/errors.js';
import { displayPath } from '../../base/files/display-path.js';
import type { Project } from '../../project/config/project.js';
import { RUN_FILE } from './format.js';

/** The project's run folders, newest first. */
export function runFolders({ root, config }: Project): string[] {
  const runs = resolve(root, config.runs);
  const dirs = (existsSync(runs) ? readdirSync(runs) : []).map((name) => join(runs, name));
  const writtenAt = (dir: string): number => statSync(join(dir, RUN_FILE)).mtimeMs;
  return dirs.filter((dir) => existsSync(join(dir, RUN_FILE))).sort((a, b) => writtenAt(b) - writtenAt(a));
}

/** The folder that was given, or else the project's latest run. */
export function runFolder(project: Project, given: string | undefined): string {
  if (given) return resolve(given);
  const [latest] = runFolders(project);
  if (latest) return latest;
  const runs = displayPath(resolve(project.root, project.config.runs));
  throw new ToolreelError('not_found', `${runs}: holds no run`, 'Run "toolreel eval" first.');
}
