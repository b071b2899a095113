import { isUtf8 } from 'node:buffer';
import { readFileSync } from 'node:fs';
import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import { codeOf, messageOf, ToolreelError } from '../errors.js';
import { displayPath } from './display-path.js';

export function readBytes(file: string): Buffer {
  try {
    return readFileSync(file);
  } catch (error) {
    const cause = codeOf(error) === 'ENOENT' ? 'no such file' : `cannot be read (${messageOf(error)})`;
    throw new ToolreelError('unreadable_file', `${displayPath(file)}: ${cause}`, 'Check the path.', {
      cause: error,
    });
  }
}

/** UTF-8, or UTF-16 with a byte order mark. */
export function decodeText(bytes: Uint8Array): string {
  return legacyHookDecode(bytes, 'utf-8');
}

export function readText(file: string): string {
  const bytes = readBytes(file);
  const text = decodeText(bytes);
  const isUtf16 = bytes[0] === 0xff || bytes[0] === 0xfe;
  if (isUtf16 || isUtf8(bytes)) return text;
  const line = text.slice(0, text.indexOf('\ufffd')).split('\n').length;
  throw new ToolreelError(
    'invalid_file',
    `${displayPath(file)}:${line}: is not UTF-8 text`,
    'Save the file as UTF-8.',
  );
}
