import { isObject, type Json } from './value.js';

export interface Leaf {
  path: readonly (string | number)[];
  value: Json;
}

/** The single values in a JSON value, with their places, up to a limit. */
export function leavesOf(root: Json, limit = 2000): Leaf[] {
  const leaves: Leaf[] = [];
  const visit = (value: Json, path: Leaf['path']): void => {
    const children = Array.isArray(value)
      ? value.entries()
      : isObject(value)
        ? Object.entries(value)
        : undefined;
    if (!children) leaves.push({ path, value });
    for (const [step, child] of children ?? []) {
      if (leaves.length >= limit) return;
      visit(child, [...path, step]);
    }
  };
  visit(root, []);
  return leaves;
}
