// A tar is blocks of 512 bytes: a header, then its file. A changed file gets a new size, and all else is copied.

const BLOCK = 512;
const [SIZE, CHECKSUM, TYPE, MAGIC] = [124, 148, 156, 257];
/** Other types, such as links and long names, hold no file. */
const FILE_TYPES = '0\x007';

export const isTar = (bytes: Buffer): boolean =>
  bytes[MAGIC] === 0x75 && bytes.length >= BLOCK && bytes.toString('latin1', MAGIC, MAGIC + 5) === 'ustar';

const paddingFor = (size: number): number => (BLOCK - (size % BLOCK)) % BLOCK;

function withSize(header: Buffer, size: number): Buffer {
  const sized = Buffer.from(header);
  sized.write(`${size.toString(8).padStart(11, '0')}\0`, SIZE);
  sized.fill(' ', CHECKSUM, TYPE);
  const checksum = sized.reduce((total, byte) => total + byte, 0);
  sized.write(`${checksum.toString(8).padStart(6, '0')}\0`, CHECKSUM);
  return sized;
}

/** The same object when nothing changes. `editOther` gets what is no file: a change to a name may break the archive. */
export function editTar(
  tar: Buffer,
  editFile: (file: Buffer) => Buffer,
  editOther: (bytes: Buffer) => Buffer,
): Buffer {
  const pieces: Buffer[] = [];
  let at = 0;
  while (isTar(tar.subarray(at))) {
    const header = tar.subarray(at, at + BLOCK);
    const size = Number.parseInt(header.toString('latin1', SIZE, SIZE + 12), 8);
    if (!(size >= 0)) break;
    const file = tar.subarray(at + BLOCK, at + BLOCK + size);
    const edited = (FILE_TYPES.includes(header.toString('latin1', TYPE, TYPE + 1)) ? editFile : editOther)(
      file,
    );
    const next = at + BLOCK + size + paddingFor(size);
    if (edited === file) pieces.push(editOther(header), tar.subarray(at + BLOCK, next));
    else
      pieces.push(
        editOther(withSize(header, edited.length)),
        edited,
        Buffer.alloc(paddingFor(edited.length)),
      );
    at = next;
  }
  const whole = Buffer.concat([...pieces, editOther(tar.subarray(at))]);
  return whole.equals(tar) ? tar : whole;
}
