import { type Json, type JsonObject, setField, valueAt } from '../../base/json/value.js';

/** Undoes percent-encoding. Bytes that are not UTF-8 stay escaped behind a mark that decoding never gives, so no two texts collapse. */
export function decodeEscapes(text: string): string {
  if (!text.includes('%')) return text;
  try {
    return decodeURIComponent(text);
  } catch {
    return `\udfff${text.replace(/%[0-9a-f]{2}/gi, (escaped) => escaped.toUpperCase())}`;
  }
}

export function decodePairPart(text: string): string {
  return decodeEscapes(text.replaceAll('+', ' '));
}

/** A repeated name collects its values in order. */
export function addField(fields: JsonObject, name: string, value: Json): void {
  const earlier = valueAt(fields, name);
  if (Array.isArray(earlier)) earlier.push(value);
  else setField(fields, name, earlier === undefined ? value : [earlier, value]);
}

export function splitPair(pair: string): [name: string, value: string] {
  const mark = pair.indexOf('=');
  return mark === -1 ? [pair, ''] : [pair.slice(0, mark), pair.slice(mark + 1)];
}

/** A query or a form. URLSearchParams would read `%FE` and `%FF` as the same character. */
export function parsePairs(text: string): JsonObject {
  const fields: JsonObject = {};
  if (text === '') return fields;
  for (const pair of text.split('&')) {
    const [name, value] = splitPair(pair);
    if (pair !== '') addField(fields, decodePairPart(name), decodePairPart(value));
  }
  return fields;
}
