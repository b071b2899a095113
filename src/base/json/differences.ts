import diff from 'microdiff';
import { canonicalJson } from './canonical.js';
import { firstNames, isLargeJson, namesIn } from './large.js';
import {
  asText,
  ExactNumber,
  isObject,
  type Json,
  type JsonObject,
  setField,
  stringifyJson,
  valueAt,
} from './value.js';

/** One place where two values differ. A side that lacks the field is left out. */
export interface Difference {
  path: string;
  before?: Json;
  after?: Json;
}

export function formatPath(path: readonly PropertyKey[]): string {
  return path
    .map((key, index) => (typeof key === 'number' ? `[${key}]` : `${index ? '.' : ''}${String(key)}`))
    .join('');
}

type Pair = [Json, Json];

/** Of two large objects only the large fields stay, and the first `limit` others that differ. */
function fieldsApart(before: JsonObject, after: JsonObject, limit: number): [JsonObject, JsonObject] {
  const kept: [JsonObject, JsonObject] = [{}, {}];
  let count = 0;
  const compare = (name: string): void => {
    const [one, other] = [valueAt(before, name), valueAt(after, name)];
    if (!isLargeJson(one) && !isLargeJson(other)) {
      const isBoth = one !== undefined && other !== undefined;
      if (count >= limit || (isBoth && canonicalJson(one) === canonicalJson(other))) return;
      count++;
    }
    if (one !== undefined) setField(kept[0], name, one);
    if (other !== undefined) setField(kept[1], name, other);
  };
  for (const name of namesIn(before)) compare(name);
  for (const name of namesIn(after)) if (!Object.hasOwn(before, name)) compare(name);
  return kept;
}

/** Of two large lists only the first `limit` items that differ stay, in their places. The library would list them all. */
function narrowed(before: Json, after: Json, limit: number): Pair {
  if (Array.isArray(before) && Array.isArray(after) && (isLargeJson(before) || isLargeJson(after))) {
    const kept: [Json[], Json[]] = [[], []];
    const length = Math.max(before.length, after.length);
    for (let at = 0, count = 0; at < length && count < limit; at++) {
      const [one, other] = [before[at], after[at]];
      const isBoth = one !== undefined && other !== undefined;
      const isLarge = isLargeJson(one);
      if (isBoth && !isLarge && canonicalJson(one) === canonicalJson(other)) continue;
      const [left, right] = isBoth ? narrowed(one, other, limit) : [one, other];
      if (left !== undefined) kept[0][at] = left;
      if (right !== undefined) kept[1][at] = right;
      if (!isLarge) count++;
    }
    return kept;
  }
  if (!isObject(before) || !isObject(after)) return [before, after];
  const isLarge = isLargeJson(before) || isLargeJson(after);
  const [left, right] = isLarge ? fieldsApart(before, after, limit) : [{ ...before }, { ...after }];
  for (const name of Object.keys(left).filter((one) => Object.hasOwn(right, one)))
    [left[name], right[name]] = narrowed(before[name] as Json, after[name] as Json, limit);
  return [left, right];
}

export function differences(before: Json, after: Json, limit = Number.POSITIVE_INFINITY): Difference[] {
  const found = new Map<string, Difference>();
  const [one, other] = narrowed(before, after, limit);
  for (const change of diff([one], [other], { cyclesFix: false })) {
    if (found.size >= limit) break;
    // The library looks inside an ExactNumber; report the number itself.
    const steps = change.path.slice(1);
    let [left, right]: (Json | undefined)[] = [before, after];
    let depth = 0;
    for (const step of steps) {
      if (left instanceof ExactNumber || right instanceof ExactNumber) break;
      [left, right] = [valueAt(left, step), valueAt(right, step)];
      depth++;
    }
    if (left !== undefined && right !== undefined && canonicalJson(left) === canonicalJson(right)) continue;
    const path = formatPath(steps.slice(0, depth));
    found.set(path, { path, before: left, after: right });
  }
  return [...found.values()];
}

const LEAD_LENGTH = 30;

/** Two long texts are cut around the place where they part, so that what is shown differs too. */
export function aroundParting(
  value: Json | undefined,
  other: Json | undefined,
  length: number,
): Json | undefined {
  const [text, otherText] = [asText(value ?? ''), asText(other ?? '')];
  if (Math.max(text.length, otherText.length) <= length || value === undefined) return value;
  let parting = 0;
  while (parting < text.length && text[parting] === otherText[parting]) parting++;
  const start = Math.max(0, parting - LEAD_LENGTH);
  const end = start + length;
  if (start === 0 && text.length <= end) return value;
  return `${start > 0 ? '…' : ''}${text.slice(start, end).toWellFormed()}${end < text.length ? '…' : ''}`;
}

/** As much of a large value as the first `length` characters of its JSON can show. */
function shortened(value: unknown, length: number): unknown {
  if (!isLargeJson(value)) return value;
  if (typeof value === 'string') return value.slice(0, length);
  if (Array.isArray(value)) return value.slice(0, length).map((item) => shortened(item, length));
  const names = firstNames(value as JsonObject, length);
  return Object.fromEntries(names.map((name) => [name, shortened((value as JsonObject)[name], length)]));
}

/** A value as short JSON, for a message. */
export function preview(value: unknown, length = 80): string {
  if (value === undefined) return '(absent)';
  const text = stringifyJson(shortened(value, length));
  return text.length > length ? `${text.slice(0, length - 1)}…` : text;
}
