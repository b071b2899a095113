import { rawWordsIn } from '../values/raw-words.js';

const HASH_BITS = 26;

function hashOf(word: string): number {
  let hash = 0x811c9dc5;
  for (let at = 0; at < word.length; at++) hash = Math.imul(hash ^ word.charCodeAt(at), 0x01000193);
  return Math.imul(hash ^ (hash >>> 15), 0x85ebca6b) >>> (32 - HASH_BITS);
}

/** The words of all the takes of an index, as one bit for each. They are read only when a bulk write first asks. */
export class RecordedWords {
  private readonly unread: (() => Iterable<string>)[] = [];
  private bits: Uint8Array | undefined;

  addLater(texts: () => Iterable<string>): void {
    this.unread.push(texts);
  }

  add(text: string): void {
    this.bits ??= new Uint8Array(2 ** (HASH_BITS - 3));
    for (const word of rawWordsIn(text)) {
      const hash = hashOf(word);
      (this.bits[hash >>> 3] as number) |= 1 << (hash & 7);
    }
  }

  /** False only for a text that is in no recorded request or answer. */
  mayHold(text: string): boolean {
    for (const texts of this.unread.splice(0)) for (const one of texts()) this.add(one);
    // These would be taken for the start of an escape.
    if (/[\\%]/.test(text)) return true;
    for (const word of rawWordsIn(text)) {
      const hash = hashOf(word);
      if (((this.bits?.[hash >>> 3] ?? 0) & (1 << (hash & 7))) === 0) return false;
    }
    return true;
  }
}
