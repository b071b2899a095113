import { existsSync, readdirSync, statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import type { Project } from '../config/project.js';
import { ToolreelError } from '../errors.js';
import { displayPath } from '../files/text.js';
import { RUN_FILE } from './format.js';

/** The folder that was given, or else the project's latest run. */
export function runFolder({ root, config }: Project, given: string | undefined): string {
  if (given) return resolve(given);
  const runs = resolve(root, config.runs);
  const dirs = (existsSync(runs) ? readdirSync(runs) : []).map((name) => join(runs, name));
  const writtenAt = (dir: string): number => statSync(join(dir, RUN_FILE)).mtimeMs;
  const [latest] = dirs
    .filter((dir) => existsSync(join(dir, RUN_FILE)))
    .sort((a, b) => writtenAt(b) - writtenAt(a));
  if (!latest) throw new ToolreelError(`${displayPath(runs)}: holds no run`, 'Run "toolreel eval" first.');
  return latest;
}
