import { isObject, type Json, stringifyJson } from '../../base/json/value.js';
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

/** Shortens the bodies of a conversation's requests. Every value still stands whole in the first call that sent it. */
export class NewInRequests {
  /** By field and value: the call that first sent it. */
  private readonly senders = new Map<string, number>();
  private readonly lastTexts = new Map<string, { seq: number; text: string }>();

  of(body: Json, seq: number): Json {
    if (!isObject(body)) return body;
    return Object.fromEntries(
      Object.entries(body).map(([name, value]) => [
        name,
        Array.isArray(value) ? this.items(name, value, seq) : this.field(name, value, seq),
      ]),
    );
  }

  private earlierSender(name: string, json: string, seq: number): number | undefined {
    const key = `${name} ${json}`;
    const sender = this.senders.get(key) ?? seq;
    this.senders.set(key, sender);
    return sender === seq ? undefined : sender;
  }

  private field(name: string, value: Json, seq: number): Json {
    const json = stringifyJson(value);
    if (json.length < LONG_VALUE) return value;
    const sender = this.earlierSender(name, json, seq);
    if (sender !== undefined) return `… as in call ${sender}`;
    if (typeof value !== 'string') return value;
    const last = this.lastTexts.get(name);
    this.lastTexts.set(name, { seq, text: value });
    if (!last || !hasGrown(last.text, value)) return value;
    // The cut may fall inside a value that someone searches for, so the last line before it is kept.
    return `… as in call ${last.seq}, up to: ${value.slice(last.text.lastIndexOf('\n') + 1)}`;
  }

  private items(name: string, items: readonly Json[], seq: number): Json[] {
    const shown: Json[] = [];
    let repeated = 0;
    for (const item of items) {
      const isRepeated = isObject(item) && this.earlierSender(name, stringifyJson(item), seq) !== undefined;
      repeated = isRepeated ? repeated + 1 : 0;
      if (repeated > 1) shown.pop();
      shown.push(isRepeated ? `… ${plural(repeated, 'item')} sent before` : item);
    }
    return shown;
  }
}
