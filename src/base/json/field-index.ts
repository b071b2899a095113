import { BACKSLASH, COLON, endOfString, QUOTE } from './marks.js';

/** Where the fields of a large object are, in eight bytes for each. A field is known by its number, from 0. */
export interface FieldIndex {
  /** The bracket or comma before each field, and the bracket after the last. */
  marks: Uint32Array;
  /** The fields in the order of their names. */
  byName: Uint32Array;
}

function nameStart(bytes: Buffer, { marks }: FieldIndex, field: number): number {
  let at = marks[field] as number;
  while (bytes[at] !== QUOTE) at++;
  return at;
}

export function fieldNameAt(bytes: Buffer, index: FieldIndex, field: number): string {
  const start = nameStart(bytes, index, field);
  const name = bytes.toString('utf8', start + 1, endOfString(bytes, start));
  return name.includes('\\') ? JSON.parse(`"${name}"`) : name;
}

export function fieldJsonAt(bytes: Buffer, index: FieldIndex, field: number): string {
  let at = endOfString(bytes, nameStart(bytes, index, field));
  while (bytes[at] !== COLON) at++;
  return bytes.toString('utf8', at + 1, index.marks[field + 1]);
}

/** As JavaScript orders texts. Plain ASCII is compared where it stands. */
function compareNames(bytes: Buffer, index: FieldIndex, one: number, other: number): number {
  for (let left = nameStart(bytes, index, one), right = nameStart(bytes, index, other); ; ) {
    const own = bytes[++left] as number;
    const theirs = bytes[++right] as number;
    if (own === BACKSLASH || theirs === BACKSLASH || (own !== theirs && own > 0x7f && theirs > 0x7f)) break;
    if (own === QUOTE || theirs === QUOTE) return Number(theirs === QUOTE) - Number(own === QUOTE);
    if (own !== theirs) return own - theirs;
  }
  const [own, theirs] = [fieldNameAt(bytes, index, one), fieldNameAt(bytes, index, other)];
  return own < theirs ? -1 : Number(own > theirs);
}

/** `ends` has the mark after each field, in pieces. Undefined for an object that repeats a name. */
export function fieldIndexOf(
  bytes: Buffer,
  start: number,
  ends: readonly Uint32Array[],
  count: number,
): FieldIndex | undefined {
  const index = { marks: new Uint32Array(count + 1), byName: new Uint32Array(count).map((_zero, at) => at) };
  index.marks[0] = start;
  let filled = 1;
  for (const piece of ends) {
    index.marks.set(piece, filled);
    filled += piece.length;
  }
  // A sort has compared all that end as neighbours, so it meets any repeat.
  let repeats = false;
  index.byName.sort((one, other) => {
    const order = compareNames(bytes, index, one, other);
    repeats ||= order === 0 && one !== other;
    return order;
  });
  return repeats ? undefined : index;
}

export function fieldNamed(bytes: Buffer, index: FieldIndex, name: string): number | undefined {
  for (let low = 0, high = index.byName.length; low < high; ) {
    const middle = (low + high) >>> 1;
    const found = fieldNameAt(bytes, index, index.byName[middle] as number);
    if (found === name) return index.byName[middle];
    if (found < name) low = middle + 1;
    else high = middle;
  }
  return undefined;
}
