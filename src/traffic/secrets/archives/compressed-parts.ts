import { brotliDecompressSync, constants, unzipSync } from 'node:zlib';
import { entryOf } from '../../../base/map-entry.js';
import { headerValue, isFragment, namesListedIn, type WireResponse } from '../../calls/wire.js';
import { isGzip, MAX_UNPACKED_BYTES } from './archives.js';

/** Each new part means decoding its body from the start. */
const MAX_PARTS = 64;

/** As much as the start of a body decodes to. Undefined where that is too much, or cannot be told. */
function decodedStart(start: Buffer, encoding: string): Buffer | undefined {
  const maxOutputLength = MAX_UNPACKED_BYTES;
  try {
    return encoding === 'br'
      ? brotliDecompressSync(start, { finishFlush: constants.BROTLI_OPERATION_FLUSH, maxOutputLength })
      : unzipSync(start, { finishFlush: constants.Z_SYNC_FLUSH, maxOutputLength });
  } catch {
    return undefined;
  }
}

/** The parts that follow each other from the first byte on. */
function joinedStart(parts: ReadonlyMap<number, Buffer>): Buffer {
  const pieces: Buffer[] = [];
  let end = 0;
  for (const [start, part] of [...parts].sort(([a], [b]) => a - b)) {
    if (start > end) break;
    pieces.push(part.subarray(end - start));
    end = Math.max(end, start + part.length);
  }
  return Buffer.concat(pieces);
}

/**
 * The 206 parts of compressed bodies that one session has seen. A part cannot be edited, and decodes only after those
 * before it. So it is searched together with them, and may be kept only if they hold no secret. One that comes early
 * is kept, and searched with the part that closes the gap: without that one, it does not decode.
 */
export class CompressedParts {
  /** By body, then by where each part starts. */
  private readonly bodies = new Map<string, Map<number, Buffer>>();
  private heldBytes = 0;

  private hold(parts: Map<number, Buffer>, start: number, part: Buffer): boolean {
    const added = part.length - (parts.get(start)?.length ?? 0);
    if (parts.size >= MAX_PARTS || this.heldBytes + added > MAX_UNPACKED_BYTES) return false;
    if (added <= 0) return true;
    parts.set(start, part);
    this.heldBytes += added;
    return true;
  }

  /** True for any answer that is no such part. `path` is the request's. */
  mayKeep(
    path: string,
    { status, headers, body }: WireResponse,
    holdsSecret: (decoded: Buffer) => boolean,
  ): boolean {
    if (!isFragment(status, headers)) return true;
    const encoding = namesListedIn(headers, 'content-encoding')
      .filter((name) => /^(x-)?gzip$|^(br|deflate|zstd)$/.test(name))
      .join();
    const [, first, size] = /^bytes (\d+)-\d+\/(.+)$/.exec(headerValue(headers, 'content-range') ?? '') ?? [];
    if (first === undefined) return encoding === '';
    const parts = entryOf(this.bodies, `${path} ${size} ${headerValue(headers, 'etag')}`, () => new Map());
    const opening = first === '0' ? body : parts.get(0);
    if (encoding === '' && opening && !isGzip(opening)) {
      // Its first part stays as a mark, with no bytes.
      for (const part of parts.values()) this.heldBytes -= part.length;
      parts.clear();
      parts.set(0, Buffer.alloc(0));
      return true;
    }
    const isHeld = this.hold(parts, Number(first), body);
    // The parts of a file come in any order, and only the first shows that it is compressed.
    if (encoding === '' && !opening) return true;
    const start = joinedStart(parts);
    if (!isHeld || start.length < Number(first) + body.length) return isHeld;
    const decoded = decodedStart(start, encoding);
    return decoded !== undefined && !holdsSecret(decoded);
  }
}
