import { gzipSync } from 'node:zlib';
import { sha256 } from '../../../base/json/hash.js';
import { jsonPieces, sourceBytesOf } from '../../../base/json/source-bytes.js';
import { isObject, type Json, stringifyJson, valueAt } from '../../../base/json/value.js';
import { detached } from '../../../base/processes/memory.js';
import { UNPRINTABLE } from '../../../base/text/terminal.js';
import type { BinaryView, PackedBytes, PackPlace, Text } from './page.js';

/** Small enough to open in a few milliseconds, large enough to compress well. */
const PACK_LENGTH = 2 ** 19;
const SHORT_TEXT = 200;
const LONGEST_TEXT = 500_000;
/** A longer text is cut also where a page holds everything: a browser could not lay it out. */
const LONGEST_WHOLE_TEXT = 8_000_000;

/**
 * How many characters of long texts a page holds. Passed trials cannot use up the room of failed ones. A recording or
 * a session is held `whole`, so that a search of it misses nothing.
 */
const ROOM = { passed: 20_000_000, failed: 80_000_000, whole: Number.POSITIVE_INFINITY };
type Room = keyof typeof ROOM;

/** Turns a value into what a page shows of it. */
export type Show = (value: Json) => Text;

export interface Shower {
  show: Show;
  showBytes(base64: string, mediaType: string | undefined): BinaryView;
}

/** JSON in which a character that would hide or reorder text reads as its escape. */
export function pageJson(value: unknown): string {
  return JSON.stringify(value).replace(
    UNPRINTABLE,
    (character) => `\\\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}

/** A value's text, or its start if it is over the limit, and its whole length. Large JSON is shown as it was sent, and measured in bytes. */
function startOf(value: Json, limit: number): { text: string; length: number } {
  const fields = isObject(value) && !sourceBytesOf(value) ? Object.values(value) : [];
  const shown = fields.length === 1 ? (valueAt(value, 'body') ?? value) : value;
  const pieces = [value, ...fields].some(sourceBytesOf) ? jsonPieces(shown) : [];
  const length = pieces.reduce((sum, piece) => sum + piece.length, 0);
  if (length > limit) return { text: Buffer.concat(pieces, LONGEST_TEXT).toString(), length };
  const text = typeof value === 'string' ? value : stringifyJson(value, 2);
  return { text: text.length > limit ? detached(text.slice(0, LONGEST_TEXT)) : text, length: text.length };
}

/** Everything that the first screen does not need, compressed in pieces that a browser opens one at a time. */
export class Packs {
  private readonly sealed: Buffer[] = [];
  private readonly known = new Map<string, PackPlace>();
  private open: string[] = [];
  private openLength = 0;
  private readonly left = { ...ROOM };

  /** An open page that is sent news still has its earlier packs, so the new ones are numbered after those. */
  constructor(private readonly first = 0) {}

  add(item: unknown): PackPlace {
    const json = pageJson(item);
    const place = { pack: this.first + this.sealed.length, item: this.open.push(json) - 1 };
    this.openLength += json.length;
    if (this.openLength >= PACK_LENGTH) this.seal();
    return place;
  }

  show(room: Room = 'failed'): Show {
    return (value) => {
      const { text, length } = startOf(value, room === 'whole' ? LONGEST_WHOLE_TEXT : LONGEST_TEXT);
      return this.text(text, length, room);
    };
  }

  shower(room: Room): Shower {
    return {
      show: this.show(room),
      showBytes: (base64, mediaType) => {
        const fits = room === 'whole' || base64.length <= LONGEST_TEXT;
        const place = fits ? this.keep(`bytes ${base64}`, { base64 }, room) : undefined;
        return {
          bytes: Buffer.byteLength(base64, 'base64'),
          mediaType,
          place,
          isCut: place ? undefined : true,
        };
      },
    };
  }

  finish(): Buffer[] {
    if (this.open.length > 0) this.seal();
    return this.sealed;
  }

  private text(kept: string, length: number, room: Room): Text {
    if (length <= SHORT_TEXT) return kept;
    const place = this.keep(`text ${kept}`, kept, room);
    const isCut = !place || kept.length < length || undefined;
    return { start: detached(kept.slice(0, SHORT_TEXT)), length, place, isCut };
  }

  /** Trials replay the same results, so a long value is kept once. */
  private keep(identity: string, item: string | PackedBytes, room: Room): PackPlace | undefined {
    const hash = sha256(identity);
    if (!this.known.has(hash) && identity.length <= this.left[room]) {
      this.left[room] -= identity.length;
      this.known.set(hash, this.add(item));
    }
    return this.known.get(hash);
  }

  private seal(): void {
    this.sealed.push(gzipSync(`[${this.open.join(',')}]`));
    this.open = [];
    this.openLength = 0;
  }
}
