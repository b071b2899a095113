import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { codeOf } from '../../base/errors.js';

/** False when something is there already. The system decides, so nothing is overwritten even in a race. */
export function writeNew(root: string, path: string, text: string): boolean {
  const file = resolve(root, path);
  mkdirSync(dirname(file), { recursive: true });
  try {
    writeFileSync(file, text, { flag: 'wx' });
    return true;
  } catch (error) {
    if (codeOf(error) === 'EEXIST') return false;
    throw error;
  }
}
