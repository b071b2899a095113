import { spawnSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { ToolreelError } from '../../base/errors.js';
import { writeAtomically } from '../../base/files/atomic.js';
import { displayPath } from '../../base/files/display-path.js';
import { readBytes } from '../../base/files/text.js';
import { makeRoom } from '../../base/processes/memory.js';
import { plural } from '../../base/text/figures.js';
import { say } from '../../base/text/terminal.js';
import { NO_BYTES } from '../calls/wire.js';
import { bodyFileName, SIDE_FOLDER } from './body-parts.js';
import { EXPLORED_FOLDER, TAKES_FOLDER } from './format.js';

/*
 * A side file holds what several takes of a recording may use. It is named by its content and belongs to no take, so
 * two branches that add it add the same file, and any take can be deleted.
 */

const NAMED_FILE = /shared\/[\da-f-]{16,}\.(?:body|json)/g;
/** A take may be longer than the longest string. Its pieces overlap, so that no name is cut in two. */
const SEARCHED_AT_ONCE = 2 ** 26;
const LONGEST_NAME = 256;
/** Git must not convert a body's line ends. A shared call was reviewed in the take that first had it. */
const ATTRIBUTES = '*.body -text\n*.json linguist-generated\n';
const ATTRIBUTES_FILE = '.gitattributes';

/** By path in the recording's folder. */
export type SideFiles = Map<string, Buffer>;

/** By path: the bodies that a loaded take may yet read. One that this process removes is kept here. */
const awaitedBodies = new Map<string, Buffer | undefined>();

function readWithRoom(path: string): Buffer {
  makeRoom(statSync(path).size);
  return readBytes(path);
}

function isSideFileIn(dir: string, name: string): boolean {
  return sideFilesNamedBy(name)[0] === name && existsSync(join(dir, name));
}

/** Undefined when it is missing, or its content does not fit its name. */
export function readBodyFile(dir: string, name: string): Buffer | undefined {
  const bytes = isSideFileIn(dir, name) ? readWithRoom(join(dir, name)) : undefined;
  return bytes && bodyFileName(bytes) === name ? bytes : undefined;
}

/** Also mends a file that is damaged. */
export function writeSideFiles(dir: string, files: SideFiles): void {
  const attributes = join(dir, SIDE_FOLDER, ATTRIBUTES_FILE);
  if (files.size > 0 && !existsSync(attributes)) writeAtomically(attributes, ATTRIBUTES);
  for (const [name, bytes] of files) {
    const path = join(dir, name);
    if (!existsSync(path) || !readWithRoom(path).equals(bytes)) writeAtomically(path, bytes, { flush: true });
  }
}

/** `open` gives undefined for content that does not fit the name. `user` is the file that names it. */
export function readSideFile<T>(user: string, name: string, open: (path: string) => T | undefined): T {
  const path = join(dirname(dirname(user)), name);
  const isThere = isSideFileIn(dirname(dirname(user)), name);
  const content = isThere ? open(path) : undefined;
  if (content !== undefined) return content;
  throw new ToolreelError(
    'invalid_file',
    `${displayPath(path)}: ${isThere ? 'has changed since it was recorded' : 'no such file'}, and ${displayPath(user)} needs it`,
    `Restore it from git, or record again with --fresh. The folder "${SIDE_FOLDER}" must be committed, and copied, with the takes.`,
  );
}

/** A file that is missing is an error at once, and one that has changed when it is read. */
export function bodyFileReader(user: string, name: string): () => Buffer {
  const dir = dirname(dirname(user));
  const path = readSideFile(user, name, (found) => found);
  awaitedBodies.set(path, undefined);
  return () => awaitedBodies.get(path) ?? readSideFile(user, name, () => readBodyFile(dir, name));
}

function sideFilesNamedBy(text: string): string[] {
  return text.match(NAMED_FILE) ?? [];
}

/** It searches the text, so that a damaged take keeps its side files too. A file that is gone names none. */
export function sideFilesOf(file: string): string[] {
  const bytes = existsSync(file) ? readFileSync(file) : NO_BYTES;
  const names: string[] = [];
  for (let start = 0; start < bytes.length; start += SEARCHED_AT_ONCE) {
    // Without its zero bytes, UTF-16 reads the same.
    const text = bytes
      .toString('latin1', start, start + SEARCHED_AT_ONCE + LONGEST_NAME)
      .replaceAll('\0', '');
    for (const name of sideFilesNamedBy(text)) names.push(name);
  }
  return names;
}

function pathsIn(dir: string, folder: string): string[] {
  const entries = existsSync(join(dir, folder))
    ? readdirSync(join(dir, folder), { withFileTypes: true })
    : [];
  return entries.flatMap((entry) => (entry.isDirectory() ? [] : `${folder}/${entry.name}`));
}

function usedSideFiles(dir: string): Set<string> {
  const users = [...pathsIn(dir, TAKES_FOLDER), ...pathsIn(dir, EXPLORED_FOLDER)];
  return new Set(users.flatMap((user) => sideFilesOf(join(dir, user))));
}

function unusedSideFiles(dir: string): string[] {
  const present = pathsIn(dir, SIDE_FOLDER).flatMap(sideFilesNamedBy);
  if (present.length === 0) return [];
  const used = usedSideFiles(dir);
  return present.filter((name) => !used.has(name));
}

function isInRepository(dir: string): boolean {
  return existsSync(join(dir, '.git')) || (dirname(dir) !== dir && isInRepository(dirname(dir)));
}

/** Where git cannot say, every file may be tracked. */
function untracked(dir: string, names: string[]): string[] {
  if (names.length === 0 || !isInRepository(dir)) return names;
  const { status, stdout } = spawnSync('git', ['ls-files', SIDE_FOLDER], { cwd: dir, encoding: 'utf8' });
  const tracked = new Set(status === 0 ? sideFilesNamedBy(stdout) : names);
  return names.filter((name) => !tracked.has(name));
}

/** One that git tracks stays: a take on another branch may use it, and a merge would not bring it back. */
export function removeUnusedSideFiles(dir: string): void {
  const names = untracked(dir, unusedSideFiles(dir));
  if (names.length === 0) return;
  const removed: SideFiles = new Map();
  for (const name of names.filter((name) => existsSync(join(dir, name)))) {
    const path = join(dir, name);
    removed.set(name, readBytes(path));
    if (awaitedBodies.has(path)) awaitedBodies.set(path, removed.get(name));
    rmSync(path, { force: true });
  }
  // Another process may have written a take meanwhile. One that writes later looks for its side files afterwards.
  const needed = usedSideFiles(dir);
  writeSideFiles(dir, new Map([...removed].filter(([name]) => needed.has(name))));
  if (pathsIn(dir, SIDE_FOLDER).length === 1)
    rmSync(join(dir, SIDE_FOLDER, ATTRIBUTES_FILE), { force: true });
}

/** Removes what it can, and says what is left for the user to remove. */
export function tidySideFiles(dir: string): void {
  removeUnusedSideFiles(dir);
  const left = unusedSideFiles(dir);
  if (left.length === 0) return;
  const paths = left.map((name) => `  ${displayPath(join(dir, name))}`);
  const cause = `${plural(left.length, 'side file')} that no take here uses stayed, since a take on another git branch may`;
  say([`${cause}. When those branches are merged, delete what is still unused:`, ...paths].join('\n'));
}
