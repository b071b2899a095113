import { bytesOfText, joinPieces } from '../processes/memory.js';
import { isLargeJson, sourceOfJson } from './large.js';
import { isObject, type Json, type JsonObject, stringifyJson } from './value.js';

const BETWEEN_MEMBERS = Buffer.from(',');

/** As `sourceOfJson`, for code outside the browser. */
export const sourceBytesOf = (value: unknown): Buffer | undefined =>
  sourceOfJson(value) as Buffer | undefined;

/** Groups of members, with commas between them and these marks around. A group may be empty. */
export function joinedMembers(groups: readonly Buffer[][], marks: '' | '[]' | '{}'): Buffer[] {
  const members = groups
    .flatMap((pieces) => (pieces.length > 0 ? [BETWEEN_MEMBERS, ...pieces] : []))
    .slice(1);
  return marks ? [Buffer.from(marks.charAt(0)), ...members, Buffer.from(marks.charAt(1))] : members;
}

/** A value's JSON, without serialising what was read from bytes. */
export function jsonPieces(value: Json): Buffer[] {
  const source = sourceBytesOf(value);
  if (source) return [source];
  if (isObject(value) && isLargeJson(value)) return joinedMembers([memberPieces(value)], '{}');
  return [bytesOfText(stringifyJson(value))];
}

/** The JSON between the brackets of a list or object, with each large value as the bytes that it was read from. */
export function memberPieces(holder: Json[] | JsonObject): Buffer[] {
  if (Array.isArray(holder)) return joinedMembers(holder.map(jsonPieces), '');
  const fields = Object.entries(holder).filter(([, value]) => value !== undefined);
  return joinedMembers(
    fields.map(([name, value]) => [Buffer.from(`${JSON.stringify(name)}:`), ...jsonPieces(value)]),
    '',
  );
}

export const jsonBytes = (value: Json): Buffer => joinPieces(jsonPieces(value));
