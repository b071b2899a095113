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
/** Places in a gzip's header, and what may stand there. */
const [GZIP_FLAGS, GZIP_SYSTEM, GZIP_NAME] = [3, 9, 10];
const [HAS_NAME, ANY_SYSTEM] = [8, 255];

type FileEdit = (file: Buffer) => Buffer;

class TooLargeToSearch extends Error {}

export const isGzip = (bytes: Buffer): boolean => bytes[0] === 0x1f && bytes[1] === 0x8b && bytes[2] === 8;
export const isArchive = (bytes: Buffer): boolean => isGzip(bytes) || isZip(bytes) || isTar(bytes);
const isMultipart = (bytes: Buffer): boolean => bytes[0] === 0x2d && bytes[1] === 0x2d;

/** Whether these bytes stand for an archive that was too large to search. */
export const isArchiveStandIn = (bytes: Buffer): boolean =>
  bytes.toString('latin1', 0, STAND_IN.length) === STAND_IN;

/** Not compressed, since that gives other bytes on other machines, and hides a placeholder from the live source. */
function plainGzip(content: Buffer): Buffer {
  return gzipSync(content, { level: 0 }).fill(ANY_SYSTEM, GZIP_SYSTEM, GZIP_SYSTEM + 1);
}

/** The archives among a form's parts are set aside while the rest is edited as one text, which would break them. */
function editForm(form: Buffer, editArchive: FileEdit, editRest: FileEdit): Buffer {
  const delimiter = /^--[ -~]{1,70}(?=\r\n)/.exec(form.toString('latin1', 0, 80))?.[0];
  const pieces: Buffer[] = [];
  const archives: { mark: Buffer; edited: Buffer }[] = [];
  let copied = 0;
  for (let at = 0; delimiter; ) {
    const start = form.indexOf('\r\n\r\n', at) + 4;
    at = start < 4 ? -1 : form.indexOf(`\r\n${delimiter}`, start);
    if (at === -1) break;
    if (!isArchive(form.subarray(start, at))) continue;
    const mark = Buffer.from(`(archive ${archives.length} of this form)`);
    archives.push({ mark, edited: editArchive(form.subarray(start, at)) });
    pieces.push(form.subarray(copied, start), mark);
    copied = at;
  }
  if (archives.length === 0) return editRest(form);
  let rest = editRest(Buffer.concat([...pieces, form.subarray(copied)]));
  const joined: Buffer[] = [];
  for (const { mark, edited } of archives) {
    const at = rest.indexOf(mark);
    if (at === -1) continue;
    joined.push(rest.subarray(0, at), edited);
    rest = rest.subarray(at + mark.length);
  }
  const whole = Buffer.concat([...joined, rest]);
  return whole.equals(form) ? form : whole;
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

  private editGzip(gzip: Buffer, editFile: FileEdit): Buffer | undefined {
    const content = this.inflated(gzip, gunzipSync);
    if (!content) return undefined;
    const hasName = ((gzip[GZIP_FLAGS] ?? 0) & HAS_NAME) !== 0;
    const name = gzip.subarray(GZIP_NAME, hasName ? gzip.indexOf(0, GZIP_NAME) : 0);
    const edited = editFile(content);
    return edited === content && this.edit(name) === name ? gzip : plainGzip(edited);
  }

  /** `editPlain` gets what is no archive, or one that cannot be opened. */
  editFiles(bytes: Buffer, depth: number, editPlain = this.edit): Buffer {
    if (depth > MAX_DEPTH) throw new TooLargeToSearch();
    const editFile: FileEdit = (file) => this.editFiles(file, depth + 1);
    if (isMultipart(bytes)) return editForm(bytes, editFile, editPlain);
    if (isTar(bytes)) return editTar(bytes, editFile, this.edit);
    const inflate = (data: Buffer): Buffer | undefined => this.inflated(data, inflateRawSync);
    if (isZip(bytes)) return editZip(bytes, inflate, editFile, this.edit) ?? editPlain(bytes);
    return (isGzip(bytes) ? this.editGzip(bytes, editFile) : undefined) ?? editPlain(bytes);
  }
}

/**
 * Edits a body, or each file in it where it is a zip, a tar or a gzip, or uploads one. `editPlain` is for the body itself.
 * It gives the same object when nothing changes. A body that is too large to search gives way to its digest.
 */
export function editThroughArchives(body: Buffer, edit: FileEdit, editPlain = edit): Buffer {
  if (!isArchive(body) && !isMultipart(body)) return editPlain(body);
  try {
    return new Unpacking(edit).editFiles(body, 0, editPlain);
  } catch (error) {
    if (error instanceof TooLargeToSearch) return Buffer.from(STAND_IN + sha256(body));
    throw error;
  }
}
