import { isObject, type Json, type JsonObject, valueAt } from './value.js';

// Lenient readers for files and bodies that others wrote: what is absent or of another type reads as empty.

export function objectAt(value: Json | undefined, ...path: (string | number)[]): JsonObject {
  const found = valueAt(value, ...path);
  return isObject(found) ? found : {};
}

export function objectsAt(value: Json | undefined, ...path: (string | number)[]): JsonObject[] {
  const list = valueAt(value, ...path);
  return Array.isArray(list) ? list.filter(isObject) : [];
}

export function textAt(value: Json | undefined, ...path: (string | number)[]): string | undefined {
  const text = valueAt(value, ...path);
  return typeof text === 'string' && text !== '' ? text : undefined;
}

/** A case may be called "constructor". */
export function ownField<T>(record: Record<string, T> | undefined, key: string): T | undefined {
  return record && Object.hasOwn(record, key) ? record[key] : undefined;
}
