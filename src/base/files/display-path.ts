import { relative } from 'node:path';

/** A path as the user would type it. */
export function displayPath(file: string): string {
  const fromHere = relative(process.cwd(), file);
  return fromHere.startsWith('..') ? file : fromHere || '.';
}
