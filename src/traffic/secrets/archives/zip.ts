import { crc32 } from 'node:zlib';
import { UnkeepableArchive } from './inflater.js';

/*
 * A zip is its files, then a directory of them, then an end record. Libraries that write one start afresh, and lose
 * modes, links and order. Here a changed file is stored uncompressed, and all else is copied (APPNOTE 4.3).
 */

const END = Buffer.from('PK\x05\x06');
const DIRECTORY_ENTRY = 0x02014b50;
const [ZIP64_LOCATOR, LOCATOR_BYTES, ZIP64_FIELD, IS_IN_ZIP64] = [0x07064b50, 20, 1, 0xffffffff];
/** An ordinary end record counts no more. */
const MAX_FILES = 0xffff;
const [STORED, DEFLATED] = [0, 8];
const [IS_ENCRYPTED, HAS_SIZES_AFTER] = [1, 8];
/** A local header and a directory entry have the same fields, from these places on: flags, method, time, CRC and sizes. */
const [IN_HEADER, IN_ENTRY] = [6, 8];

export const isZip = (bytes: Buffer): boolean =>
  bytes[0] === 0x50 && bytes.toString('latin1', 0, 4) === 'PK\x03\x04';

interface ZipFile {
  entry: Buffer;
  header: Buffer;
  data: Buffer;
}

/** Where the directory starts. ZIP64 says so in a record of its own, which a locator before the end record points to. */
function directoryStart(zip: Buffer, end: number): number {
  const locator = end - LOCATOR_BYTES;
  if (locator < 0 || zip.readUInt32LE(locator) !== ZIP64_LOCATOR) return zip.readUInt32LE(end + 16);
  return Number(zip.readBigUInt64LE(Number(zip.readBigUInt64LE(locator + 8)) + 48));
}

/** A header or an entry without its ZIP64 field, and what that held. Its name starts at `name`, with two lengths at `lengths`. */
function splitZip64(record: Buffer, lengths: number, name: number): [Buffer, Buffer] {
  const start = name + record.readUInt16LE(lengths);
  const size = record.readUInt16LE(lengths + 2);
  for (let at = start, next = 0; at + 4 <= start + size; at = next) {
    next = at + 4 + record.readUInt16LE(at + 2);
    if (record.readUInt16LE(at) !== ZIP64_FIELD) continue;
    const rest = Buffer.concat([record.subarray(0, at), record.subarray(next)]);
    rest.writeUInt16LE(size - (next - at), lengths + 2);
    return [rest, record.subarray(at + 4, next)];
  }
  return [record, record.subarray(0, 0)];
}

/** No body comes near 4 GiB, so the two sizes and the offset of ZIP64 fit in their ordinary places. */
function ordinaryEntry(written: Buffer): Buffer {
  const [entry, wide] = splitZip64(written, 28, 46);
  const moved = [24, 20, 42].filter((place) => entry.readUInt32LE(place) === IS_IN_ZIP64);
  for (const [at, place] of moved.entries()) entry.writeUInt32LE(Number(wide.readBigUInt64LE(8 * at)), place);
  return entry;
}

/** Throws a RangeError where an offset leads outside. */
function filesIn(zip: Buffer, end: number): ZipFile[] {
  const files: ZipFile[] = [];
  let size = 0;
  for (let at = directoryStart(zip, end); zip.readUInt32LE(at) === DIRECTORY_ENTRY; ) {
    const next = at + 46 + zip.readUInt16LE(at + 28) + zip.readUInt16LE(at + 30) + zip.readUInt16LE(at + 32);
    const entry = ordinaryEntry(zip.subarray(at, next));
    const start = entry.readUInt32LE(42);
    const dataStart = start + 30 + zip.readUInt16LE(start + 26) + zip.readUInt16LE(start + 28);
    const dataEnd = dataStart + entry.readUInt32LE(20);
    size += dataEnd - start;
    if (dataEnd > end || size > end) throw new RangeError('the files of the zip overlap');
    const [header] = splitZip64(zip.subarray(start, dataStart), 26, 30);
    files.push({ entry, header, data: zip.subarray(dataStart, dataEnd) });
    at = next;
  }
  return files;
}

function asStored({ entry, header }: ZipFile, data: Buffer): ZipFile {
  const stored = Buffer.from(entry);
  stored.writeUInt16LE(STORED, IN_ENTRY + 2);
  stored.writeUInt32LE(crc32(data), IN_ENTRY + 8);
  for (const place of [12, 16]) stored.writeUInt32LE(data.length, IN_ENTRY + place);
  return { entry: stored, header, data };
}

function zipOf(files: readonly ZipFile[], endRecord: Buffer): Buffer {
  const [pieces, entries]: [Buffer[], Buffer[]] = [[], []];
  if (files.length > MAX_FILES) throw new UnkeepableArchive();
  let offset = 0;
  for (const file of files) {
    const [entry, header] = [Buffer.from(file.entry), Buffer.from(file.header)];
    entry.writeUInt16LE(entry.readUInt16LE(IN_ENTRY) & ~HAS_SIZES_AFTER, IN_ENTRY);
    entry.writeUInt32LE(offset, 42);
    entry.copy(header, IN_HEADER, IN_ENTRY, IN_ENTRY + 20);
    pieces.push(header, file.data);
    entries.push(entry);
    offset += header.length + file.data.length;
  }
  const [directory, end] = [Buffer.concat(entries), Buffer.from(endRecord)];
  end.fill(0, 4, 8);
  for (const place of [8, 10]) end.writeUInt16LE(files.length, place);
  end.writeUInt32LE(directory.length, 12);
  end.writeUInt32LE(offset, 16);
  return Buffer.concat([...pieces, directory, end]);
}

/**
 * The same object when nothing changes, and undefined for a zip that cannot be opened. `inflate` gives undefined for data
 * that it cannot read. `editOther` gets the names and comments: a change to those breaks the archive.
 */
export function editZip(
  zip: Buffer,
  inflate: (data: Buffer) => Buffer | undefined,
  editFile: (file: Buffer) => Buffer,
  editOther: (bytes: Buffer) => Buffer,
): Buffer | undefined {
  const end = zip.lastIndexOf(END);
  let files: ZipFile[];
  try {
    files = end === -1 ? [] : filesIn(zip, end);
  } catch {
    return undefined;
  }
  if (files.length === 0) return undefined;
  const withContentEdited = (file: ZipFile): ZipFile => {
    if (file.entry.readUInt16LE(IN_ENTRY) & IS_ENCRYPTED) return file;
    const method = file.entry.readUInt16LE(IN_ENTRY + 2);
    const content = method === DEFLATED ? inflate(file.data) : method === STORED ? file.data : undefined;
    const changed = content && editFile(content);
    return changed && changed !== content ? asStored(file, changed) : file;
  };
  const edited = files.map(withContentEdited).map((file) => {
    const entry = editOther(file.entry);
    return entry === file.entry ? file : { ...file, entry, header: editOther(file.header) };
  });
  const endRecord = zip.subarray(end);
  const editedEnd = editOther(endRecord);
  return editedEnd === endRecord && edited.every((file, at) => file === files[at])
    ? zip
    : zipOf(edited, editedEnd);
}
