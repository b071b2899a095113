import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { codeOf, messageOf, ToolreelError } from '../../base/errors.js';
import { displayPath } from '../../base/files/display-path.js';
import { upgradesFrom, versionAfter } from '../../base/files/stored-format.js';

export type Database = Sqlite.Database;

/** The first turns version 1 into version 2, and so on. */
const JOURNAL_UPGRADES: readonly ((database: Database) => void)[] = [
  // Version 2 leaves out a session's usual facts and args that are the request's body, shares a model's turns, and cuts
  // large bodies into pieces. Older rows read as they are.
  (database) => database.exec(TURNS_SCHEMA),
];
const JOURNAL_FORMAT = versionAfter(JOURNAL_UPGRADES);
const MOVE_AWAY = 'Move the file away; recordings do not depend on it.';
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
  `;

// A body column with a negative number refers to a row here. Row ids are made as those of calls are.
const TURNS_SCHEMA = 'CREATE TABLE IF NOT EXISTS turns (id INTEGER PRIMARY KEY, change NOT NULL)';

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
  const pending = (): typeof JOURNAL_UPGRADES =>
    upgradesFrom(database.name, version() || JOURNAL_FORMAT, JOURNAL_UPGRADES);
  const isCurrent = pending().length === 0 && version() > 0;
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
  if (isCurrent) return void database.exec(TURNS_SCHEMA);
  // Another process may have done this while this one waited for the lock.
  database
    .transaction(() => {
      if (version() === 0) database.exec(SCHEMA + TURNS_SCHEMA);
      for (const upgrade of pending()) upgrade(database);
      database.pragma(`user_version = ${JOURNAL_FORMAT}`);
    })
    .immediate();
}

/** The install skipped SQLite's build script, or ran it under another Node. */
function isNotBuilt(error: unknown): boolean {
  return codeOf(error) === 'ERR_DLOPEN_FAILED' || messageOf(error).includes('locate the bindings file');
}

/** Damage shows only when its page is read, which may be at any step. Any other error is given back as it is. */
export function namingDamage(dataDir: string, error: unknown): unknown {
  if (!/^SQLITE_(CORRUPT|NOTADB)/.test(codeOf(error) ?? '') && !(error instanceof SyntaxError)) return error;
  return new ToolreelError(
    'journal_unusable',
    `${displayPath(journalFile(dataDir))}: the journal is damaged (${messageOf(error)})`,
    MOVE_AWAY,
    { cause: error },
  );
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
    if (error instanceof ToolreelError) throw error;
    if (isNotBuilt(error)) {
      throw new ToolreelError(
        'journal_unusable',
        `SQLite's native module is not built for Node ${process.version} on this system`,
        'Where Toolreel is installed, allow the install script of better-sqlite3 and run: npm rebuild better-sqlite3',
        { cause: error },
      );
    }
    const isDamaged = /CORRUPT|NOTADB/.test(codeOf(error) ?? '');
    throw new ToolreelError(
      'journal_unusable',
      `${displayPath(file)}: the journal cannot be opened (${messageOf(error)})`,
      isDamaged ? MOVE_AWAY : 'Give Toolreel a writable folder that has room, with --data-dir.',
      { cause: error },
    );
  }
}
