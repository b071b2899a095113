import { constants, gunzipSync, gzipSync, inflateRawSync } from 'node:zlib';
import { codeOf } from '../../../base/errors.js';
import { sha256 } from '../../../base/json/hash.js';
import { PLACEHOLDER_PREFIX } from '../placeholder.js';
import { editTar, isTar } from './tar.js';
import { editZip, isZip } from './zip.js';

/** What all the archives of one body may unpack to. */
export const MAX_UNPACKED_BYTES = 128 * 2 ** 20;
/** A tar.gz in a zip in a form is four deep. */
const MAX_DEPTH = 8;
const STAND_IN = `${PLACEHOLDER_PREFIX}archive-`;
const [GZIP_SYSTEM, ANY_SYSTEM] = [9, 255];

type FileEdit = (file: Buffer) => Buffer;

class TooLargeToSearch extends Error {}

export const isGzip = (bytes: Buffer): boolean => bytes[0] === 0x1f && bytes[1] === 0x8b && bytes[2] === 8;
const isArchive = (bytes: Buffer): boolean => isGzip(bytes) || isZip(bytes) || isTar(bytes);
const isMultipart = (bytes: Buffer): boolean => bytes[0] === 0x2d && bytes[1] === 0x2d;

/** Whether these bytes stand for an archive that was too large to search. */
export const isArchiveStandIn = (bytes: Buffer): boolean =>
  bytes.toString('latin1', 0, STAND_IN.length) === STAND_IN;

/** Not compressed, since that gives other bytes on other machines, and hides a placeholder from the live source. */
function plainGzip(content: Buffer): Buffer {
  return gzipSync(content, { level: 0 }).fill(ANY_SYSTEM, GZIP_SYSTEM, GZIP_SYSTEM + 1);
}

function editArchiveParts(body: Buffer, edit: FileEdit): Buffer {
  const delimiter = /^--[ -~]{1,70}(?=\r\n)/.exec(body.toString('latin1', 0, 80))?.[0];
  const pieces: Buffer[] = [];
  let copied = 0;
  for (let at = 0; delimiter; ) {
    const start = body.indexOf('\r\n\r\n', at) + 4;
    at = start < 4 ? -1 : body.indexOf(`\r\n${delimiter}`, start);
    if (at === -1) break;
    const part = body.subarray(start, at);
    const edited = isArchive(part) ? edit(part) : part;
    if (edited === part) continue;
    pieces.push(body.subarray(copied, start), edited);
    copied = at;
  }
  return pieces.length === 0 ? body : Buffer.concat([...pieces, body.subarray(copied)]);
}

/** One walk through the archives of a body. */
class Unpacking {
  private left = MAX_UNPACKED_BYTES;

  constructor(private readonly edit: FileEdit) {}

  /** As much as there is of data that is cut short, and undefined for data that is broken. */
  private inflated(data: Buffer, inflate: typeof gunzipSync): Buffer | undefined {
    try {
      const content = inflate(data, { finishFlush: constants.Z_SYNC_FLUSH, maxOutputLength: this.left + 1 });
      this.left = Math.max(0, this.left - content.length);
      return content;
    } catch (error) {
      if (codeOf(error) === 'ERR_BUFFER_TOO_LARGE') throw new TooLargeToSearch();
      return undefined;
    }
  }

  editFiles(bytes: Buffer, depth: number): Buffer {
    if (depth > MAX_DEPTH) throw new TooLargeToSearch();
    const editFile: FileEdit = (file) => this.edit(this.editFiles(file, depth + 1));
    if (isZip(bytes)) return editZip(bytes, (data) => this.inflated(data, inflateRawSync), editFile);
    if (isTar(bytes)) return editTar(bytes, editFile);
    if (isMultipart(bytes)) return editArchiveParts(bytes, editFile);
    const content = isGzip(bytes) ? this.inflated(bytes, gunzipSync) : undefined;
    const edited = content && editFile(content);
    return edited && edited !== content ? plainGzip(edited) : bytes;
  }
}

/**
 * Edits each file in a body that is a zip, a tar or a gzip, or that uploads one. It gives the same object when no file
 * changes. A body that is too large to search gives way to its digest.
 */
export function editArchivedFiles(body: Buffer, edit: FileEdit): Buffer {
  if (!isArchive(body) && !isMultipart(body)) return body;
  try {
    return new Unpacking(edit).editFiles(body, 0);
  } catch (error) {
    if (error instanceof TooLargeToSearch) return Buffer.from(STAND_IN + sha256(body));
    throw error;
  }
}
