import { isObject, type Json, type JsonObject } from './value.js';

const LONG_TEXT_LENGTH = 2 ** 16;

const sources = new WeakMap<object, Uint8Array>();

export function noteSource<T extends object>(value: T, bytes: Uint8Array): T {
  sources.set(value, bytes);
  return value;
}

/** The JSON that a large list or object was read from. Writing this spares serialising it. */
export function sourceOfJson(value: unknown): Uint8Array | undefined {
  return typeof value === 'object' && value !== null ? sources.get(value) : undefined;
}

/** Neighbouring members of a list or object. `first` counts those before them. */
export interface JsonPart<T> {
  first: number;
  /** Their JSON, without brackets around it. */
  bytes: Uint8Array;
  /** It is one member, which is large by itself. */
  isLarge: boolean;
  read(): T;
}

/** The ways through a lazy value: a list or object that is parsed as it is read. None holds all of it at once. */
interface LazyReading<T> {
  parts: readonly JsonPart<T>[];
  names?(): Iterable<string>;
  sortedFields?(): Iterable<[name: string, value: Json]>;
}

const readings = new WeakMap<object, LazyReading<unknown>>();

export function noteLazy<T extends object>(value: T, reading: LazyReading<T>): T {
  readings.set(value, reading);
  return value;
}

/** Undefined for a value that is not lazy. */
export function lazyPartsOf<T extends object>(value: T): readonly JsonPart<T>[] | undefined {
  return readings.get(value)?.parts as JsonPart<T>[] | undefined;
}

/** `Object.keys`, for an object of any size. */
export function namesIn(object: JsonObject): Iterable<string> {
  return readings.get(object)?.names?.() ?? Object.keys(object);
}

export function findName(object: JsonObject, test: (name: string) => boolean): string | undefined {
  for (const name of namesIn(object)) if (test(name)) return name;
  return undefined;
}

/** Those of these few names that the object has. */
export function namesAmong(object: JsonObject, names: ReadonlySet<string>): string[] {
  if (readings.has(object)) return [...names].filter((name) => Object.hasOwn(object, name));
  const found: string[] = [];
  for (const name in object) if (names.has(name)) found.push(name);
  return found;
}

export function firstNames(object: JsonObject, count: number): string[] {
  const names: string[] = [];
  for (const name of namesIn(object)) if (names.push(name) >= count) break;
  return names;
}

export function someField(object: JsonObject, test: (value: Json, name: string) => boolean): boolean {
  return findName(object, (name) => test(object[name] as Json, name)) !== undefined;
}

/** The fields of a lazy object in the order of their names. Undefined for any other object. */
export function sortedLazyFields(object: object): Iterable<[name: string, value: Json]> | undefined {
  return readings.get(object)?.sortedFields?.();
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
