import { constants, inflateRawSync, unzipSync } from 'node:zlib';
import { codeOf } from '../../../base/errors.js';

/** What all the archives of one body may unpack to. */
export const MAX_UNPACKED_BYTES = 128 * 2 ** 20;
const ZIP_HEADER = 'PK\x03\x04';
const ZIP_HEADER_BYTES = 30;

/** An archive is too large or too deep to search, or has to change and cannot be written again. */
export class UnkeepableArchive extends Error {}

/** Decompresses what one body holds, within one limit. */
export class Inflater {
  private left = MAX_UNPACKED_BYTES;

  /** As much as there is of data that is cut short, and undefined for data that is broken. */
  inflated(data: Buffer, inflate: typeof unzipSync): Buffer | undefined {
    try {
      const content = inflate(data, { finishFlush: constants.Z_SYNC_FLUSH, maxOutputLength: this.left + 1 });
      this.left = Math.max(0, this.left - content.length);
      return content;
    } catch (error) {
      if (codeOf(error) === 'ERR_BUFFER_TOO_LARGE') throw new UnkeepableArchive();
      return undefined;
    }
  }

  /** What gzip or zlib data holds, and each compressed file of a zip that starts in these bytes. It needs no directory. */
  *contentsOf(bytes: Buffer): Generator<Buffer> {
    const whole = bytes[0] === 0x1f || bytes[0] === 0x78 ? this.inflated(bytes, unzipSync) : undefined;
    if (whole) yield whole;
    let at = bytes.indexOf(ZIP_HEADER);
    for (; at !== -1 && at + ZIP_HEADER_BYTES < bytes.length; at = bytes.indexOf(ZIP_HEADER, at + 1)) {
      const start = at + ZIP_HEADER_BYTES + bytes.readUInt16LE(at + 26) + bytes.readUInt16LE(at + 28);
      const file = this.inflated(bytes.subarray(start), inflateRawSync);
      if (file) yield file;
    }
  }
}

/** Whether the test holds for anything that is compressed in these bytes. Undefined where there is too much to tell. */
export function someContent(bytes: Buffer, test: (content: Buffer) => boolean): boolean | undefined {
  try {
    for (const content of new Inflater().contentsOf(bytes)) if (test(content)) return true;
    return false;
  } catch (error) {
    if (error instanceof UnkeepableArchive) return undefined;
    throw error;
  }
}
