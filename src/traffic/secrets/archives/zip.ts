import { crc32 } from 'node:zlib';

/*
 * A zip is its files, then a directory of them, then an end record. Libraries that write one start afresh, and lose
 * modes, links and order. Here a changed file is stored uncompressed, and all else is copied (APPNOTE 4.3).
 */

const END = Buffer.from('PK\x05\x06');
const DIRECTORY_ENTRY = 0x02014b50;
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

/** Throws a RangeError where an offset leads outside, as those of ZIP64 do. */
function filesIn(zip: Buffer, end: number): ZipFile[] {
  const files: ZipFile[] = [];
  let size = 0;
  for (let at = zip.readUInt32LE(end + 16); zip.readUInt32LE(at) === DIRECTORY_ENTRY; ) {
    const next = at + 46 + zip.readUInt16LE(at + 28) + zip.readUInt16LE(at + 30) + zip.readUInt16LE(at + 32);
    const start = zip.readUInt32LE(at + 42);
    const dataStart = start + 30 + zip.readUInt16LE(start + 26) + zip.readUInt16LE(start + 28);
    const dataEnd = dataStart + zip.readUInt32LE(at + 20);
    size += dataEnd - start;
    if (dataEnd > end || size > end) throw new RangeError('the files of the zip overlap');
    files.push({
      entry: zip.subarray(at, next),
      header: zip.subarray(start, dataStart),
      data: zip.subarray(dataStart, dataEnd),
    });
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
