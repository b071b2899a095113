import { brotliDecompressSync, constants, unzipSync } from 'node:zlib';
import { entryOf } from '../../../base/map-entry.js';
import { headerValue, isFragment, mediaTypeOf, namesListedIn, type WireResponse } from '../../calls/wire.js';
import { isGzip } from './archives.js';
import { MAX_UNPACKED_BYTES, someContent } from './inflater.js';
import { isPackagePath } from './packages.js';
import { isZip } from './zip.js';

/** Each new part means decoding its body from the start. */
const MAX_PARTS = 64;
const NAMED_GZIP = /\.t?gz$|^application\/(?:x-)?gzip$/i;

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

/** The parts that join the one at `place` without a gap, and where the first of them starts. */
function joinedAround(parts: ReadonlyMap<number, Buffer>, place: number): { start: number; bytes: Buffer } {
  let pieces: Buffer[] = [];
  let [start, end] = [0, 0];
  for (const [from, part] of [...parts].sort(([a], [b]) => a - b)) {
    if (from > end && from > place) break;
    if (from > end) [pieces, start, end] = [[], from, from];
    pieces.push(part.subarray(end - from));
    end = Math.max(end, from + part.length);
  }
  return { start, bytes: Buffer.concat(pieces) };
}

/**
 * The 206 parts of compressed bodies that one session has seen. A part cannot be edited, and decodes only after those
 * before it. So it is searched together with them, and may be kept only if they hold no secret. One that comes early
 * cannot be searched, and a tool that repairs archives could still read much of it, so it is not kept.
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
    const isNamedGzip = NAMED_GZIP.test(path) || NAMED_GZIP.test(mediaTypeOf(headers));
    const hasCleanFiles = (bytes: Buffer): boolean =>
      isPackagePath(path) || someContent(bytes, holdsSecret) === false;
    if (first === undefined) return encoding === '' && !isNamedGzip && hasCleanFiles(body);
    const parts = entryOf(this.bodies, `${path} ${size} ${headerValue(headers, 'etag')}`, () => new Map());
    const opening = first === '0' ? body : parts.get(0);
    const isOneStream = encoding !== '' || (opening ? isGzip(opening) : isNamedGzip);
    if (!isOneStream && opening && !isZip(opening)) {
      // Its first part stays as a mark, with no bytes.
      for (const part of parts.values()) this.heldBytes -= part.length;
      parts.clear();
      parts.set(0, Buffer.alloc(0));
      return true;
    }
    const isHeld = this.hold(parts, Number(first), body);
    // Each file of a zip is compressed apart, and readers fetch them in any order.
    if (!isOneStream) return hasCleanFiles(isHeld ? joinedAround(parts, Number(first)).bytes : body);
    const { start, bytes } = joinedAround(parts, Number(first));
    const decoded = isHeld && start === 0 ? decodedStart(bytes, encoding) : undefined;
    return decoded !== undefined && !holdsSecret(decoded);
  }
}
