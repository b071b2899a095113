import { createHash, hash } from 'node:crypto';
import { entryOf } from '../map-entry.js';
import { isLargeJson, sourceOfJson } from './large.js';
import { canonicalJson, isObject } from './value.js';

const PIECE_LENGTH = 2 ** 16;

/** A large call is keyed several times on its way, and hashing its bytes is far quicker than sorting its fields. */
const digests = new Map<string, string>();

export function sha256(data: string | Uint8Array): string {
  return hash('sha256', data, 'hex');
}

function writeText(text: string, write: (piece: string) => void): void {
  write('"');
  for (let start = 0, end = 0; start < text.length; start = end) {
    end = start + PIECE_LENGTH;
    // Half of a surrogate pair would be written as an escape.
    if ((text.codePointAt(end - 1) ?? 0) > 0xffff) end++;
    write(JSON.stringify(text.slice(start, end)).slice(1, -1));
  }
  write('"');
}

/** The text of `canonicalJson`, in pieces. */
function writeCanonical(value: unknown, write: (piece: string) => void): void {
  if (typeof value === 'string') writeText(value, write);
  else if (Array.isArray(value)) {
    write('[');
    for (let at = 0, { length } = value; at < length; at++) writeMember(at > 0 ? ',' : '', value[at], write);
    write(']');
  } else if (isObject(value)) {
    const names = Object.keys(value).filter((name) => value[name] !== undefined);
    write('{');
    for (const [at, name] of names.sort().entries())
      writeMember(`${at > 0 ? ',' : ''}${JSON.stringify(name)}:`, value[name], write);
    write('}');
  } else write(canonicalJson(value));
}

function writeMember(before: string, value: unknown, write: (piece: string) => void): void {
  write(before);
  if (isLargeJson(value)) writeCanonical(value, write);
  else write(canonicalJson(value));
}

/** A hash that key order and formatting do not change: that of `before`, the value's canonical JSON, and `after`. */
export function hashJson(value: unknown, before = '', after = ''): string {
  if (!isLargeJson(value)) return sha256(before + canonicalJson(value) + after);
  const source = sourceOfJson(value);
  if (!source) return hashInPieces(value, before, after);
  return entryOf(digests, sha256(before + sha256(source) + after), () => hashInPieces(value, before, after));
}

function hashInPieces(value: unknown, before: string, after: string): string {
  const digest = createHash('sha256');
  let waiting = before;
  writeCanonical(value, (piece) => {
    waiting += piece;
    if (waiting.length < PIECE_LENGTH) return;
    digest.update(waiting);
    waiting = '';
  });
  return digest.update(waiting + after).digest('hex');
}
