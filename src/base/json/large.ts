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

function isLargeItself(value: unknown): boolean {
  return typeof value === 'string' ? value.length > LONG_TEXT_LENGTH : sourceOfJson(value) !== undefined;
}

/** A quick test, which looks no deeper than the fields of an object. */
export function isLargeJson(value: unknown): boolean {
  if (isLargeItself(value)) return true;
  if (isObject(value)) for (const name in value) if (isLargeItself(value[name])) return true;
  return false;
}
