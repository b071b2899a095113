import { firstAbove } from '../bisect.js';
import { bodyText } from '../processes/memory.js';
import { type FieldIndex, fieldJsonAt, fieldNameAt } from './field-index.js';
import { type JsonPart, noteLazy, noteSource } from './large.js';
import { lazyList } from './lazy-list.js';
import { lazyObject } from './lazy-object.js';
import { BACKSLASH, COLON } from './marks.js';
import { type ByteSpan, enclosed, type MemberRun, type Outline, outlineOf } from './outline.js';
import { type Json, type JsonObject, parseStoredJson, setField } from './value.js';

function partOf<T>(bytes: Buffer, run: MemberRun, read: () => T): JsonPart<T> {
  return { first: run.first, bytes: bytes.subarray(run.start, run.end), isLarge: 'large' in run, read };
}

function itemsOf(bytes: Buffer, run: MemberRun): Json[] {
  return run.large
    ? [outlinedValue(bytes, run.large)]
    : (parseStoredJson(enclosed(bytes, run, '[]')) as Json[]);
}

function fieldsOf(bytes: Buffer, run: MemberRun): JsonObject {
  if (!run.large) return parseStoredJson(enclosed(bytes, run, '{}')) as JsonObject;
  const name = JSON.parse(bytes.toString('utf8', run.start, bytes.lastIndexOf(COLON, run.large.start)));
  return { [name]: outlinedValue(bytes, run.large) };
}

function listOf(bytes: Buffer, runs: readonly MemberRun[], length: number): Json[] {
  const parts = runs.map((run) => partOf(bytes, run, () => itemsOf(bytes, run)));
  return noteLazy(lazyList(parts, length), { parts });
}

function wholeObject(bytes: Buffer, runs: readonly MemberRun[]): JsonObject {
  const object: JsonObject = {};
  for (const run of runs)
    for (const [name, value] of Object.entries(fieldsOf(bytes, run))) setField(object, name, value);
  return object;
}

function indexedObject(bytes: Buffer, runs: readonly MemberRun[], index: FieldIndex): JsonObject {
  const read = (field: number): Json => {
    const { large } = runs[firstAbove(runs, field, ({ first }) => first) - 1] as MemberRun;
    return large ? outlinedValue(bytes, large) : parseStoredJson(fieldJsonAt(bytes, index, field));
  };
  return noteLazy(lazyObject(bytes, index, read), {
    parts: runs.map((run) => partOf(bytes, run, () => fieldsOf(bytes, run))),
    *names() {
      for (let field = 0; field < index.byName.length; field++) yield fieldNameAt(bytes, index, field);
    },
    *sortedFields() {
      for (const field of index.byName) yield [fieldNameAt(bytes, index, field), read(field)];
    },
  });
}

/** Joined as UTF-8. Joined as texts, it would soon be held twice, and beyond Latin-1 at two bytes a character. */
function textOf(bytes: Buffer, { start, end }: ByteSpan, pieces: readonly ByteSpan[]): string {
  const read = (piece: ByteSpan): string => JSON.parse(enclosed(bytes, piece, '""'));
  const inner = bytes.subarray(start + 1, end - 1);
  if (!inner.includes(BACKSLASH)) return bodyText(inner);
  const unescaped = Buffer.allocUnsafeSlow(inner.length);
  let filled = 0;
  for (const piece of pieces) {
    const text = read(piece);
    // UTF-8 cannot hold half of a surrogate pair, nor the mark that stands for a broken byte in that byte's room.
    if (!text.isWellFormed() || text.includes('\ufffd'))
      return pieces.reduce((all, one) => all + read(one), '');
    filled += unescaped.write(text, filled);
  }
  return bodyText(unescaped.subarray(0, filled));
}

/** The value that an outline of these bytes describes. */
export function outlinedValue(bytes: Buffer, outline: Outline): Json {
  if (outline.kind === 'literal') return parseStoredJson(enclosed(bytes, outline, ''));
  if (outline.kind === 'text') return textOf(bytes, outline, outline.pieces);
  const source = bytes.subarray(outline.start, outline.end);
  if (outline.kind === 'list') return noteSource(listOf(bytes, outline.runs, outline.length), source);
  const { runs, index } = outline;
  return noteSource(index ? indexedObject(bytes, runs, index) : wholeObject(bytes, runs), source);
}

/**
 * The value that `parseJson` gives for the text. Its long lists and objects hold on to the bytes, are parsed as they
 * are read, and cannot be changed.
 */
export function parseInRuns(bytes: Buffer, runBytes?: number): Json {
  return outlinedValue(bytes, outlineOf(bytes, runBytes));
}
