import { firstAbove } from '../bisect.js';
import type { JsonPart } from './large.js';
import type { Json } from './value.js';

/** A list that reads as any other, but cannot be changed, and holds only the run of items that was last asked for. */
export function lazyList(runs: readonly JsonPart<Json[]>[], length: number): Json[] {
  let [first, items]: [number, Json[]] = [0, []];
  const indexOf = (key: string | symbol): number | undefined => {
    const index = typeof key === 'string' && key !== '' ? Number(key) : -1;
    return Number.isInteger(index) && index >= 0 && index < length ? index : undefined;
  };
  const itemAt = (index: number): Json => {
    if (index < first || index >= first + items.length) {
      const run = runs[firstAbove(runs, index, (one) => one.first) - 1] as JsonPart<Json[]>;
      [first, items] = [run.first, run.read()];
    }
    return items[index - first] as Json;
  };
  function* inTurn(): Generator<Json> {
    for (const run of runs) yield* run.read();
  }
  return new Proxy<Json[]>([], {
    get(empty, key) {
      const index = indexOf(key);
      if (index !== undefined) return itemAt(index);
      if (key === Symbol.iterator) return inTurn;
      return key === 'length' ? length : Reflect.get(empty, key);
    },
    has: (empty, key) => indexOf(key) !== undefined || key in empty,
    ownKeys: () => [...Array.from({ length }, (_none, index) => String(index)), 'length'],
    getOwnPropertyDescriptor(_empty, key) {
      const index = indexOf(key);
      if (index !== undefined) return { value: itemAt(index), enumerable: true, configurable: true };
      return key === 'length' ? { value: length, writable: true } : undefined;
    },
    set: () => false,
  });
}
