import { createHash, hash } from 'node:crypto';
import { entryOf } from '../map-entry.js';
import { CanonicalWriter, canonicalJson, canonicalText } from './canonical.js';
import { isLargeJson, sourceOfJson } from './large.js';
import { isObject } from './value.js';

/** A large call is keyed several times on its way, and hashing its bytes is far quicker than sorting its fields. */
const digests = new Map<string, string>();

export function sha256(data: string | Uint8Array): string {
  return hash('sha256', data, 'hex');
}

/** A hash of a large value as it was sent. Undefined if it has a large piece that was not read from bytes. */
function sourceHashOf(value: unknown): string | undefined {
  const source = sourceOfJson(value);
  if (source) return sha256(source);
  if (!isObject(value)) return undefined;
  const fields = Object.entries(value).map(([name, field]) =>
    isLargeJson(field) ? { name, hash: sourceHashOf(field) } : { name, hash: '', field },
  );
  return fields.some(({ hash }) => hash === undefined)
    ? undefined
    : sha256(`fields ${canonicalJson(fields)}`);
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
  const source = sourceHashOf(value);
  return source ? entryOf(digests, sha256(before + source + after), hashInPieces) : hashInPieces();
}
