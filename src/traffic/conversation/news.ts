import { sha256 } from '../../base/json/hash.js';
import { isObject, itemJson, type Json, oncePerItem } from '../../base/json/value.js';
import { plural } from '../../base/text/figures.js';
import type { ModelMessage } from '../calls/model/api.js';

/*
 * Each request to a model repeats the conversation so far. A reader wants only what it adds:
 *
 *   call 1   system, "Refund order 7"                              system, "Refund order 7"
 *   call 4   system, "Refund order 7", "Sure?", "yes"              "yes"       (the model itself said "Sure?")
 *   call 6   system, "Refund order 7", "Sure?", "yes", …, "yes"    "yes"       (it is there once more than before)
 */

/** A shorter value is quicker to read again than to look up. */
const LONG_VALUE = 200;
/** So much of a text that has grown is shown again, since a value that someone searches for may span the seam. */
const OVERLAP = 1000;

export type ToldMessage = Pick<ModelMessage, 'role' | 'text'>;

/** A stream and a history may join the pieces of one reply differently. */
const withoutSpacing = (text: string): string => text.replace(/\s+/g, '');

/** Tells the messages that a conversation has not had yet. */
export class NewMessages {
  /** The most times that one request has held each message. */
  private readonly counts = new Map<string, number>();
  private readonly said = new Set<string>();
  private lastPrompt = '';

  noteReply(text: string): void {
    this.said.add(withoutSpacing(text));
  }

  /** `isAnswer`: the model was waiting for the user, so a last "yes" is new even where no history is sent. */
  among(messages: readonly ModelMessage[], isAnswer: boolean): ToldMessage[] {
    const counts = new Map<string, number>();
    return messages.flatMap(({ role, text }, at): ToldMessage[] => {
      const key = `${role} ${text}`;
      const count = (counts.get(key) ?? 0) + 1;
      counts.set(key, count);
      const isLastWord = isAnswer && role === 'user' && at === messages.length - 1;
      if (text === '' || (count <= (this.counts.get(key) ?? 0) && !isLastWord)) return [];
      this.counts.set(key, Math.max(count, this.counts.get(key) ?? 0));
      if (role === 'assistant' && this.said.has(withoutSpacing(text))) return [];
      return [{ role, text: role === 'user' ? this.addedToPrompt(text) : text }];
    });
  }

  /** Some agents keep their whole history in one prompt that grows. */
  private addedToPrompt(text: string): string {
    const before = this.lastPrompt;
    this.lastPrompt = text;
    return hasGrown(before, text) ? `…${text.slice(before.length)}` : text;
  }
}

function hasGrown(before: string, text: string): boolean {
  return before.length >= LONG_VALUE && text.length > before.length && text.startsWith(before);
}

const digestOf = oncePerItem((item) => sha256(itemJson(item)));

/** Shortens the bodies of a conversation's requests. Every value can still be read in the first call that sent it. */
export class NewInRequests {
  /** By place and value: the call that first sent it. */
  private readonly senders = new Map<string, number>();
  private readonly lastTexts = new Map<string, { seq: number; text: string }>();

  of(body: Json, seq: number): Json {
    return isObject(body) ? this.shortened('', body, seq) : body;
  }

  private earlierSender(place: string, digest: string, seq: number): number | undefined {
    const key = `${place} ${digest}`;
    const sender = this.senders.get(key) ?? seq;
    this.senders.set(key, sender);
    return sender === seq ? undefined : sender;
  }

  /** `place` is the path to the value, without positions in lists. */
  private shortened(place: string, value: Json, seq: number): Json {
    if (Array.isArray(value)) return this.items(place, value, seq);
    if (typeof value === 'string') return this.text(place, value, seq);
    if (!isObject(value)) return value;
    return Object.fromEntries(
      Object.entries(value).map(([name, inner]) => [name, this.shortened(`${place}.${name}`, inner, seq)]),
    );
  }

  private text(place: string, text: string, seq: number): string {
    if (text.length < LONG_VALUE) return text;
    const sender = this.earlierSender(place, sha256(text), seq);
    if (sender !== undefined) return `… as in call ${sender}`;
    const last = this.lastTexts.get(place);
    this.lastTexts.set(place, { seq, text });
    if (!last || last.text.length <= OVERLAP || !hasGrown(last.text, text)) return text;
    return `… as in call ${last.seq}, and from near its end: ${text.slice(last.text.length - OVERLAP)}`;
  }

  private items(place: string, items: readonly Json[], seq: number): Json[] {
    const shown: Json[] = [];
    let repeated = 0;
    for (const item of items) {
      const isRepeated = isObject(item) && this.earlierSender(place, digestOf(item), seq) !== undefined;
      repeated = isRepeated ? repeated + 1 : 0;
      if (repeated > 1) shown.pop();
      shown.push(isRepeated ? `… ${plural(repeated, 'item')} sent before` : this.shortened(place, item, seq));
    }
    return shown;
  }
}
