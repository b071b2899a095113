import { isSafeNumber, parse } from 'lossless-json';

/** JSON.stringify cannot write bare digits, so they go in as a string that no input can hold, and are unwrapped after. */
const MARK = `exact${Math.random().toString(36).slice(2)}:`;
const MARKED = new RegExp(`"${MARK}([^"]+)"`, 'g');
let marksWritten: number | undefined;

/** A JSON number that a double would round, kept as its digits. */
export class ExactNumber {
  constructor(readonly digits: string) {}

  toString(): string {
    return this.digits;
  }

  toJSON(): string {
    if (marksWritten === undefined) return this.digits;
    marksWritten++;
    return MARK + this.digits;
  }
}

export type Json = null | boolean | number | string | ExactNumber | Json[] | JsonObject;
export interface JsonObject {
  [key: string]: Json;
}

export const MAX_JSON_DEPTH = 256;

export class JsonTooDeep extends Error {
  constructor() {
    super(`JSON is nested more than ${MAX_JSON_DEPTH} levels deep`);
  }
}

export function isObject(value: unknown): value is JsonObject {
  return (
    typeof value === 'object' && value !== null && !Array.isArray(value) && !(value instanceof ExactNumber)
  );
}

/** Sets an own property, also for the key `__proto__`. */
export function setField(object: JsonObject, key: string, value: Json): void {
  if (key !== '__proto__') object[key] = value;
  else Object.defineProperty(object, key, { value, enumerable: true, writable: true, configurable: true });
}

/** The value under a chain of own keys, or undefined. */
export function valueAt(value: Json | undefined, ...path: (string | number)[]): Json | undefined {
  let current = value;
  for (const key of path) {
    if (Array.isArray(current)) current = current[Number(key)];
    else current = isObject(current) && Object.hasOwn(current, key) ? current[key] : undefined;
  }
  return current;
}

/** The index of the quote that closes the JSON string opened at `start`, or the text's length. */
export function closingQuote(text: string, start: number): number {
  for (let at = text.indexOf('"', start + 1); at !== -1; at = text.indexOf('"', at + 1)) {
    let backslashes = 0;
    while (text.charCodeAt(at - backslashes - 1) === 0x5c) backslashes++;
    if (backslashes % 2 === 0) return at;
  }
  return text.length;
}

/** How often the text has this character, counted no further than `most`. */
function countOf(character: string, text: string, most: number): number {
  let count = 0;
  for (let at = text.indexOf(character); at !== -1 && count < most; at = text.indexOf(character, at + 1))
    count++;
  return count;
}

export function isDeeperThan(limit: number, text: string): boolean {
  if (text.length <= 2 * limit || countOf('{', text, limit + 1) + countOf('[', text, limit + 1) <= limit)
    return false;
  let depth = 0;
  for (let at = 0; at < text.length; at++) {
    const code = text.charCodeAt(at);
    if (code === 0x22) at = closingQuote(text, at);
    else if (code === 0x5d || code === 0x7d) depth--;
    else if ((code === 0x5b || code === 0x7b) && ++depth > limit) return true;
  }
  return false;
}

/** Written out, the digits let a search skip ahead, which makes this ten times quicker than `MAY_ROUND`. */
const LONG_NUMBER = new RegExp(`${'[\\d.]'.repeat(16)}|[\\d.][eE][+-]?\\d\\d\\d`);
const MAY_ROUND = /(?:^|[:,[])\s*-?\d(?:[\d.]{15}|[\d.]*[eE][+-]?\d{3})/;

export function parseNumber(digits: string): number | ExactNumber {
  return isSafeNumber(digits) ? Number(digits) : new ExactNumber(digits);
}

/** Parses JSON without rounding numbers. Throws SyntaxError or JsonTooDeep. */
export function parseJson(text: string): Json {
  if (isDeeperThan(MAX_JSON_DEPTH, text)) throw new JsonTooDeep();
  return parseStoredJson(text);
}

/** For a file that wraps such values in a few levels of its own, and that anyone may have edited. */
export function parseWrappedJson(text: string): Json {
  if (isDeeperThan(2 * MAX_JSON_DEPTH, text)) throw new JsonTooDeep();
  return parseStoredJson(text);
}

/** For text that Toolreel wrote itself, around values whose depth it had checked. */
export function parseStoredJson(text: string): Json {
  if (!LONG_NUMBER.test(text) || !MAY_ROUND.test(text)) return JSON.parse(text);
  return parse(text, null, { parseNumber, onDuplicateKey: ({ newValue }) => newValue }) as Json;
}

export function tryParseJson(text: string): Json | undefined {
  try {
    return parseJson(text);
  } catch {
    return undefined;
  }
}

/** JSON.stringify that keeps every digit of an ExactNumber. */
export function stringifyJson(value: unknown, indent?: number | string): string {
  marksWritten = 0;
  try {
    const text = JSON.stringify(value, null, indent);
    return marksWritten > 0 ? text.replace(MARKED, '$1') : text;
  } finally {
    marksWritten = undefined;
  }
}

const repeatedItems = new WeakSet<object>();

/** Says that this very object will be in many lists, as a message is in each turn of a conversation. It must not change. */
export function noteRepeated(item: Json): void {
  if (typeof item === 'object' && item !== null) repeatedItems.add(item);
}

export const isRepeated = (item: Json): boolean => repeatedItems.has(item as object);

/** `work`, done only once for an item that is repeated. */
export function oncePerItem<T, Item extends Json = Json>(work: (item: Item) => T): (item: Item) => T {
  const results = new WeakMap<object, T>();
  return (item) => {
    if (!isRepeated(item)) return work(item);
    if (!results.has(item as object)) results.set(item as object, work(item));
    return results.get(item as object) as T;
  };
}

/** `stringifyJson`, for an item of a list. */
export const itemJson = oncePerItem((item) => stringifyJson(item));

/** A string as it is; anything else as JSON. */
export function asText(value: Json): string {
  return typeof value === 'string' ? value : stringifyJson(value);
}
