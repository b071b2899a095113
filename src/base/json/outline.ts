import { type FieldIndex, fieldIndexOf } from './field-index.js';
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
import { JsonTooDeep, MAX_JSON_DEPTH } from './value.js';

/*
 * Parsed whole, a large body of small objects takes several times its bytes. So it is checked in runs of members:
 *
 *   {"total": 3, "rows": [{…}, {…}, … {…}, {…}, {…}, … {…}]}
 *    └─ run ──┘           └──── run ─────┘ └──── run ────┘
 *
 * `rows` fits in no run, so it is opened in turn. An outline says where the runs are, and holds none of their bytes.
 */

export interface ByteSpan {
  start: number;
  end: number;
}

/** Neighbouring members of a list or object. `first` counts those before it. */
export interface MemberRun extends ByteSpan {
  first: number;
  /** The value of a member that fits in no run, and so is alone in this one. */
  large?: Outline;
}

export type Outline = ByteSpan &
  (
    | { kind: 'literal' }
    | { kind: 'text'; pieces: ByteSpan[] }
    | { kind: 'list'; runs: MemberRun[]; length: number }
    | { kind: 'object'; runs: MemberRun[]; index: FieldIndex | undefined }
  );

const RUN_BYTES = 2 ** 16;
/** An object of no more runs than this is read whole, and needs no index. */
const FEW_RUNS = 8;
const SPACES = new Set<number | undefined>([0x20, 0x09, 0x0a, 0x0d]);
const LONGEST_ESCAPE = '\\u0000'.length;

/** The JSON of a span, between the marks that it lacks. */
export function enclosed(bytes: Buffer, { start, end }: ByteSpan, marks: '' | '""' | '[]' | '{}'): string {
  return marks.charAt(0) + bytes.toString('utf8', start, end) + marks.charAt(1);
}

class Outliner {
  private at = 0;

  constructor(
    private readonly bytes: Buffer,
    private readonly runBytes: number,
  ) {}

  whole(): Outline {
    const outline = this.value(0);
    if (this.next() !== undefined) this.refuse();
    return outline;
  }

  private refuse(): never {
    throw new SyntaxError(`Unexpected character in JSON at byte ${this.at}`);
  }

  private next(): number | undefined {
    while (SPACES.has(this.bytes[this.at])) this.at++;
    return this.bytes[this.at];
  }

  private checked(span: ByteSpan, marks: Parameters<typeof enclosed>[2]): ByteSpan {
    JSON.parse(enclosed(this.bytes, span, marks));
    return span;
  }

  private value(depth: number): Outline {
    const first = this.next();
    const start = this.at;
    if (first === QUOTE) return this.text();
    if (first === OPEN_LIST || first === OPEN_OBJECT) return this.container(depth + 1);
    while (/[\w.+-]/.test(String.fromCharCode(this.bytes[this.at] ?? 0))) this.at++;
    return { kind: 'literal', ...this.checked({ start, end: this.at }, '') };
  }

  /** In pieces, so that the text is never held both with its escapes and without. */
  private text(): Outline {
    const { bytes } = this;
    const pieces: ByteSpan[] = [];
    for (let start = this.at + 1, at = start; at < bytes.length; at++) {
      const byte = bytes[at] as number;
      const continuesCharacter = byte >> 6 === 2;
      if (byte === QUOTE || (at - start >= this.runBytes && !continuesCharacter)) {
        pieces.push(this.checked({ start, end: at }, '""'));
        start = at;
      }
      if (byte === BACKSLASH) at += bytes[at + 1] === 0x75 ? LONGEST_ESCAPE - 1 : 1;
      if (byte !== QUOTE) continue;
      const outline: Outline = { kind: 'text', start: this.at, end: at + 1, pieces };
      this.at = outline.end;
      return outline;
    }
    return this.refuse();
  }

  /** The comma or bracket after each member that fits in a run from here. */
  private endsInRun(outerDepth: number): number[] {
    const { bytes } = this;
    const limit = Math.min(bytes.length, this.at + this.runBytes);
    const ends: number[] = [];
    for (let at = this.at, depth = 0; at < limit && depth >= 0; at++) {
      const byte = bytes[at];
      if (byte === QUOTE) at = endOfString(bytes, at, limit);
      else if (byte === OPEN_LIST || byte === OPEN_OBJECT) {
        if (outerDepth + ++depth > MAX_JSON_DEPTH) throw new JsonTooDeep();
      } else if (byte === CLOSE_LIST || byte === CLOSE_OBJECT ? --depth < 0 : byte === COMMA && depth === 0)
        ends.push(at);
    }
    return ends;
  }

  /** As a list of names and values by turns: V8 would keep the names of an object long after the object. */
  private checkFields({ start, end }: ByteSpan, ends: readonly number[]): void {
    const asList = Buffer.from(this.bytes.subarray(start, end));
    for (const fieldEnd of ends) {
      if (this.next() !== QUOTE) this.refuse();
      this.at = endOfString(this.bytes, this.at) + 1;
      if (this.next() !== COLON) this.refuse();
      asList[this.at - start] = COMMA;
      this.at = fieldEnd + 1;
    }
    JSON.parse(`[${asList}]`);
  }

  private largeMember(isList: boolean, depth: number): Outline {
    if (isList) return this.value(depth);
    if (this.next() !== QUOTE) this.refuse();
    this.text();
    if (this.next() !== COLON) this.refuse();
    this.at++;
    return this.value(depth);
  }

  private container(depth: number): Outline {
    if (depth > MAX_JSON_DEPTH) throw new JsonTooDeep();
    const { bytes, at: start } = this;
    const isList = bytes[this.at++] === OPEN_LIST;
    const close = isList ? CLOSE_LIST : CLOSE_OBJECT;
    const [runs, fieldEnds]: [MemberRun[], Uint32Array[]] = [[], []];
    let length = 0;
    const isEmpty = this.next() === close;
    while (!isEmpty) {
      const ends = this.endsInRun(depth);
      const run: MemberRun = { start: this.at, end: ends.at(-1) ?? this.at, first: length };
      if (ends.length > 0) {
        if (isList) this.checked(run, '[]');
        else this.checkFields(run, ends);
        this.at = run.end;
      } else {
        run.large = this.largeMember(isList, depth);
        this.next();
        run.end = this.at;
        ends.push(run.end);
      }
      if (run.start === run.end) this.refuse();
      runs.push(run);
      length += ends.length;
      if (!isList) fieldEnds.push(Uint32Array.from(ends));
      if (bytes[this.at] !== COMMA) break;
      this.at++;
      this.next();
    }
    if (bytes[this.at++] !== close) this.refuse();
    const whole = { start, end: this.at, runs };
    if (isList) return { ...whole, kind: 'list', length };
    const index = runs.length > FEW_RUNS ? fieldIndexOf(bytes, start, fieldEnds, length) : undefined;
    return { ...whole, kind: 'object', index };
  }
}

/** Throws SyntaxError or JsonTooDeep, as `parseJson` would for the text. */
export function outlineOf(bytes: Buffer, runBytes = RUN_BYTES): Outline {
  return new Outliner(bytes, runBytes).whole();
}
