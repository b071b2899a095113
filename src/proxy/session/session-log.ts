import { stringifyJson } from '../../base/json/value.js';
import { editThroughArchives } from '../../traffic/secrets/archives/archives.js';
import { editBody } from '../../traffic/secrets/body-text.js';
import { redactAcrossEvents } from '../../traffic/secrets/deltas.js';
import type { HiddenValue } from '../../traffic/secrets/hidden.js';
import type { Redactor } from '../../traffic/secrets/redactor.js';
import { SeenText } from '../../traffic/secrets/seen-text.js';
import type { Journal } from '../journal/journal.js';
import type { LoggedCall } from '../journal/logged-call.js';

/** An API that sets a new cookie on every answer must not make a long session spend all its time scrubbing. */
const SCRUBS_BEFORE_FILTER = 8;

function noteBytes(seen: SeenText, bytes: Buffer): void {
  const note = (text: string): string => {
    seen.add(text);
    return text;
  };
  // A model's stream holds a secret in pieces.
  const noteFile = (file: Buffer): Buffer => editBody(file, (text) => note(redactAcrossEvents(text, note)));
  editThroughArchives(bytes, noteFile);
}

function noteCall(seen: SeenText, { request, response, given, ...facts }: LoggedCall): void {
  seen.add(stringifyJson(facts));
  for (const { body, ...head } of [request, response, given].filter((message) => message !== undefined)) {
    seen.add(JSON.stringify(head));
    noteBytes(seen, body);
  }
}

/**
 * One session's part of the journal. A secret that is learned late is gone from the earlier calls before the call that
 * showed it is logged, so that a crash leaves none behind.
 */
export class SessionLog {
  /** How many secrets were known when the oldest text in the journal was last redacted. */
  private cleanAt = Number.POSITIVE_INFINITY;
  private scrubs = 0;
  /** All that is logged, once scrubbing has become frequent. A secret that is not in it needs no scrub. */
  private seen: SeenText | undefined;
  /** By `seq`. A call that is logged again replaces its row, which must keep them. */
  private readonly hidden = new Map<number, HiddenValue[]>();

  /** `salt` is given when the session becomes a take, which needs the fingerprints of what it hides. */
  constructor(
    private readonly journal: Journal,
    readonly key: number,
    private readonly redactor: Redactor,
    private readonly salt?: string,
  ) {}

  /** `redactedAt` is how many secrets were known when the call's request was redacted. */
  write(call: LoggedCall, redactedAt: number): Promise<void> {
    if (this.salt === undefined) return this.commit(call, redactedAt);
    return this.withHidden(call, this.salt).then((described) => this.commit(described, redactedAt));
  }

  private commit(call: LoggedCall, redactedAt: number): Promise<void> {
    this.scrub();
    if (this.seen) noteCall(this.seen, call);
    const committed = this.journal.log(this.key, call);
    this.cleanAt = Math.min(this.cleanAt, redactedAt);
    return this.cleanAt >= this.redactor.vault.copies.size ? committed : committed.then(() => this.scrub());
  }

  private async withHidden(call: LoggedCall, salt: string): Promise<LoggedCall> {
    const added = await this.redactor.vault.describeNew(salt);
    const hidden = [...(this.hidden.get(call.seq) ?? []), ...added];
    if (hidden.length === 0) return call;
    this.hidden.set(call.seq, hidden);
    return { ...call, hidden };
  }

  scrub(): void {
    const { size, signs } = this.redactor.vault.copies;
    if (this.cleanAt >= size) return;
    const { seen } = this;
    if (!seen || signs.slice(this.cleanAt).some((texts) => texts.some((text) => seen.mayHold(text))))
      this.rewrite();
    this.cleanAt = size;
  }

  private rewrite(): void {
    const seen = ++this.scrubs >= SCRUBS_BEFORE_FILTER ? new SeenText() : undefined;
    this.journal.scrub(this.key, (bytes) => {
      const scrubbed = this.redactor.scrubBytes(bytes);
      if (seen) noteBytes(seen, scrubbed);
      return scrubbed;
    });
    this.seen = seen;
  }
}
