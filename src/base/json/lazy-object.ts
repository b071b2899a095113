import { type FieldIndex, fieldNameAt, fieldNamed } from './field-index.js';
import type { Json, JsonObject } from './value.js';

/** An object that reads as any other, but cannot be changed, and holds only the field that was last asked for. */
export function lazyObject(bytes: Buffer, index: FieldIndex, read: (field: number) => Json): JsonObject {
  const count = index.byName.length;
  let latest: { name?: string; field: number; value?: Json } = { field: -1 };
  const has = (key: string | symbol): boolean => {
    if (typeof key !== 'string') return false;
    if (key === latest.name) return true;
    // Fields are mostly read one after another.
    const next = latest.field + 1;
    const isNext = next < count && fieldNameAt(bytes, index, next) === key;
    const field = isNext ? next : fieldNamed(bytes, index, key);
    if (field !== undefined) latest = { name: key, field };
    return field !== undefined;
  };
  const get = (empty: JsonObject, key: string | symbol): unknown => {
    if (!has(key)) return Reflect.get(empty, key);
    latest.value ??= read(latest.field);
    return latest.value;
  };
  return new Proxy<JsonObject>(
    {},
    {
      get,
      has: (empty, key) => has(key) || key in empty,
      ownKeys: () => Array.from({ length: count }, (_none, field) => fieldNameAt(bytes, index, field)),
      getOwnPropertyDescriptor: (empty, key) =>
        has(key) ? { get: () => get(empty, key), enumerable: true, configurable: true } : undefined,
      set: () => false,
      deleteProperty: () => false,
    },
  );
}
