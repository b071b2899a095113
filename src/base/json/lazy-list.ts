import { firstAbove } from '../bisect.js';
import type { Json } from './value.js';

/** Neighbouring items of a list. `first` is the index of the first. */
export interface ItemRun {
  first: number;
  read(): Json[];
}

/** A list that reads as any other, but cannot be changed, and holds only the run of items that was last asked for. */
export function lazyList(runs: readonly ItemRun[], length: number): Json[] {
  let [first, items]: [number, Json[]] = [0, []];
  const indexOf = (key: string | symbol): number | undefined => {
    const index = typeof key === 'string' && key !== '' ? Number(key) : -1;
    return Number.isInteger(index) && index >= 0 && index < length ? index : undefined;
  };
  const itemAt = (index: number): Json => {
    if (index < first || index >= first + items.length) {
      const run = runs[firstAbove(runs, index, (one) => one.first) - 1] as ItemRun;
      [first, items] = [run.first, run.read()];
    }
    return items[index - first] as Json;
  };
  return new Proxy<Json[]>([], {
    get(empty, key) {
      const index = indexOf(key);
      if (index !== undefined) return itemAt(index);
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
