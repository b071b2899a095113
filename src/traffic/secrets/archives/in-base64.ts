import { bodyText, bytesOfText } from '../../../base/processes/memory.js';
import { replaceEncodedRuns } from '../../calls/encoded-runs.js';

/** How a gzip and a zip start in base64. */
const OPENINGS = ['H4sI', 'UEsDB'].map((sign) => Buffer.from(sign));
/** A tar's `ustar`. No usual width of line cuts it. */
const TAR_SIGN = Buffer.from('c3Rhc');
const BEFORE_TAR_SIGN = /AA(?:\\*[rn]|\s)*B(?:\\*[rn]|\s)*1$/;
/** A letter may end an escape, such as `\n` or `%2C`. */
const BEFORE_OPENING = /(?:^|[^A-Za-z\d+/]|\\[nrt]|%\w\w|\\u\w{4})$/;
const SHORTEST_ARCHIVE = 32;
const FORM = /^[\w.%[\]-]+=\S*$/;

/** An image in base64 holds any short sign by chance, so what stands before it counts too. */
function holdsSign(bytes: Buffer, sign: Buffer, before: RegExp): boolean {
  for (let at = bytes.indexOf(sign); at !== -1; at = bytes.indexOf(sign, at + 1))
    if (before.test(bytes.toString('latin1', Math.max(0, at - 32), at))) return true;
  return false;
}

export function mayHoldEncodedArchive(bytes: Buffer): boolean {
  if (bytes.length < SHORTEST_ARCHIVE) return false;
  return (
    OPENINGS.some((sign) => holdsSign(bytes, sign, BEFORE_OPENING)) ||
    holdsSign(bytes, TAR_SIGN, BEFORE_TAR_SIGN)
  );
}

/** Edits what each stretch of base64 stands for, and writes it as it was written. The same object when nothing changes. */
export function editDecoded(bytes: Buffer, edit: (decoded: Buffer) => Buffer): Buffer {
  const text = bodyText(bytes, 'latin1');
  const edited = replaceEncodedRuns(text, FORM.test(text.slice(0, 4096)), (run) => {
    const decoded = run.bytes ?? (run.readings()[0] as Buffer);
    const changed = edit(decoded);
    return changed === decoded ? undefined : run.encode(changed);
  });
  return edited === text ? bytes : bytesOfText(edited, 'latin1');
}
