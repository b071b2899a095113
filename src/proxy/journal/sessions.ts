import { dirname, relative, resolve } from 'node:path';
import type Sqlite from 'better-sqlite3';
import { parseStoredJson, stringifyJson } from '../../base/json/value.js';
import type { ModelPrices } from '../../project/config/proxy.js';
import type { ToolRules } from '../../traffic/calls/model/tool-rules.js';
import type { RecordedUpstream } from '../../traffic/recordings/format.js';
import type { TakeDestination } from '../../traffic/recordings/write.js';
import type { Mode } from '../modes.js';
import type { Database } from './database.js';

/** What a session was run against. */
export interface SessionAbout {
  recordings: string[];
  upstreams: RecordedUpstream[];
  pins?: { upstream?: string; file: string; hash: string }[];
  now: string;
  /** For a trial: the command that records its case. */
  recordCommand?: string;
  /** Present when a model is among the upstreams. */
  toolRules?: ToolRules;
  modelPrices?: ModelPrices;
  /** It holds whatever named no session for a while, so it is no single run of an agent. */
  pooled?: boolean;
}

export interface LoggedSession {
  key: number;
  id: string;
  mode: Mode;
  about: SessionAbout;
  /** The take that is still to be written. */
  plan: TakeDestination | undefined;
  owner: string;
  startedAt: string;
  closedAt: string | undefined;
}

/** What a list needs of a session. */
export interface SessionHeading extends Pick<LoggedSession, 'key' | 'id' | 'mode' | 'startedAt'> {
  recordings: string[];
  isOpen: boolean;
}

interface Row extends Pick<LoggedSession, 'key' | 'id' | 'mode' | 'owner'> {
  about: string;
  plan: string | null;
  started_at: string;
  closed_at: string | null;
}

function fromRow({ about, plan, started_at, closed_at, ...rest }: Row, folder: string): LoggedSession {
  const planned = plan ? (parseStoredJson(plan) as unknown as TakeDestination) : undefined;
  return {
    ...rest,
    about: parseStoredJson(about) as unknown as SessionAbout,
    plan: planned && { ...planned, dir: resolve(folder, planned.dir) },
    startedAt: started_at,
    closedAt: closed_at ?? undefined,
  };
}

/** The `sessions` table. */
export class SessionTable {
  private readonly insert: Sqlite.Statement;
  private readonly markClosed: Sqlite.Statement;

  private readonly folder: string;

  constructor(private readonly database: Database) {
    this.folder = dirname(database.name);
    this.insert = database.prepare(
      'INSERT INTO sessions (id, mode, about, plan, owner, started_at) VALUES (?, ?, ?, ?, ?, ?)',
    );
    this.markClosed = database.prepare('UPDATE sessions SET closed_at = ?, plan = NULL WHERE key = ?');
  }

  open({ id, mode, about, plan, owner, startedAt }: Omit<LoggedSession, 'key' | 'closedAt'>): number {
    return Number(
      this.insert.run(id, mode, stringifyJson(about), plan ? this.planText(plan) : null, owner, startedAt)
        .lastInsertRowid,
    );
  }

  /** The folder is kept relative to the journal, so a project that is moved or mounted elsewhere gets its own take. */
  private planText(plan: TakeDestination): string {
    return stringifyJson({ ...plan, dir: relative(this.folder, plan.dir) });
  }

  replan(key: number, plan: TakeDestination): void {
    this.database.prepare('UPDATE sessions SET plan = ? WHERE key = ?').run(this.planText(plan), key);
  }

  close(key: number): void {
    this.markClosed.run(new Date().toISOString(), key);
  }

  private select(condition: string, ...values: (string | number)[]): LoggedSession[] {
    return (this.database.prepare(`SELECT * FROM sessions ${condition}`).all(...values) as Row[]).map((row) =>
      fromRow(row, this.folder),
    );
  }

  /** Newest first. */
  recent(limit: number): LoggedSession[] {
    return this.select('ORDER BY key DESC LIMIT ?', limit);
  }

  /** Newest first: those in which an agent worked live under `observe`. */
  observed(limit: number): LoggedSession[] {
    return this.select(`WHERE mode = 'observe' ORDER BY key DESC LIMIT ?`, limit);
  }

  /** Newest first: the sessions that the runner opened for cases, or all the others. */
  headings(of: 'trials' | 'others'): SessionHeading[] {
    const rows = this.database
      .prepare(
        `SELECT key, id, mode, started_at AS startedAt, closed_at IS NULL AS isOpen, about -> 'recordings' AS recordings
         FROM sessions WHERE (about -> 'recordCommand' IS NOT NULL) = ? ORDER BY key DESC`,
      )
      .all(Number(of === 'trials')) as (Omit<SessionHeading, 'recordings'> & { recordings: string })[];
    return rows.map((row) => ({
      ...row,
      isOpen: Boolean(row.isOpen),
      recordings: JSON.parse(row.recordings),
    }));
  }

  byKey(key: number): LoggedSession | undefined {
    return this.select('WHERE key = ?', key)[0];
  }

  /** The newest session of that id. */
  find(id: string): LoggedSession | undefined {
    return this.select('WHERE id = ? ORDER BY key DESC LIMIT 1', id)[0];
  }

  ownersOfOpen(): string[] {
    return this.database
      .prepare('SELECT DISTINCT owner FROM sessions WHERE closed_at IS NULL')
      .pluck()
      .all() as string[];
  }

  openOf(owner: string): LoggedSession[] {
    return this.select('WHERE closed_at IS NULL AND owner = ? ORDER BY key', owner);
  }
}
