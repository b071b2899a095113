import { canonicalJson, isObject, type Json, type JsonObject, setField } from '../../base/json/value.js';
import type { Normalizer } from '../../project/config/proxy.js';

/** The steps of `a.b`. `*` is any one field, `**` any depth; arrays are passed through or indexed. */
export type ArgPath = readonly string[];

/** A name with dots may be a path, or one field that is called so (`filter.date` in a query). */
export function argPaths(name: string): ArgPath[] {
  const steps = name
    .replace(/\[(\d+|\*)\]/g, '.$1')
    .replaceAll('[]', '')
    .split('.')
    .filter(Boolean);
  return steps.length === 0 || steps[0] === name ? [[name]] : [[name], steps];
}

type Change = (value: Json) => Json | undefined;

function changeFields(
  object: JsonObject,
  change: (key: string, value: Json) => Json | undefined,
): JsonObject {
  const changed: JsonObject = {};
  for (const [key, value] of Object.entries(object)) {
    const next = change(key, value);
    if (next !== undefined) setField(changed, key, next);
  }
  return changed;
}

/** A copy with `change` applied at the path. A change that gives undefined removes the field. */
export function changeAt(value: Json, path: ArgPath, change: Change): Json | undefined {
  const [step, ...rest] = path;
  if (step === undefined) return change(value);
  if (Array.isArray(value)) {
    const indexed = step === '*' || /^\d+$/.test(step);
    return value.map((item, index) => {
      if (!indexed) return changeAt(item, path, change) ?? null;
      return step === '*' || Number(step) === index ? (changeAt(item, rest, change) ?? null) : item;
    });
  }
  if (!isObject(value)) return value;
  if (step === '**') {
    return changeAt(
      changeFields(value, (_key, field) => changeAt(field, path, change)),
      rest,
      change,
    );
  }
  if (step !== '*' && !Object.hasOwn(value, step)) return value;
  return changeFields(value, (key, field) =>
    step === '*' || key === step ? changeAt(field, rest, change) : field,
  );
}

export function withoutPaths(value: Json, paths: readonly ArgPath[]): Json {
  return paths.reduce<Json>((current, path) => changeAt(current, path, () => undefined) ?? null, value);
}

function normalizeOnce(value: Json, normalizer: Normalizer): Json {
  if (Array.isArray(value)) {
    if (normalizer !== 'sort') return value.map((item) => normalizeOnce(item, normalizer));
    return value.toSorted((a, b) => (canonicalJson(a) < canonicalJson(b) ? -1 : 1));
  }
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
