import { appendFileSync, existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { readText } from '../../base/files/text.js';
import { projectPath } from '../../project/config/cases.js';
import type { Project } from '../../project/config/project.js';

/** Adds the folder of runs to the project's `.gitignore`, and says whether it had to. */
export function ignoreRuns({ root, config }: Project): boolean {
  const folder = projectPath(root, resolve(root, config.runs));
  const file = resolve(root, '.gitignore');
  const text = existsSync(file) ? readText(file) : '';
  const ignored = text.split('\n').map((line) => line.trim().replace(/^\/|\/$/g, ''));
  if (ignored.includes(folder) || /^\.\.?(\/|$)|^$/.test(folder)) return false;
  const lineEnd = text.includes('\r\n') ? '\r\n' : '\n';
  appendFileSync(file, `${text === '' || text.endsWith('\n') ? '' : lineEnd}/${folder}/${lineEnd}`);
  return true;
}
