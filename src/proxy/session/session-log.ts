import type { Redactor } from '../../traffic/secrets/redactor.js';
import type { StoredBodies } from '../journal/calls.js';
import type { Journal } from '../journal/journal.js';
import type { LoggedCall } from '../journal/logged-call.js';

/** An API that sets a new cookie on every answer must not make a long session spend all its time scrubbing. */
const SCRUB_PAUSE_FACTOR = 10;
/** Until this much is spent, a secret is gone from the journal before the call that showed it is answered. */
const FREE_SCRUB_MS = 500;

/** One session's part of the journal. It keeps earlier calls free of secrets that are learned later. */
export class SessionLog {
  private stored: StoredBodies = new WeakMap();
  /** How many secrets were known when the oldest text in the journal was last redacted. */
  private cleanAt = Number.POSITIVE_INFINITY;
  private nextScrub = 0;
  private spentMs = 0;
  private timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly journal: Journal,
    readonly key: number,
    private readonly redactor: Redactor,
  ) {}

  /** `redactedAt` is how many secrets were known when the call's request was redacted. */
  write(call: LoggedCall, redactedAt: number): Promise<void> {
    const committed = this.journal.log(this.key, call, this.stored);
    this.cleanAt = Math.min(this.cleanAt, redactedAt);
    return this.isClean ? committed : committed.then(() => this.scrubSoon());
  }

  private get isClean(): boolean {
    return this.cleanAt >= this.redactor.vault.copies.size;
  }

  private scrubSoon(): void {
    const wait = this.nextScrub - performance.now();
    if (wait <= 0) this.scrub();
    else this.timer ??= setTimeout(() => this.tryScrub(), wait).unref();
  }

  private tryScrub(): void {
    try {
      this.scrub();
    } catch {
      // The next call, or closing the session, tries again and reports it.
    }
  }

  scrub(): void {
    clearTimeout(this.timer);
    this.timer = undefined;
    if (this.isClean) return;
    const started = performance.now();
    this.journal.scrub(this.key, (bytes) => this.redactor.scrubBytes(bytes));
    this.stored = new WeakMap();
    this.cleanAt = this.redactor.vault.copies.size;
    const ms = performance.now() - started;
    this.spentMs += ms;
    if (this.spentMs > FREE_SCRUB_MS) this.nextScrub = performance.now() + ms * SCRUB_PAUSE_FACTOR;
  }
}
