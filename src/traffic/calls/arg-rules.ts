import { canonicalJson } from '../../base/json/canonical.js';
import { asCopyOf, findName, lazyPartsOf } from '../../base/json/large.js';
import { withPartsChanged } from '../../base/json/rewrite.js';
import { isObject, type Json, type JsonObject, setField, tryParseJson } from '../../base/json/value.js';
import type { Normalizer } from '../../project/config/proxy.js';
import { dayIn, momentIn } from '../values/times.js';
import { looksLikeJson } from './body.js';

/** The steps of `a.b`. `*` is any one field, `**` any depth; arrays are passed through or indexed. */
export type ArgPath = readonly string[];

const STEP = /\["((?:[^"\\]|\\.)*)"\]|[^.[\]]+/g;

/** A name may be a path (`a.b`, `a[b]`, `a["b.c"]`), or one field that is called so (`filter[date]` in a query). */
export function argPaths(name: string): ArgPath[] {
  const steps = [...name.matchAll(STEP)].map(([step, quoted]) => quoted?.replace(/\\(.)/g, '$1') ?? step);
  return steps.length === 0 || steps[0] === name ? [[name]] : [[name], steps];
}

/** `field` is the name that the value stands under, and `item` its place in each list above it. */
type Change = (value: Json, field: string, item: string) => Json | undefined;

function changeFields(
  object: JsonObject,
  change: (key: string, value: Json) => Json | undefined,
): JsonObject {
  const changed: JsonObject = {};
  let isSame = true;
  for (const key of Object.keys(object)) {
    const value = object[key] as Json;
    const next = change(key, value);
    isSame &&= next === value;
    if (next !== undefined) setField(changed, key, next);
  }
  return isSame ? object : asCopyOf(object, changed);
}

/** False where a search at any depth would find nothing in this JSON, so that it need not be parsed. */
function mayHold(json: Buffer, [step, name = '']: ArgPath): boolean {
  return step !== '**' || !/^[A-Za-z_][\w-]*$/.test(name) || json.includes(name) || json.includes('\\u');
}

/** The same list or object when nothing changes. `first` counts the members before those that `change` is given. */
function changeInParts<T extends Json[] | JsonObject>(
  holder: T,
  path: ArgPath,
  change: (members: T, first: number) => T,
): T {
  const parts = lazyPartsOf(holder);
  if (!parts) return change(holder, 0);
  return withPartsChanged(holder, parts, ({ bytes, first, read }) => {
    if (!mayHold(bytes as Buffer, path)) return undefined;
    const members = read();
    const changed = change(members, first);
    return changed === members ? undefined : changed;
  });
}

function changeItems(list: Json[], change: (item: Json, index: number) => Json): Json[] {
  const changed = list.map(change);
  return changed.every((item, index) => item === list[index]) ? list : changed;
}

/** A path goes on into JSON that is sent as text. A search at any depth leaves alone the texts where it finds nothing. */
function changeInText(text: string, path: ArgPath, change: Change, item: string): string {
  const parsed = looksLikeJson(text) ? tryParseJson(text) : undefined;
  if (parsed === undefined) return text;
  const changed = canonicalJson(changeAt(parsed, path, change, '', item));
  return path[0] === '**' && changed === canonicalJson(parsed) ? text : changed;
}

/** How many steps of the path a key stands for. One with dots, such as `app.kubernetes.io/name`, is several. */
function stepsIn(key: string, path: ArgPath): number {
  if (path[0] === '*' || path[0] === key) return 1;
  const count = path.length > 1 && key.includes('.') ? key.split('.').length : 0;
  return path.slice(0, count).join('.') === key ? count : 0;
}

/** The value with `change` applied at the path, copied where it changes. A change that gives undefined removes the field. */
export function changeAt(
  value: Json,
  path: ArgPath,
  change: Change,
  field = '',
  item = '',
): Json | undefined {
  const [step, ...rest] = path;
  if (step === undefined) return change(value, field, item);
  if (typeof value === 'string') return changeInText(value, path, change, item);
  if (Array.isArray(value)) {
    const indexed = step === '*' || /^\d+$/.test(step);
    return changeInParts(value, path, (items, first) =>
      changeItems(items, (inner, at) => {
        if (indexed && step !== '*' && Number(step) !== first + at) return inner;
        return changeAt(inner, indexed ? rest : path, change, field, `${item}/${first + at}`) ?? null;
      }),
    );
  }
  if (!isObject(value)) return value;
  if (step === '**') {
    const below = changeInParts(value, path, (fields) =>
      changeFields(fields, (key, inner) => changeAt(inner, path, change, key, item)),
    );
    return changeAt(below, rest, change, field, item);
  }
  if (findName(value, (key) => stepsIn(key, path) > 0) === undefined) return value;
  return changeInParts(value, path, (fields) =>
    changeFields(fields, (key, inner) => {
      const steps = stepsIn(key, path);
      return steps > 0 ? changeAt(inner, path.slice(steps), change, key, item) : inner;
    }),
  );
}

export function valuesAt(value: Json, path: ArgPath): Json[] {
  const found: Json[] = [];
  changeAt(value, path, (one) => {
    found.push(one);
    return one;
  });
  return found;
}

export function withoutPaths(value: Json, paths: readonly ArgPath[]): Json {
  return paths.reduce<Json>((current, path) => changeAt(current, path, () => undefined) ?? null, value);
}

function normalizeOnce(value: Json, normalizer: Normalizer): Json {
  if (Array.isArray(value)) {
    if (normalizer !== 'sort') return value.map((item) => normalizeOnce(item, normalizer));
    return value.toSorted((a, b) => (canonicalJson(a) < canonicalJson(b) ? -1 : 1));
  }
  // Which age it has depends on when the call is sent, so replay adds that to the key.
  if (normalizer === 'age')
    return (momentIn(String(value)) ?? dayIn(String(value))) === undefined ? value : 'a time';
  if (typeof value !== 'string') return value;
  switch (normalizer) {
    case 'trim':
      return value.trim();
    case 'casefold':
      return value.normalize().toUpperCase().toLowerCase();
    case 'whitespace':
      return value.trim().replace(/\s+/g, ' ');
    case 'sort':
      return value;
  }
}

export function normalize(value: Json, normalizers: readonly Normalizer[]): Json {
  return normalizers.reduce(normalizeOnce, value);
}
