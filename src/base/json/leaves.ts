import { namesIn } from './large.js';
import { isObject, type Json, valueAt } from './value.js';

export interface Leaf {
  path: readonly (string | number)[];
  value: Json;
}

/** The single values in a JSON value, with their places, up to a limit. */
export function leavesOf(root: Json, limit = 2000): Leaf[] {
  const leaves: Leaf[] = [];
  const visit = (value: Json, path: Leaf['path']): void => {
    const steps = Array.isArray(value) ? value.keys() : isObject(value) ? namesIn(value) : undefined;
    if (!steps) leaves.push({ path, value });
    for (const step of steps ?? []) {
      if (leaves.length >= limit) return;
      visit(valueAt(value, step) as Json, [...path, step]);
    }
  };
  visit(root, []);
  return leaves;
}
