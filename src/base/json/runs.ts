import { noteSource } from './large.js';
import { type ItemRun, lazyList } from './lazy-list.js';
import {
  BACKSLASH,
  CLOSE_LIST,
  CLOSE_OBJECT,
  COLON,
  COMMA,
  endOfString,
  OPEN_LIST,
  OPEN_OBJECT,
  QUOTE,
} from './marks.js';
import {
  isDeeperThan,
  type Json,
  type JsonObject,
  JsonTooDeep,
  MAX_JSON_DEPTH,
  parseStoredJson,
  setField,
} from './value.js';

/*
 * Parsed whole, a large body of small objects takes several times its bytes. So it is parsed in runs of members:
 *
 *   {"total": 3, "rows": [{…}, {…}, … {…}, {…}, {…}, … {…}]}
 *    └─ run ──┘           └──── run ─────┘ └──── run ────┘
 *
 * `rows` fits in no run, so it is opened in turn. An object keeps its fields. A list only checks each run and notes
 * where it is, and parses it again when an item is asked for.
 */

const RUN_BYTES = 2 ** 16;
const SPACES = new Set<number | undefined>([0x20, 0x09, 0x0a, 0x0d]);
const LONGEST_ESCAPE = '\\u0000'.length;

class LargeJsonReader {
  private at = 0;

  constructor(
    private readonly bytes: Buffer,
    private readonly runBytes: number,
  ) {}

  whole(): Json {
    const value = this.value(0);
    if (this.next() !== undefined) this.refuse();
    return value;
  }

  private refuse(): never {
    throw new SyntaxError(`Unexpected character in JSON at byte ${this.at}`);
  }

  private next(): number | undefined {
    while (SPACES.has(this.bytes[this.at])) this.at++;
    return this.bytes[this.at];
  }

  private value(depth: number): Json {
    const { bytes } = this;
    const first = this.next();
    const start = this.at;
    if (first === QUOTE) return this.text();
    if (first !== OPEN_LIST && first !== OPEN_OBJECT) {
      while (/[\w.+-]/.test(String.fromCharCode(bytes[this.at] ?? 0))) this.at++;
      return parseStoredJson(bytes.toString('utf8', start, this.at));
    }
    if (depth >= MAX_JSON_DEPTH) throw new JsonTooDeep();
    const value = first === OPEN_LIST ? this.list(depth + 1) : this.object(depth + 1);
    noteSource(value, bytes.subarray(start, this.at));
    return value;
  }

  /** Piece by piece, so that the text is never held both with its escapes and without. */
  private text(): string {
    const { bytes } = this;
    let [text, start] = ['', this.at + 1];
    for (let at = start; at < bytes.length; at++) {
      const byte = bytes[at] as number;
      const continuesCharacter = byte >> 6 === 2;
      if (byte === QUOTE || (at - start >= this.runBytes && !continuesCharacter)) {
        text += JSON.parse(`"${bytes.toString('utf8', start, at)}"`);
        start = at;
      }
      this.at = at + 1;
      if (byte === QUOTE) return text;
      if (byte === BACKSLASH) at += bytes[at + 1] === 0x75 ? LONGEST_ESCAPE - 1 : 1;
    }
    return this.refuse();
  }

  /** The comma or bracket after the last member that fits in a run from here. Undefined if not even one does. */
  private endOfRun(): number | undefined {
    const { bytes } = this;
    const limit = Math.min(bytes.length, this.at + this.runBytes);
    let [depth, end]: [number, number | undefined] = [0, undefined];
    for (let at = this.at; at < limit; at++) {
      const byte = bytes[at];
      if (byte === QUOTE) at = endOfString(bytes, at, limit);
      else if (byte === OPEN_LIST || byte === OPEN_OBJECT) depth++;
      else if ((byte === CLOSE_LIST || byte === CLOSE_OBJECT) && --depth < 0) return at;
      else if (byte === COMMA && depth === 0) end = at;
    }
    return end;
  }

  /** Goes through a list or object. `run` gets the members of a run, and the way to parse them again. */
  private members<T>(depth: number, run: (members: T, read: () => T) => void, large: () => void): void {
    const { bytes } = this;
    const [open, close] = bytes[this.at++] === OPEN_LIST ? ['[', CLOSE_LIST] : ['{', CLOSE_OBJECT];
    const isEmpty = this.next() === close;
    while (!isEmpty) {
      const [start, end] = [this.at, this.endOfRun()];
      if (start === end) this.refuse();
      if (end === undefined) large();
      else {
        const textOfRun = (): string =>
          open + bytes.toString('utf8', start, end) + String.fromCharCode(close);
        const text = textOfRun();
        if (isDeeperThan(MAX_JSON_DEPTH - depth + 1, text)) throw new JsonTooDeep();
        run(parseStoredJson(text) as T, () => parseStoredJson(textOfRun()) as T);
        this.at = end;
      }
      if (this.next() !== COMMA) break;
      this.at++;
      this.next();
    }
    if (bytes[this.at++] !== close) this.refuse();
  }

  private list(depth: number): Json[] {
    const runs: ItemRun[] = [];
    let length = 0;
    const add = (items: Json[], read: () => Json[]): void => {
      runs.push({ first: length, read });
      length += items.length;
    };
    this.members<Json[]>(depth, add, () => {
      const kept = [this.value(depth)];
      add(kept, () => kept);
    });
    return lazyList(runs, length);
  }

  private object(depth: number): JsonObject {
    const object: JsonObject = {};
    const addAll = (fields: JsonObject): void => {
      for (const [name, value] of Object.entries(fields)) setField(object, name, value);
    };
    this.members<JsonObject>(depth, addAll, () => {
      const name = this.next() === QUOTE ? this.text() : this.refuse();
      if (this.next() !== COLON) this.refuse();
      this.at++;
      setField(object, name, this.value(depth));
    });
    return object;
  }
}

/** The same value as `parseJson` gives for the text. Its long lists hold on to the bytes, and cannot be changed. */
export function parseInRuns(bytes: Buffer, runBytes = RUN_BYTES): Json {
  return new LargeJsonReader(bytes, runBytes).whole();
}
