import { findName } from '../../base/json/large.js';
import { type Json, type JsonObject, setField } from '../../base/json/value.js';

const BRACKETED = /^[^[\]]+(?:\[[^[\]]+\]){0,32}(?:\[\])?$/;

/** The fields that share the start of their names. */
type Branch = Map<string, Branch | { value: Json }>;

/** False when the place is taken, as when `a` and `a[b]` are both given. */
function addTo(branch: Branch, [step = '', ...rest]: readonly string[], value: Json): boolean {
  const next = branch.get(step);
  if (rest.length === 0) return next === undefined && branch.set(step, { value }).has(step);
  const below = next ?? new Map();
  branch.set(step, below);
  return below instanceof Map && addTo(below, rest, value);
}

function objectOf(branch: Branch): JsonObject {
  const object: JsonObject = {};
  for (const [step, inner] of branch)
    setField(object, step, inner instanceof Map ? listOrObjectOf(inner) : inner.value);
  return object;
}

/** Only the steps 0, 1, 2 and so on make a list. With a gap, the numbers are names. */
function listOrObjectOf(branch: Branch): Json {
  const object = objectOf(branch);
  const isList = Object.keys(object).every((step, at) => step === String(at));
  return isList ? Object.values(object) : object;
}

/**
 * A query or a form with its bracketed names nested: `items[0][price]=p&tags[]=a` is `{ items: [{ price: "p" }], tags:
 * ["a"] }`. The result goes into a key, so unlike the usual parsers this drops nothing: fields that cannot all be nested
 * stay as they are. So does a name that the tool's schema declares with its brackets.
 */
export function nestedFields(fields: JsonObject, isDeclared: (name: string) => boolean): JsonObject {
  const isNested = (name: string): boolean => name.endsWith(']') && BRACKETED.test(name) && !isDeclared(name);
  if (!findName(fields, isNested)) return fields;
  const root: Branch = new Map();
  for (const [name, value] of Object.entries(fields)) {
    const steps = isNested(name) ? name.split(/[[\]]+/).slice(0, -1) : [name];
    const isList = isNested(name) && name.endsWith('[]');
    if (!addTo(root, steps, isList ? [value].flat() : value)) return fields;
  }
  return objectOf(root);
}
