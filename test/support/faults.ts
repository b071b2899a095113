import { createHash } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { basename } from 'node:path';
import Sqlite from 'better-sqlite3';

/** Numbers from 0 to 1, the same on every run. FAULT_SEED picks other ones. */
export function seeded(stream) {
  let drawn = 0;
  const digest = () => createHash('sha256').update(`${process.env.FAULT_SEED} ${stream} ${drawn++}`).digest();
  return () => digest().readUInt32BE() / 2 ** 32;
}

function isReadable(project, file) {
  try {
    if (file.endsWith('.json')) JSON.parse(project.read(file));
    if (file.endsWith('.jsonl')) for (const line of project.read(file).match(/.+/g) ?? []) JSON.parse(line);
    if (basename(file) !== 'journal.db') return true;
    const database = new Sqlite(project.path(file));
    const verdict = database.pragma('quick_check', { simple: true });
    database.close();
    return verdict === 'ok';
  } catch {
    return false;
  }
}

export const unreadableFiles = (project) => project.files().filter((file) => !isReadable(project, file));

/** The most memory that a running process has held; 0 where the system does not say. */
export function peakMb({ pid }) {
  const file = `/proc/${pid}/status`;
  return existsSync(file) ? Number(/VmHWM:\s+(\d+)/.exec(readFileSync(file, 'utf8'))[1]) / 1024 : 0;
}
