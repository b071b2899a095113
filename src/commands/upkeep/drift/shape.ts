import { isObject, type Json, type JsonObject, setField, tryParseJson } from '../../../base/json/value.js';

/** A key that is data, as in a map by id or date, rather than the name of a field. */
const DATA_KEY = /^\d|^[\da-f-]{8,}$|[-_:]\d+$|\d{3}|[@/]/i;

const [GONE, NEW] = [' is gone', ' is new'];

/** What stands at one place, over all the items that have that place. */
interface Place {
  types: Set<string>;
  /** How often a value stood there, and how often it was an object. */
  values: number;
  objects: number;
  inner: Map<string, Place>;
}

/** JSON inside a string, as in a tool's text result, has a shape too. */
export function unwrapped(value: Json): Json {
  if (Array.isArray(value)) return value.map(unwrapped);
  if (isObject(value)) {
    const fields: JsonObject = {};
    for (const [key, field] of Object.entries(value)) setField(fields, key, unwrapped(field));
    return fields;
  }
  const inner = typeof value === 'string' && /^\s*[{[]/.test(value) ? tryParseJson(value) : undefined;
  return inner === undefined ? value : unwrapped(inner);
}

function typeOf(value: Json): string {
  if (Array.isArray(value)) return 'list';
  if (isObject(value)) return 'object';
  return typeof value === 'object' ? 'number' : typeof value;
}

function note(
  value: Json,
  place: Place = { types: new Set(), values: 0, objects: 0, inner: new Map() },
): Place {
  const noteAt = (step: string, item: Json): void =>
    void place.inner.set(step, note(item, place.inner.get(step)));
  place.values++;
  // Null says that there is no value today, and nothing about the type.
  if (value !== null) place.types.add(typeOf(value));
  if (Array.isArray(value)) for (const item of value) noteAt('[]', item);
  if (!isObject(value)) return place;
  place.objects++;
  for (const [key, field] of Object.entries(value)) noteAt(DATA_KEY.test(key) ? '.*' : `.${key}`, field);
  return place;
}

/** The fields that every object on one side has, and none on the other. A field that only some have is optional. */
function fieldsOnlyIn(one: Place, other: Place): string[] {
  if (other.objects === 0) return [];
  const isField = (step: string): boolean => step !== '[]' && step !== '.*';
  return [...one.inner].flatMap(([step, { values }]) =>
    isField(step) && values === one.objects && !other.inner.has(step) ? [step] : [],
  );
}

function changesAt(path: string, before: Place, after: Place): string[] {
  const named = (step = ''): string => (path + step).replace(/^\./, '') || 'the answer';
  const [was, is] = [[...before.types], [...after.types]];
  if (was.length > 0 && is.length > 0 && !is.some((type) => before.types.has(type)))
    return [`${named()} changed from ${was.join(' or ')} to ${is.join(' or ')}`];
  return [
    ...fieldsOnlyIn(before, after).map((step) => named(step) + GONE),
    ...fieldsOnlyIn(after, before).map((step) => named(step) + NEW),
    ...[...before.inner].flatMap(([step, inner]) => {
      const twin = after.inner.get(step);
      return twin ? changesAt(path + step, inner, twin) : [];
    }),
  ];
}

/** Fields that came or went, and types that changed. Other values and longer or shorter lists are no such change. */
export function shapeChanges(before: Json, after: Json): string[] {
  return changesAt('', note(before), note(after));
}

/** More than fields that only came, or only went. */
export function isRedesign(changes: readonly string[]): boolean {
  return ![GONE, NEW].some((kind) => changes.every((change) => change.endsWith(kind)));
}
