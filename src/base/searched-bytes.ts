/*
 * A bulk write asks for each of its rows whether an earlier answer had some text. So bytes that are searched often
 * get an index of the six bytes that start at every third place:
 *
 *   bytes   a p p l e _ p i e _ 4 2       "apple_" at 0, "le_pie" at 3, "pie_42" at 6
 *
 * Wherever a text lies, its first, second or third byte is at such a place. For each of the three, only the places of
 * its rarest piece are compared.
 */

const PIECE = 6;
const STRIDE = 3;
/** Making the index costs about as much as so many plain searches. */
const PLAIN_SEARCHES = 64;
const FEW_BYTES = 4096;

class PieceIndex {
  private readonly shift: number;
  /** Where each bucket starts in `places`. */
  private readonly starts: Uint32Array;
  private readonly places: Uint32Array;

  constructor(private readonly bytes: Buffer) {
    const count = Math.floor((bytes.length - PIECE) / STRIDE) + 1;
    this.shift = Math.clz32(count) + 2;
    const starts = new Uint32Array(2 ** (32 - this.shift) + 1);
    const places = new Uint32Array(count);
    for (let at = 0; at < count * STRIDE; at += STRIDE) (starts[this.bucketAt(bytes, at)] as number)++;
    for (let bucket = 1; bucket < starts.length; bucket++)
      (starts[bucket] as number) += starts[bucket - 1] as number;
    for (let at = 0; at < count * STRIDE; at += STRIDE)
      places[--(starts[this.bucketAt(bytes, at)] as number)] = at;
    [this.starts, this.places] = [starts, places];
  }

  private bucketAt(bytes: Buffer, at: number): number {
    const head = Math.imul(bytes.readInt32LE(at), 0x9e3779b1);
    return Math.imul(head ^ (head >>> 15) ^ bytes.readUInt16LE(at + 4), 0x85ebca6b) >>> this.shift;
  }

  private placesOf(text: Buffer, at: number): Uint32Array {
    const bucket = this.bucketAt(text, at);
    return this.places.subarray(this.starts[bucket], this.starts[bucket + 1]);
  }

  includes(text: Buffer): boolean {
    for (let first = 0; first < STRIDE; first++) {
      let [offset, rarest] = [first, this.placesOf(text, first)];
      for (let at = first + STRIDE; at + PIECE <= text.length && rarest.length > 0; at += STRIDE) {
        const places = this.placesOf(text, at);
        if (places.length < rarest.length) [offset, rarest] = [at, places];
      }
      const liesAt = (start: number): boolean => text.every((byte, at) => this.bytes[start + at] === byte);
      if (rarest.some((place) => liesAt(place - offset))) return true;
    }
    return false;
  }
}

/** Bytes that may be searched for very many texts. */
export class SearchedBytes {
  private searches = 0;
  private index: PieceIndex | undefined;

  constructor(private readonly bytes: Buffer) {}

  includes(text: string): boolean {
    const { bytes } = this;
    if (bytes.length <= FEW_BYTES || text.length < PIECE + STRIDE - 1 || ++this.searches <= PLAIN_SEARCHES)
      return bytes.includes(text);
    this.index ??= new PieceIndex(bytes);
    return this.index.includes(Buffer.from(text));
  }
}
