import { isUtf8 } from 'node:buffer';
import { bodyText } from '../../base/processes/memory.js';

function utf16Order(bytes: Buffer): 'le' | 'be' | undefined {
  if (bytes.length < 4 || bytes.length % 2 === 1) return undefined;
  if (
    (bytes[0] === 0xff && bytes[1] === 0xfe) ||
    (bytes[0] !== 0 && bytes[1] === 0 && bytes[2] !== 0 && bytes[3] === 0)
  )
    return 'le';
  return bytes[0] === 0xfe && bytes[1] === 0xff ? 'be' : undefined;
}

export interface DecodedText {
  text: string;
  /** Bytes that are no text are read as `latin1`, which loses none of them. */
  encoding: 'utf8' | 'utf16le' | 'latin1';
  isBigEndian: boolean;
}

export function decodedText(bytes: Buffer): DecodedText {
  const order = utf16Order(bytes);
  const encoding = order ? 'utf16le' : isUtf8(bytes) ? 'utf8' : 'latin1';
  const isBigEndian = order === 'be';
  return {
    text: bodyText(isBigEndian ? Buffer.from(bytes).swap16() : bytes, encoding),
    encoding,
    isBigEndian,
  };
}
