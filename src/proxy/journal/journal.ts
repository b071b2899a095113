import { existsSync } from 'node:fs';
// Imported, because a test that uses the library may have faked the global one.
import { setImmediate } from 'node:timers';
import { type Resolvers, withResolvers } from '../../base/promise.js';
import type { Project } from '../../project/config/project.js';
import { CallTable } from './calls.js';
import { type Database, journalFile, namingDamage, openDatabase } from './database.js';
import type { LoggedCall } from './logged-call.js';
import { becomeOwner, type Owner } from './owners.js';
import { enforceLimit } from './retention.js';
import { SessionTable } from './sessions.js';

interface Batch {
  calls: [session: number, call: LoggedCall][];
  committed: Resolvers<void>;
}

/** The project's SQLite log of sessions and calls. Several processes may have it open. */
export class Journal {
  readonly dataDir: string;
  readonly sessions: SessionTable;
  readonly calls: CallTable;
  private readonly database: Database;
  private readonly limitBytes: number;
  private readonly writeAll: (calls: Batch['calls']) => void;
  private batch: Batch | undefined;
  private lock: Owner | undefined;

  static existsIn({ dataDir }: Project): boolean {
    return existsSync(journalFile(dataDir));
  }

  constructor({ dataDir, config }: Project) {
    this.dataDir = dataDir;
    this.limitBytes = config.limits.journalMb * 2 ** 20;
    this.database = openDatabase(dataDir);
    this.sessions = new SessionTable(this.database);
    this.calls = new CallTable(this.database);
    this.writeAll = this.database.transaction((calls: Batch['calls']) => {
      for (const [session, call] of calls) this.calls.write(session, call);
    }).immediate;
  }

  /** This process, as the owner of the sessions that it opens. */
  get owner(): string {
    this.lock ??= becomeOwner(this.dataDir);
    return this.lock.id;
  }

  /** Settles once the call is on disk. All calls of one turn of the event loop share one commit. */
  log(session: number, call: LoggedCall): Promise<void> {
    if (!this.batch) {
      this.batch = { calls: [], committed: withResolvers() };
      setImmediate(() => this.commit());
    }
    this.batch.calls.push([session, call]);
    return this.batch.committed.promise;
  }

  private commit(): void {
    const { batch } = this;
    if (!batch) return;
    this.batch = undefined;
    try {
      this.writeAll(batch.calls);
      batch.committed.resolve();
    } catch (error) {
      for (const [session] of batch.calls) this.calls.forget(session);
      batch.committed.reject(namingDamage(this.dataDir, error));
    }
  }

  scrub(session: number, scrubBytes: (bytes: Buffer) => Buffer): void {
    this.commit();
    try {
      const changed = this.database.transaction(() => this.calls.scrub(session, scrubBytes)).immediate();
      // The write-ahead log still holds the old pages.
      if (changed) this.database.pragma('wal_checkpoint(TRUNCATE)');
    } catch (error) {
      this.calls.forget(session);
      throw error;
    }
  }

  /** The sessions in `keep` stay: their trajectories are about to be read. */
  enforceLimit(keep: ReadonlySet<number>): void {
    enforceLimit(this.database, this.limitBytes, keep);
  }

  close(): void {
    this.commit();
    this.database.close();
    this.lock?.release();
  }
}
