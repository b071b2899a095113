import { bytesOfText, joinPieces } from '../processes/memory.js';
import { sourceOfJson } from './large.js';
import { type JsonObject, stringifyJson } from './value.js';

/** As `sourceOfJson`, for code outside the browser. */
export const sourceBytesOf = (value: unknown): Buffer | undefined =>
  sourceOfJson(value) as Buffer | undefined;

/** An object as JSON, with each large field as the bytes that it was read from. */
export function objectBytes(object: JsonObject): Buffer {
  const fields = Object.entries(object).filter(([, value]) => value !== undefined);
  const pieces = fields.flatMap(([name, value], at) => [
    Buffer.from(`${at > 0 ? ',' : ''}${JSON.stringify(name)}:`),
    sourceBytesOf(value) ?? bytesOfText(stringifyJson(value)),
  ]);
  return joinPieces([Buffer.from('{'), ...pieces, Buffer.from('}')]);
}
