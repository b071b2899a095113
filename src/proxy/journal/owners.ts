import { randomUUID } from 'node:crypto';
import { existsSync, mkdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { codeOf } from '../../base/errors.js';

const TURN_WAIT_MS = 120_000;

/**
 * A process shows that it is alive by holding a file lock, which the system drops when it dies. A process id would
 * not do: ids are reused, and mean nothing between containers that share a folder.
 */
export interface Owner {
  id: string;
  release(): void;
}

function lock(dataDir: string, id: string): Owner {
  const file = join(dataDir, 'owners', `${id}.lock`);
  const database = new Sqlite(file, { timeout: 0 });
  try {
    database.exec('PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE');
  } catch (error) {
    database.close();
    throw error;
  }
  return {
    id,
    release() {
      rmSync(file, { force: true });
      database.close();
    },
  };
}

export function becomeOwner(dataDir: string): Owner {
  mkdirSync(join(dataDir, 'owners'), { recursive: true });
  return lock(dataDir, randomUUID());
}

/** Takes the place of an owner that has died. Undefined while it lives, or while another process stands in. */
export function succeedOwner(dataDir: string, id: string): Owner | undefined {
  if (!existsSync(join(dataDir, 'owners'))) mkdirSync(join(dataDir, 'owners'), { recursive: true });
  try {
    return lock(dataDir, id);
  } catch (error) {
    if (codeOf(error) === 'SQLITE_BUSY') return undefined;
    throw error;
  }
}

/** Does the work while no other process of the project is in here. */
export function oneAtATime<T>(dataDir: string, work: () => T): T {
  const database = new Sqlite(join(dataDir, 'takes.lock'), { timeout: TURN_WAIT_MS });
  try {
    database.exec('PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE');
    return work();
  } finally {
    database.close();
  }
}
