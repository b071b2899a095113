import { PIECES_IN_USE } from './bodies.js';
import { BODY_COLUMNS, CALLS_PER_SESSION, type Database } from './database.js';

/** Freeing well past the limit keeps this from running after every session. */
const TARGET_SHARE = 0.75;
const SESSIONS_PER_ROUND = 0.1;

function usedBytes(database: Database): number {
  const pragma = (name: string): number => database.pragma(name, { simple: true }) as number;
  return (pragma('page_count') - pragma('freelist_count')) * pragma('page_size');
}

/** Past the limit, the oldest closed sessions go. A session whose take is not yet written is never closed. */
export function enforceLimit(database: Database, limitBytes: number, keep: ReadonlySet<number>): void {
  if (usedBytes(database) <= limitBytes) return;
  const closed = database
    .prepare('SELECT key FROM sessions WHERE closed_at IS NOT NULL ORDER BY key')
    .pluck()
    .all() as number[];
  const removable = closed.filter((key) => !keep.has(key));
  const deleteCalls = database.prepare('DELETE FROM calls WHERE id BETWEEN ? AND ?');
  const deleteTurns = database.prepare('DELETE FROM turns WHERE id BETWEEN ? AND ?');
  const deleteSession = database.prepare('DELETE FROM sessions WHERE key = ?');
  const inUse = BODY_COLUMNS.map(
    (column) => `SELECT ${column} FROM calls WHERE typeof(${column}) IN ('integer', 'real')`,
  ).join(' UNION ');
  const removeSome = database.transaction((keys: number[]) => {
    for (const key of keys) {
      for (const deletion of [deleteCalls, deleteTurns])
        deletion.run(key * CALLS_PER_SESSION, (key + 1) * CALLS_PER_SESSION - 1);
      deleteSession.run(key);
    }
    database.exec(`DELETE FROM bodies WHERE typeof(bytes) = 'text' AND id NOT IN (${inUse})`);
    database.exec(`DELETE FROM bodies WHERE id NOT IN (${inUse} UNION ${PIECES_IN_USE})`);
  });
  const perRound = Math.ceil(removable.length * SESSIONS_PER_ROUND);
  while (removable.length > 0 && usedBytes(database) > limitBytes * TARGET_SHARE)
    removeSome.immediate(removable.splice(0, perRound));
  database.exec('PRAGMA incremental_vacuum');
}
