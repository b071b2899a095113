import { makeRoom } from '../processes/memory.js';
import { isLargeJson, lazyPartsOf, sourceOfJson } from './large.js';
import { asText, type Json, type JsonObject, stringifyJson } from './value.js';

type Holder = Json[] | JsonObject;

function* membersOf(holder: Holder): Generator<string> {
  let comma = '';
  for (const [name, value] of Object.entries(holder)) {
    if (value === undefined) continue;
    yield Array.isArray(holder) ? comma : `${comma}${JSON.stringify(name)}:`;
    yield* piecesOf(value);
    comma = ',';
  }
}

function* piecesOf(value: Json): Generator<string> {
  if (typeof value === 'string' || !isLargeJson(value)) return yield stringifyJson(value);
  const parts = lazyPartsOf(value as Holder);
  yield Array.isArray(value) ? '[' : '{';
  if (!parts) yield* membersOf(value as Holder);
  for (const { first, isLarge, read } of parts ?? []) {
    if (first > 0) yield ',';
    yield* isLarge ? membersOf(read()) : [stringifyJson(read()).slice(1, -1)];
  }
  yield Array.isArray(value) ? ']' : '}';
}

/** `asText`, for a value of any size. `JSON.stringify` would hold many members of a lazy value at once. */
export function asLongText(value: Json): string {
  if (typeof value === 'string' || !isLargeJson(value)) return asText(value);
  makeRoom(sourceOfJson(value)?.length ?? 0);
  return [...piecesOf(value)].join('');
}
