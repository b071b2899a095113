import { type JsonObject, setField, valueAt } from '../../base/json/value.js';
import { remembering } from '../../base/remember.js';
import {
  BODY_FRAMING_HEADER,
  CHANGING_ANSWER_HEADER,
  IDEMPOTENCY_HEADER,
  INFRASTRUCTURE_COOKIE,
  NOISE_HEADER,
  NOISE_HEADER_VALUES,
} from './conventions/known.js';
import { addField, splitPair } from './pairs.js';
import type { Header } from './wire.js';

const isNoise = remembering((name: string): boolean => NOISE_HEADER.test(name));
export const isIdempotencyHeader = remembering((name: string): boolean => IDEMPOTENCY_HEADER.test(name));
const isNeverKeyed = remembering(
  (name: string): boolean => isNoise(name) || isIdempotencyHeader(name) || BODY_FRAMING_HEADER.test(name),
);
/** The same string each time, which makes every later look-up by it quick. */
export const lowerCaseName = remembering((name: string): string => name.toLowerCase());
export const changesWithEveryAnswer = remembering((name: string): boolean =>
  CHANGING_ANSWER_HEADER.test(name),
);

const hasNoiseValue = (header: Header): boolean =>
  NOISE_HEADER_VALUES.get(lowerCaseName(header[0]))?.test(header[1]) === true;

/** Whether a take must keep this request header. */
export function mayCarryMeaning(header: Header): boolean {
  return !isNoise(header[0]) && !hasNoiseValue(header);
}

/** Whether an `Accept` asks for nothing in particular: its first choice is anything at all, or plain JSON. */
const acceptsDefault = remembering((value: string): boolean => {
  const ranges = value
    .toLowerCase()
    .replace(/\s|;\s*charset=utf-8/g, '')
    .split(',');
  const preferred = ranges
    .filter((range) => !/;q=0?(?:\.\d*)?$/.test(range))
    .map((range) => range.replace(/;q=1.*/, ''));
  if (ranges.some((range) => /;q=0(?:\.0*)?$/.test(range)) || preferred.length === 0) return false;
  // Clients such as axios list JSON, then text, then anything.
  if (preferred[0] === 'application/json' && value.includes('*/*')) return true;
  return preferred.every((range) => range === '' || range === '*/*' || range === 'application/json');
});

const contentType = remembering((value: string): string => {
  if (!value.includes(';')) return value.toLowerCase();
  const parts = value
    .toLowerCase()
    .split(';')
    .map((part) => part.trim());
  return parts.filter((part) => part && !/^(boundary=|charset="?utf-?8)/.test(part)).join(';');
});

function cookies(value: string): JsonObject | undefined {
  const pairs = value.split(';').map((pair) => splitPair(pair.trim()));
  const kept = pairs.filter(([name]) => name && !INFRASTRUCTURE_COOKIE.test(name));
  const fields: JsonObject = {};
  for (const [name, content] of kept) addField(fields, name, content);
  return kept.length > 0 ? fields : undefined;
}

function meaningOf(name: string, value: string, hasBody: boolean): string | JsonObject | undefined {
  switch (name) {
    case 'accept':
      return acceptsDefault(value) ? undefined : value.replaceAll(' ', '');
    case 'accept-language':
      return value === '*' ? undefined : value;
    case 'content-type':
      return hasBody ? contentType(value) : undefined;
    case 'cookie':
      return cookies(value);
    default:
      return value;
  }
}

/** Names in lower case; repeats are joined as HTTP defines. */
export function joinHeaders(headers: readonly Header[]): Record<string, string> {
  const joined: Record<string, string> = {};
  for (const [anyCase, value] of headers) {
    const name = lowerCaseName(anyCase);
    const earlier = valueAt(joined, name);
    setField(
      joined,
      name,
      earlier === undefined ? value : `${earlier}${name === 'cookie' ? '; ' : ', '}${value}`,
    );
  }
  return joined;
}

/** The headers that belong in a match key. */
export function keyedHeaders(headers: readonly Header[], hasBody: boolean): JsonObject {
  const keyed: JsonObject = {};
  const joined = joinHeaders(headers.filter((header) => !isNeverKeyed(header[0]) && !hasNoiseValue(header)));
  for (const name in joined) {
    const meaning = meaningOf(name, joined[name] as string, hasBody);
    if (meaning !== undefined) setField(keyed, name, meaning);
  }
  return keyed;
}
