import { isObject } from './value.js';

const LONG_TEXT_LENGTH = 2 ** 16;

const sources = new WeakMap<object, Uint8Array>();

export function noteSource(value: object, bytes: Uint8Array): void {
  sources.set(value, bytes);
}

/** The JSON that a large list or object was read from. Writing this spares serialising it. */
export function sourceOfJson(value: unknown): Uint8Array | undefined {
  return typeof value === 'object' && value !== null ? sources.get(value) : undefined;
}

const largeCopies = new WeakSet<object>();

/** A changed copy has no source, but must not be serialised whole if its original is large. */
export function asCopyOf<T extends object>(original: T, copy: T): T {
  if (isLargeItself(original)) largeCopies.add(copy);
  return copy;
}

function isLargeItself(value: unknown): boolean {
  if (typeof value === 'string') return value.length > LONG_TEXT_LENGTH;
  return typeof value === 'object' && value !== null && (sources.has(value) || largeCopies.has(value));
}

/** A quick test, which looks no deeper than the fields of an object. */
export function isLargeJson(value: unknown): boolean {
  if (isLargeItself(value)) return true;
  if (isObject(value)) for (const name in value) if (isLargeItself(value[name])) return true;
  return false;
}
