import { isUtf8 } from 'node:buffer';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import { ToolreelError } from '../../base/errors.js';
import { writeAtomically } from '../../base/files/atomic.js';
import { displayPath } from '../../base/files/display-path.js';
import { parseJsonBytes } from '../../base/json/bytes.js';
import { lazyPartsOf } from '../../base/json/large.js';
import { sourceBytesOf } from '../../base/json/source-bytes.js';
import {
  isObject,
  type Json,
  type JsonObject,
  setField,
  stringifyJson,
  valueAt,
} from '../../base/json/value.js';
import { bodyText, bytesOfText } from '../../base/processes/memory.js';
import {
  type BodyParts,
  bodyPartsOf,
  FilePart,
  filePartsIn,
  joinedParts,
  MAX_INLINE_BINARY_BYTES,
  MAX_INLINE_TEXT_BYTES,
  partsSchema,
} from '../../traffic/recordings/body-parts.js';
import { readBodyFile } from '../../traffic/recordings/side-files.js';

/*
 * Every trial of a case sends and gets much the same, so a large or binary value of a trajectory is in a side file of
 * the run, named by its content. The line has null in its place, and says where it belongs:
 *
 *   { "result": null, "aside": [{ "path": ["result"], "as": "json", "parts": [{ "file": "shared/….body" }] }] }
 */

export const sideValueSchema = z.strictObject({
  path: z.array(z.string()).min(1),
  as: z.enum(['json', 'text', 'base64']),
  parts: partsSchema,
});
type SideValue = z.infer<typeof sideValueSchema>;
type Content = [as: SideValue['as'], bytes: Buffer];
type Moved = Omit<SideValue, 'parts'> & { bytes: Buffer };

const isArgsOrBody = ({ path, as }: Moved): boolean =>
  as === 'json' && ['args', 'request.body'].includes(path.join('.'));

/** Where in an entry a body may stand. `*` is any item. */
const PLACES = [
  ['args'],
  ['request', 'body'],
  ['result'],
  ['aliases', '*', 'args'],
  ['miss', 'nearest', 'args'],
  ['miss', 'differences'],
];

function pathsOf(value: Json | undefined, [step, ...rest]: string[]): string[][] {
  if (value === undefined) return [];
  if (step === undefined) return [[]];
  const steps = step === '*' && Array.isArray(value) ? Object.keys(value) : [step];
  return steps.flatMap((one) => pathsOf(valueAt(value, one), rest).map((path) => [one, ...path]));
}

/** A copy, as far as the path goes. */
function withValueAt(holder: Json | undefined, [step, ...rest]: readonly string[], value: Json): Json {
  if (step === undefined) return value;
  const inner = withValueAt(valueAt(holder, step), rest, value);
  if (Array.isArray(holder)) return holder.map((item, at) => (at === Number(step) ? inner : item));
  const copy: JsonObject = isObject(holder) ? { ...holder } : {};
  setField(copy, step, inner);
  return copy;
}

/** The bytes of a value that is large by itself, where they are at hand without serialising it. */
function ownContent(name: string | undefined, value: Json): Content | undefined {
  const source = sourceBytesOf(value);
  if (source) return source.length > MAX_INLINE_TEXT_BYTES ? ['json', source] : undefined;
  if (typeof value !== 'string' || value.length <= MAX_INLINE_BINARY_BYTES) return undefined;
  const decoded = name === 'base64' ? bytesOfText(value, 'base64') : undefined;
  const isBinary = decoded && decoded.length > MAX_INLINE_BINARY_BYTES && !isUtf8(decoded);
  if (isBinary && bodyText(decoded, 'base64') === value) return ['base64', decoded];
  const isText = value.length > MAX_INLINE_TEXT_BYTES && !/\p{Surrogate}/u.test(value);
  return isText ? ['text', bytesOfText(value)] : undefined;
}

