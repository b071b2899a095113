import type { Json } from './value.js';
import { isObject, setField, valueAt } from './value.js';

/** A JSON merge patch (null removes a field). An object over a list patches it by index, so one item can change. */
export function mergePatch(target: Json | undefined, patch: Json): Json {
  if (!isObject(patch)) return patch;
  if (Array.isArray(target) && Object.keys(patch).every((key) => /^\d{1,6}$/.test(key))) {
    const patched = [...target];
    for (const [index, change] of Object.entries(patch))
      patched[Math.min(Number(index), patched.length)] = mergePatch(target[Number(index)], change);
    return patched;
  }
  const merged = isObject(target) ? { ...target } : {};
  for (const [key, change] of Object.entries(patch)) {
    if (change === null) delete merged[key];
    else setField(merged, key, mergePatch(valueAt(target, key), change));
  }
  return merged;
}
