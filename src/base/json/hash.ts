import { createHash, hash } from 'node:crypto';
import { entryOf } from '../map-entry.js';
import { CanonicalWriter, canonicalText } from './canonical.js';
import { isLargeJson, sourceOfJson } from './large.js';

/** A large call is keyed several times on its way, and hashing its bytes is far quicker than sorting its fields. */
const digests = new Map<string, string>();

export function sha256(data: string | Uint8Array): string {
  return hash('sha256', data, 'hex');
}

/** A hash that key order and formatting do not change: that of `before`, the value's canonical JSON, and `after`. */
export function hashJson(value: unknown, before = '', after = ''): string {
  const write = (writer: CanonicalWriter): unknown => writer.raw(before).value(value).raw(after);
  if (!isLargeJson(value)) return sha256(canonicalText(write));
  const hashInPieces = (): string => {
    const digest = createHash('sha256');
    CanonicalWriter.run(write, (bytes) => digest.update(bytes));
    return digest.digest('hex');
  };
  const source = sourceOfJson(value);
  return source ? entryOf(digests, sha256(before + sha256(source) + after), hashInPieces) : hashInPieces();
}
