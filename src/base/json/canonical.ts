import { splitNumber } from 'lossless-json';
import { sortedLazyFields } from './large.js';
import { BACKSLASH, CLOSE_LIST, CLOSE_OBJECT, COLON, COMMA, OPEN_LIST, OPEN_OBJECT, QUOTE } from './marks.js';
import { ExactNumber, isRepeated, type Json, oncePerItem } from './value.js';

const BUFFER_BYTES = 2 ** 16;
/** A longer text is quicker to write by the built-in encoder. */
const SHORT_TEXT = 128;
const PIECE_LENGTH = 2 ** 13;
/** A shorter list is not worth looking up its items. */
const LONG_LIST = 8;
const FEW_KEYS = 16;

const encoder = new TextEncoder();
const decoder = new TextDecoder('utf-8', { ignoreBOM: true });

/** For an object's few keys this is several times quicker than `sort`. */
function sorted(keys: string[]): string[] {
  if (keys.length > FEW_KEYS) return keys.sort();
  for (let next = 1; next < keys.length; next++) {
    const key = keys[next] as string;
    let at = next;
    for (; at > 0 && (keys[at - 1] as string) > key; at--) keys[at] = keys[at - 1] as string;
    keys[at] = key;
  }
  return keys;
}

type Sink = (bytes: Uint8Array) => void;

/**
 * Writes one text for all equal values: keys sorted, no spacing, one spelling for each number. Every call is keyed by
 * it. Filling a buffer is four times quicker than joining strings, and a value of any size passes through in pieces.
 */
export class CanonicalWriter {
  private static idle: CanonicalWriter | undefined;
  private readonly bytes = new Uint8Array(BUFFER_BYTES);
  private filled = 0;

  private constructor(private sink: Sink) {}

  /** `sink` gets whole characters of UTF-8, and must not keep the bytes. */
  static run(write: (writer: CanonicalWriter) => void, sink: Sink): void {
    const writer = CanonicalWriter.idle ?? new CanonicalWriter(sink);
    CanonicalWriter.idle = undefined;
    writer.sink = sink;
    write(writer);
    writer.flush();
    writer.sink = ignore;
    CanonicalWriter.idle = writer;
  }

  private flush(): void {
    this.sink(this.bytes.subarray(0, this.filled));
    this.filled = 0;
  }

  private byte(byte: number): void {
    if (this.filled === BUFFER_BYTES) this.flush();
    this.bytes[this.filled++] = byte;
  }

  /** Writes a short text of ASCII that needs no escape, and says whether this was one. */
  private plain(text: string): boolean {
    if (text.length > SHORT_TEXT) return false;
    if (this.filled + text.length > BUFFER_BYTES) this.flush();
    const { bytes, filled } = this;
    for (let at = 0; at < text.length; at++) {
      const code = text.charCodeAt(at);
      if (code < 0x20 || code > 0x7e || code === QUOTE || code === BACKSLASH) return false;
      bytes[filled + at] = code;
    }
    this.filled += text.length;
    return true;
  }

  /** A text as it is. */
  raw(text: string): this {
    for (let rest = this.plain(text) ? '' : text; rest !== ''; ) {
      const { read, written } = encoder.encodeInto(rest, this.bytes.subarray(this.filled));
      this.filled += written;
      rest = rest.slice(read);
      if (rest !== '') this.flush();
    }
    return this;
  }

  private string(text: string): void {
    this.byte(QUOTE);
    for (let start = this.plain(text) ? text.length : 0, end = 0; start < text.length; start = end) {
      end = start + PIECE_LENGTH;
      // Half of a surrogate pair would be written as an escape.
      if ((text.codePointAt(end - 1) ?? 0) > 0xffff) end++;
      this.raw(JSON.stringify(text.slice(start, end)).slice(1, -1));
    }
    this.byte(QUOTE);
  }

  private list(items: readonly Json[]): void {
    const { length } = items;
    this.byte(OPEN_LIST);
    for (let at = 0; at < length; at++) {
      const item = items[at] as Json;
      if (at > 0) this.byte(COMMA);
      if (length >= LONG_LIST && isRepeated(item)) this.raw(canonicalItem(item));
      else this.value(item);
    }
    this.byte(CLOSE_LIST);
  }

  private field(name: string, value: unknown, isFirst: boolean): void {
    if (!isFirst) this.byte(COMMA);
    this.string(name);
    this.byte(COLON);
    this.value(value);
  }

  private object(fields: Record<string, unknown>): void {
    const lazy = sortedLazyFields(fields);
    let written = 0;
    this.byte(OPEN_OBJECT);
    if (lazy) for (const [name, value] of lazy) this.field(name, value, written++ === 0);
    else
      for (const name of sorted(Object.keys(fields))) {
        const value = fields[name];
        if (value !== undefined) this.field(name, value, written++ === 0);
      }
    this.byte(CLOSE_OBJECT);
  }

  value(value: unknown): this {
    if (typeof value === 'string') this.string(value);
    else if (typeof value === 'boolean' || Number.isFinite(value)) this.raw(`${value}`);
    else if (typeof value !== 'object' || value === null) this.raw('null');
    else if (Array.isArray(value)) this.list(value);
    else if (value instanceof ExactNumber) {
      const { sign, digits, exponent } = splitNumber(value.digits);
      this.raw(`${sign}${digits[0]}.${digits.slice(1) || '0'}e${exponent}`);
    } else this.object(value as Record<string, unknown>);
    return this;
  }
}

function ignore(): void {}

/** All that `write` writes, as one text. */
export function canonicalText(write: (writer: CanonicalWriter) => void): string {
  let text = '';
  CanonicalWriter.run(write, (bytes) => {
    text += decoder.decode(bytes);
  });
  return text;
}

export const canonicalJson = (value: unknown): string => canonicalText((writer) => writer.value(value));

const canonicalItem = oncePerItem(canonicalJson);
