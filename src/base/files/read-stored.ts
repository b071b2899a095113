import type { StoredFormat } from './stored-format.js';
import { parseStored } from './stored-format.js';
import { readText } from './text.js';

export function readStoredFile<T>(file: string, format: StoredFormat<T>): T {
  return parseStored(file, readText(file), format);
}
