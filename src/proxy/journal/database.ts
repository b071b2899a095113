import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { codeOf, messageOf, ToolreelError } from '../../base/errors.js';
import { displayPath } from '../../base/files/text.js';

export type Database = Sqlite.Database;

const JOURNAL_FORMAT = 1;
const BUSY_WAIT_MS = 30_000;

/** A call's row id is its session's key times this, plus its `seq`: one index serves both. */
export const CALLS_PER_SESSION = 2 ** 28;

// A body column holds a small body itself, and a larger one as its id in `bodies`.
const SCHEMA = `
  CREATE TABLE sessions (
    key INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL,
    mode TEXT NOT NULL,
    about TEXT NOT NULL,
    plan TEXT,
    owner TEXT NOT NULL,
    started_at TEXT NOT NULL,
    closed_at TEXT
  );
  CREATE INDEX sessions_by_id ON sessions (id);
  CREATE INDEX open_sessions ON sessions (owner) WHERE closed_at IS NULL;
  CREATE TABLE calls (id INTEGER PRIMARY KEY, facts TEXT NOT NULL, args, request, response, given);
  CREATE TABLE bodies (id INTEGER PRIMARY KEY AUTOINCREMENT, hash TEXT NOT NULL UNIQUE, bytes BLOB NOT NULL);
  PRAGMA user_version = ${JOURNAL_FORMAT};
`;

export const BODY_COLUMNS = ['args', 'request', 'response', 'given'] as const;

export function journalFile(dataDir: string): string {
  return join(dataDir, 'journal.db');
}

/** SQLite does not wait for this lock by itself, and processes that start together all ask for it. */
function switchToWal(database: Database): void {
  const deadline = Date.now() + BUSY_WAIT_MS;
  for (;;) {
    try {
      database.pragma('journal_mode = WAL');
      return;
    } catch (error) {
      if (codeOf(error) !== 'SQLITE_BUSY' || Date.now() > deadline) throw error;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 5 + Math.random() * 20);
    }
  }
}

function prepare(database: Database): void {
  const version = (): number => database.pragma('user_version', { simple: true }) as number;
  if (version() > JOURNAL_FORMAT) throw new Error(`it has format ${version()}, from a newer Toolreel`);
  if (version() === 0) database.pragma('auto_vacuum = INCREMENTAL');
  switchToWal(database);
  // NORMAL survives the death of the process, though not of the machine; FULL would halve the rate.
  database.pragma('synchronous = NORMAL');
  // A secret that is learned late is overwritten, and must not linger in a free page.
  database.pragma('secure_delete = ON');
  // Each checkpoint waits for the disk, so they are four times as rare as by default.
  database.pragma('wal_autocheckpoint = 4000');
  database.pragma('journal_size_limit = 16777216');
  database.pragma('cache_size = -4000');
  if (version() === 0) database.transaction(() => version() === 0 && database.exec(SCHEMA)).immediate();
}

/** The install skipped SQLite's build script, or ran it under another Node. */
function isNotBuilt(error: unknown): boolean {
  return codeOf(error) === 'ERR_DLOPEN_FAILED' || messageOf(error).includes('locate the bindings file');
}

export function openDatabase(dataDir: string): Database {
  const file = journalFile(dataDir);
  try {
    mkdirSync(dataDir, { recursive: true, mode: 0o700 });
    if (!existsSync(file) && dataDir.endsWith('.toolreel')) writeFileSync(join(dataDir, '.gitignore'), '*\n');
    const database = new Sqlite(file, { timeout: BUSY_WAIT_MS });
    prepare(database);
    return database;
  } catch (error) {
    if (isNotBuilt(error)) {
      throw new ToolreelError(
        `SQLite's native module is not built for Node ${process.version} on this system`,
        'Where Toolreel is installed, allow the install script of better-sqlite3 and run: npm rebuild better-sqlite3',
      );
    }
    const isDamaged = /CORRUPT|NOTADB/.test(codeOf(error) ?? '');
    throw new ToolreelError(
      `${displayPath(file)}: the journal cannot be opened (${messageOf(error)})`,
      isDamaged
        ? 'Move the file away; recordings do not depend on it.'
        : 'Give Toolreel a writable folder that has room, with --data-dir.',
    );
  }
}
