import { isUtf8 } from 'node:buffer';
import { getMultipartBoundary } from '@remix-run/multipart-parser';
import * as z from 'zod';
import { sha256 } from '../../base/json/hash.js';
import { joinPieces } from '../../base/processes/memory.js';

export const SIDE_FOLDER = 'shared';
export const MAX_INLINE_BINARY_BYTES = 4096;
export const MAX_INLINE_TEXT_BYTES = 2 ** 20;

/** Texts and side files, which together are a body. */
export const partsSchema = z.array(z.union([z.string(), z.strictObject({ file: z.string() })]));
export type BodyParts = z.infer<typeof partsSchema>;

/** A part that is written as its file's name. Its bytes are read when they are asked for, and are not kept. */
export class FilePart {
  readonly #read: () => Buffer;

  constructor(
    readonly file: string,
    read: () => Buffer,
  ) {
    this.#read = read;
  }

  get bytes(): Buffer {
    return this.#read();
  }
}

export function bodyFileName(bytes: Buffer): string {
  return `${SIDE_FOLDER}/${sha256(bytes).slice(0, 32)}.body`;
}

/** A form's boundary is new each time, so its files are stored apart from what surrounds them. */
export function cutAroundFiles(bytes: Buffer, contentType = ''): Buffer[] {
  const boundary = getMultipartBoundary(contentType);
  if (!boundary) return [bytes];
  const cuts = [0];
  for (let end = 0; ; ) {
    const gap = bytes.indexOf('\r\n\r\n', end);
    end = gap === -1 ? -1 : bytes.indexOf(`\r\n--${boundary}`, gap + 4);
    if (end === -1) return cuts.map((start, at) => bytes.subarray(start, cuts[at + 1]));
    if (end - gap > MAX_INLINE_BINARY_BYTES) cuts.push(gap + 4, end);
  }
}

export function bodyPartsOf(bytes: Buffer, contentType?: string): BodyParts {
  return cutAroundFiles(bytes, contentType).map((piece) =>
    piece.length <= MAX_INLINE_BINARY_BYTES && isUtf8(piece)
      ? piece.toString()
      : new FilePart(bodyFileName(piece), () => piece),
  );
}

export function filePartsIn(parts: BodyParts = []): FilePart[] {
  return parts.filter((part) => part instanceof FilePart);
}

export function joinedParts(parts: BodyParts): Buffer {
  return joinPieces(
    parts.map((part) => (part instanceof FilePart ? part.bytes : Buffer.from(part as string))),
  );
}
