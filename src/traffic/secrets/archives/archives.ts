import { gunzipSync, gzipSync, inflateRawSync } from 'node:zlib';
import { sha256 } from '../../../base/json/hash.js';
import { base64Cores, PLACEHOLDER_PREFIX } from '../placeholder.js';
import { editDecoded, mayHoldEncodedArchive } from './in-base64.js';
import { Inflater, UnkeepableArchive } from './inflater.js';
import { editTar, isTar } from './tar.js';
import { editZip, isZip } from './zip.js';

/** A tar.gz in a zip in a form is four deep. */
const MAX_DEPTH = 8;
const STAND_IN = `${PLACEHOLDER_PREFIX}archive-`;
const STAND_IN_BASE64 = base64Cores(STAND_IN, 'base64')[0] as string;
/** Places in a gzip's header, and what may stand there. */
const [GZIP_FLAGS, GZIP_SYSTEM, GZIP_NAME] = [3, 9, 10];
const [HAS_NAME, ANY_SYSTEM] = [8, 255];

type FileEdit = (file: Buffer) => Buffer;

export const isGzip = (bytes: Buffer): boolean => bytes[0] === 0x1f && bytes[1] === 0x8b && bytes[2] === 8;
export const isArchive = (bytes: Buffer): boolean => isGzip(bytes) || isZip(bytes) || isTar(bytes);
const isMultipart = (bytes: Buffer): boolean => bytes[0] === 0x2d && bytes[1] === 0x2d;

/** Whether these bytes stand for an archive that could not be kept, or hold such a stand-in in base64. */
export const isArchiveStandIn = (bytes: Buffer): boolean =>
  bytes.toString('latin1', 0, STAND_IN.length) === STAND_IN || bytes.includes(STAND_IN_BASE64);

/** An archive that cannot be searched or written again gives way to its digest. */
function editOrStandIn(archive: Buffer, edit: FileEdit): Buffer {
  try {
    return edit(archive);
  } catch (error) {
    if (error instanceof UnkeepableArchive) return Buffer.from(STAND_IN + sha256(archive));
    throw error;
  }
}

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

/** Edits a text, and the archives that it holds in base64. */
function editWithEncoded(text: Buffer, editArchive: FileEdit, editRest: FileEdit): Buffer {
  if (!mayHoldEncodedArchive(text)) return editRest(text);
  const editIfArchive: FileEdit = (decoded) => (isArchive(decoded) ? editArchive(decoded) : decoded);
  const first = editDecoded(text, editIfArchive);
  if (editRest(first) === first) return first;
  // A secret that has just been learned may have a copy in an archive, which an edit of the text would break.
  return editRest(editDecoded(first, editIfArchive));
}

/** One walk through the archives of a body. */
class Unpacking {
  private readonly inflater = new Inflater();

  constructor(private readonly edit: FileEdit) {}

  private editGzip(gzip: Buffer, editFile: FileEdit): Buffer | undefined {
    const content = this.inflater.inflated(gzip, gunzipSync);
    if (!content) return undefined;
    const hasName = ((gzip[GZIP_FLAGS] ?? 0) & HAS_NAME) !== 0;
    const name = gzip.subarray(GZIP_NAME, hasName ? gzip.indexOf(0, GZIP_NAME) : 0);
    const edited = editFile(content);
    return edited === content && this.edit(name) === name ? gzip : plainGzip(edited);
  }

  /** A zip that is cut short has no directory. Its files can be read, but it cannot be written again. */
  private refuseIfChanged(zip: Buffer, editFile: FileEdit): void {
    for (const file of this.inflater.contentsOf(zip))
      if (editFile(file) !== file) throw new UnkeepableArchive();
  }

  /** `editPlain` gets what is no archive, or one that cannot be opened. */
  editFiles(bytes: Buffer, depth: number, editPlain = this.edit): Buffer {
    if (depth > MAX_DEPTH) throw new UnkeepableArchive();
    const editFile: FileEdit = (file) => this.editFiles(file, depth + 1);
    // The body's own text stays whole, as it may be a row of the journal.
    const editEncoded: FileEdit = depth === 0 ? (archive) => editOrStandIn(archive, editFile) : editFile;
    const editText: FileEdit = (text) => editWithEncoded(text, editEncoded, editPlain);
    if (isMultipart(bytes)) return editForm(bytes, editFile, editText);
    if (isTar(bytes)) return editTar(bytes, editFile, this.edit);
    if (isGzip(bytes)) return this.editGzip(bytes, editFile) ?? editPlain(bytes);
    if (!isZip(bytes)) return editText(bytes);
    const edited = editZip(
      bytes,
      (data) => this.inflater.inflated(data, inflateRawSync),
      editFile,
      this.edit,
    );
    if (!edited) this.refuseIfChanged(bytes, editFile);
    return edited ?? editPlain(bytes);
  }
}

/**
 * Edits a body, or each file in it where it is a zip, a tar or a gzip, or holds one in a form or in base64.
 * `editPlain` is for the body itself. It gives the same object when nothing changes.
 */
export function editThroughArchives(body: Buffer, edit: FileEdit, editPlain = edit): Buffer {
  if (!isArchive(body) && !isMultipart(body) && !mayHoldEncodedArchive(body)) return editPlain(body);
  return editOrStandIn(body, () => new Unpacking(edit).editFiles(body, 0, editPlain));
}
