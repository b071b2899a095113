import { randomBytes } from 'node:crypto';
import { closeSync, fsyncSync, mkdirSync, openSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { messageOf, ToolreelError } from '../errors.js';
import { displayPath } from './display-path.js';

export const TEMPORARY_SUFFIX = '.tmp';

export interface WriteOptions {
  mode?: number;
  /** Also survive a power cut. It costs a disk flush. */
  flush?: boolean;
}

/** Readers see the old file or the whole new one, whatever happens to this process or the disk. */
export function writeAtomically(
  file: string,
  content: string | Uint8Array | Iterable<string>,
  { mode, flush = false }: WriteOptions = {},
): void {
  const temporary = join(
    dirname(file),
    `.${basename(file)}.${randomBytes(4).toString('hex')}${TEMPORARY_SUFFIX}`,
  );
  const pieces = typeof content === 'string' || content instanceof Uint8Array ? [content] : content;
  let descriptor: number | undefined;
  try {
    mkdirSync(dirname(file), { recursive: true });
    descriptor = openSync(temporary, 'wx', mode);
    for (const piece of pieces) writeFileSync(descriptor, piece);
    if (flush) fsyncSync(descriptor);
    renameSync(temporary, file);
  } catch (error) {
    if (descriptor !== undefined) rmSync(temporary, { force: true });
    if (error instanceof ToolreelError) throw error;
    throw new ToolreelError(
      'unwritable_file',
      `${displayPath(file)}: cannot be written (${messageOf(error)})`,
      'Check that the folder is writable and the disk has room.',
      { cause: error },
    );
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
}
