import { deflateRawSync, inflateRawSync } from 'node:zlib';
import type Sqlite from 'better-sqlite3';
import { ChangeReader, type TextChange } from '../../base/changes/change.js';
import { ChangeWriter } from '../../base/changes/change-writer.js';
import { displayPath } from '../../base/files/display-path.js';
import { CALLS_PER_SESSION, type Database } from './database.js';

/** A short conversation would gain little from compression, and pay for it at each call. */
const PLAIN_TURNS = 20;

/** The `turns` table: a session's bodies of calls to a model, and its usual facts. Each is a change to an earlier one, from 1. */
export class TurnTable {
  private readonly writers = new Map<number, ChangeWriter>();
  private readonly upsert: Sqlite.Statement;
  private readonly select: Sqlite.Statement;
  private readonly lastId: Sqlite.Statement;

  constructor(private readonly database: Database) {
    this.upsert = database.prepare('INSERT OR REPLACE INTO turns VALUES (?, ?)');
    this.select = database.prepare('SELECT change FROM turns WHERE id = ?').pluck();
    this.lastId = database.prepare('SELECT max(id) FROM turns WHERE id > ? AND id < ?').pluck();
  }

  private count(session: number): number {
    const start = session * CALLS_PER_SESSION;
    return ((this.lastId.get(start, start + CALLS_PER_SESSION) as number | null) ?? start) - start;
  }

  private put(session: number, change: TextChange): void {
    const text = JSON.stringify(change);
    const cell = change.id > PLAIN_TURNS ? deflateRawSync(text, { level: 1 }) : text;
    this.upsert.run(session * CALLS_PER_SESSION + change.id, cell);
  }

  private get(session: number, id: number): TextChange {
    const cell = this.select.get(session * CALLS_PER_SESSION + id) as string | Buffer;
    return JSON.parse(Buffer.isBuffer(cell) ? inflateRawSync(cell).toString() : cell);
  }

  /** Gives the text's number. Call this inside a transaction. */
  add(session: number, text: string): number {
    const writer = this.writers.get(session) ?? new ChangeWriter();
    this.writers.set(session, writer);
    const change = writer.write(this.count(session) + 1, text);
    this.put(session, change);
    return change.id;
  }

  /** No later text builds on those so far. */
  forget(session: number): void {
    this.writers.delete(session);
  }

  reader(session: number): (id: number) => Buffer {
    const reader = new ChangeReader();
    return (id) => {
      const unread: TextChange[] = [];
      for (let at: number | undefined = id; at !== undefined && !reader.get(at); at = unread.at(-1)?.base)
        unread.push(this.get(session, at));
      for (const change of unread.reverse()) reader.read(change, displayPath(this.database.name));
      return Buffer.from((reader.get(id) as string[]).join(''));
    };
  }

  /** A secret may lie across lines of different turns, so whole texts are searched, and all are written anew. */
  scrub(session: number, scrubBytes: (bytes: Buffer) => Buffer): boolean {
    const ids = Array.from({ length: this.count(session) }, (_none, index) => index + 1);
    const textAt = this.reader(session);
    const holdsSecret = (id: number): boolean => {
      const bytes = textAt(id);
      return scrubBytes(bytes) !== bytes;
    };
    if (!ids.some(holdsSecret)) return false;
    const writer = new ChangeWriter();
    this.forget(session);
    const changes = ids.map((id) => writer.write(id, scrubBytes(textAt(id)).toString()));
    for (const change of changes) this.put(session, change);
    this.writers.set(session, writer);
    return true;
  }
}
