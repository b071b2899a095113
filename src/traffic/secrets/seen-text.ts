const GRAM = 8;
/** A text of 11 characters holds a whole gram that starts at a multiple of the stride. */
const STRIDE = 4;
const BITS = 2 ** 26;

function hashAt(text: string, at: number): number {
  let hash = 0x811c9dc5;
  for (let index = at; index < at + GRAM; index++)
    hash = Math.imul(hash ^ text.charCodeAt(index), 0x01000193);
  return (hash ^ (hash >>> 15)) & (BITS - 1);
}

/**
 * Says, in 8 MiB and without a search, that a value is in none of the texts seen so far.
 *
 * Of `the-cookie-is-stale` it keeps one bit each for `the-cook`, `cookie-i` and `ie-is-st`: eight characters from every
 * fourth place. A value in that text starts at one of four distances from such a place, and for that distance all its
 * own pieces have their bits set. Bits that other pieces set can cause a false alarm, but never a missed copy.
 */
export class SeenText {
  private readonly bits = new Uint8Array(BITS / 8);

  add(text: string): void {
    for (let at = 0; at + GRAM <= text.length; at += STRIDE) {
      const bit = hashAt(text, at);
      this.bits[bit >>> 3] = (this.bits[bit >>> 3] as number) | (1 << (bit & 7));
    }
  }

  private hasAllFrom(value: string, start: number): boolean {
    for (let at = start; at + GRAM <= value.length; at += STRIDE) {
      const bit = hashAt(value, at);
      if (((this.bits[bit >>> 3] as number) & (1 << (bit & 7))) === 0) return false;
    }
    return true;
  }

  mayHold(value: string): boolean {
    return Array.from({ length: STRIDE }).some((_, start) => this.hasAllFrom(value, start));
  }
}