/** Args that have a query's fields beside the body's go aside field by field. So does that body, into the same files. */
function goesByFields(value: Json, { args }: JsonObject, [place]: string[]): boolean {
  return (
    place === 'request' && isObject(value) && !lazyPartsOf(value) && isObject(args) && !sourceBytesOf(args)
  );
}

/** What the args and the body have in common, where the one's JSON is within the other's but for its first bracket. */
function commonJson(moved: readonly Moved[]): Buffer | undefined {
  const [shorter, longer] = moved
    .filter(isArgsOrBody)
    .map(({ bytes }) => bytes)
    .sort((a, b) => a.length - b.length);
  const common = shorter?.subarray(1);
  return common && longer?.length !== shorter?.length && longer?.includes(common) ? common : undefined;
}

function cutAround(bytes: Buffer, common: Buffer): Buffer[] {
  const start = bytes.indexOf(common);
  const pieces = [bytes.subarray(0, start), common, bytes.subarray(start + common.length)];
  return pieces.filter(({ length }) => length > 0);
}

function withoutLargeValues(entry: JsonObject): [line: JsonObject, moved: Moved[]] {
  const moved: Moved[] = [];
  let line = entry;
  const move = (path: string[], content: Content | undefined): boolean => {
    if (!content) return false;
    // A value goes back before its fields do.
    moved.unshift({ path, as: content[0], bytes: content[1] });
    line = withValueAt(line, path, null) as JsonObject;
    return true;
  };
  for (const path of PLACES.flatMap((place) => pathsOf(entry, place))) {
    const value = valueAt(entry, ...path) as Json;
    if (!goesByFields(value, entry, path) && move(path, ownContent(undefined, value))) continue;
    for (const [name, field] of isObject(value) ? Object.entries(value) : [])
      move([...path, name], ownContent(name, field));
    const rest = stringifyJson(valueAt(line, ...path));
    if (rest.length > MAX_INLINE_TEXT_BYTES) move(path, ['json', bytesOfText(rest)]);
  }
  return [line, moved];
}

/** The entry without its large values, which it writes to the run's folder. */
export function withValuesAside(dir: string, entry: JsonObject): JsonObject {
  const [line, moved] = withoutLargeValues(entry);
  if (moved.length === 0) return entry;
  const headers = Object.entries(valueAt(entry, 'request', 'headers') ?? {});
  const contentType = headers.find(([name]) => /^content-type$/i.test(name))?.[1];
  const common = commonJson(moved);
  const aside = moved.map((value): SideValue => {
    const pieces = common && isArgsOrBody(value) ? cutAround(value.bytes, common) : [value.bytes];
    const parts = pieces.flatMap((piece) => bodyPartsOf(piece, contentType));
    for (const { file, bytes } of filePartsIn(parts))
      if (!existsSync(join(dir, file))) writeAtomically(join(dir, file), bytes);
    return { path: value.path, as: value.as, parts };
  });
  return { ...line, aside: aside as Json };
}

function bytesOf(dir: string, place: string, parts: BodyParts): Buffer {
  const read = (file: string): Buffer => {
    const bytes = readBodyFile(dir, file);
    if (bytes) return bytes;
    throw new ToolreelError(
      'invalid_file',
      `${displayPath(join(dir, file))}: is missing or has changed, and ${displayPath(place)} needs it`,
      'Copy the whole run folder, or run the trials again.',
    );
  };
  return joinedParts(
    parts.map((part) => (typeof part === 'string' ? part : new FilePart(part.file, () => read(part.file)))),
  );
}

/** The line at `place` with its values from the run's side files. */
export function withValuesBack(dir: string, place: string, line: Json, aside: readonly SideValue[]): Json {
  const values = new Map<string, Json>();
  return aside.reduce((whole, { path, as, parts }) => {
    const name = JSON.stringify([as, parts]);
    if (!values.has(name)) {
      const bytes = bytesOf(dir, place, parts);
      values.set(name, as === 'json' ? parseJsonBytes(bytes) : bodyText(bytes, as === 'text' ? 'utf8' : as));
    }
    return withValueAt(whole, path, values.get(name) as Json);
  }, line);
}
