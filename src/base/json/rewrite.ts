import { joinPieces, sharedBytes } from '../processes/memory.js';
import { parseLargeJson } from './bytes.js';
import { type JsonPart, lazyPartsOf } from './large.js';
import { joinedMembers, memberPieces, sourceBytesOf } from './source-bytes.js';
import { type Json, type JsonObject, stringifyJson } from './value.js';

// A copy of a lazy list or object would hold all its members at once. So a changed one is written out, and read anew.

function readAnew<T extends Json>(members: Buffer[][], marks: '[]' | '{}'): T {
  const bytes = joinPieces(joinedMembers(members.splice(0), marks));
  return parseLargeJson(sharedBytes(bytes)) as T;
}

/** A lazy list or object, changed part by part. `change` gives undefined for a part that stays. */
export function withPartsChanged<T extends Json[] | JsonObject>(
  value: T,
  parts: readonly JsonPart<T>[],
  change: (part: JsonPart<T>) => T | undefined,
): T {
  let isSame = true;
  const members = parts.map((part): Buffer[] => {
    const changed = change(part);
    if (!changed) return [part.bytes as Buffer];
    isSame = false;
    if (part.isLarge) return memberPieces(changed);
    const text = stringifyJson(changed).slice(1, -1);
    return text ? [Buffer.from(text)] : [];
  });
  return isSame ? value : readAnew(members, Array.isArray(value) ? '[]' : '{}');
}

const lacking = (fields: JsonObject, has: (name: string) => boolean): JsonObject =>
  Object.fromEntries(Object.entries(fields).filter(([name]) => !has(name)));

function withOwnFields(
  object: JsonObject,
  parts: readonly JsonPart<JsonObject>[],
  own: JsonObject,
): JsonObject {
  const hidden = Object.keys(own).filter((name) => Object.hasOwn(object, name));
  const rest =
    hidden.length > 0
      ? parts.map(({ read }) => memberPieces(lacking(read(), (name) => hidden.includes(name))))
      : [[(sourceBytesOf(object) as Buffer).subarray(1, -1)]];
  return readAnew([memberPieces(own), ...rest], '{}');
}

/** A call's fields and its args are mostly the same merge. */
const latestMerges = new WeakMap<JsonObject, { own: string; merged: JsonObject }>();

/** `{ ...under, ...object, ...over }`, for an object of any size and two small ones. */
export function mergedFields(under: JsonObject, object: JsonObject, over?: JsonObject): JsonObject {
  const parts = lazyPartsOf(object);
  if (!parts) return { ...under, ...object, ...over };
  const own = { ...lacking(under, (name) => Object.hasOwn(object, name)), ...over };
  if (Object.keys(own).length === 0) return object;
  const latest = latestMerges.get(object);
  if (latest?.own === stringifyJson(own)) return latest.merged;
  const merged = withOwnFields(object, parts, own);
  latestMerges.set(object, { own: stringifyJson(own), merged });
  return merged;
}
