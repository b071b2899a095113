import { constants } from 'node:buffer';
import { existsSync, statSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import { writeAtomically } from '../../base/files/atomic.js';
import { parseJsonText } from '../../base/files/document.js';
import { openStored, type StoredFormat } from '../../base/files/stored-format.js';
import { readBytes, readText } from '../../base/files/text.js';
import { parseInRuns } from '../../base/json/runs.js';
import type { Json } from '../../base/json/value.js';
import { entryOf } from '../../base/map-entry.js';
import type { StoredCall } from './format.js';
import { withReferredCalls } from './shared-calls.js';
import { withWholeTurns } from './shared-turns.js';
import { withBodiesLinked } from './side-bodies.js';
import { type SideFiles, writeSideFiles } from './side-files.js';

function storedIn(path: string): Json {
  const fitsInText = (statSync(path, { throwIfNoEntry: false })?.size ?? 0) <= constants.MAX_STRING_LENGTH;
  // A body is stored as JSON only if JSON.parse keeps it whole, so the plain parser is exact here.
  if (fitsInText) return parseJsonText(path, readText(path), JSON.parse);
  const bytes = readBytes(path);
  return parseJsonText(path, '', () => parseInRuns(bytes.subarray(bytes.indexOf('{'))));
}

/** Compiled, a schema checks a call several times as fast. */
const compiledSchemas = new Map<z.ZodType, z.ZodType>();

/** A take, or a file of `explore`, with every call whole. Nothing past this sees a change or opens a side file. */
export function readCallsFile<T extends { calls: StoredCall[] }>(path: string, format: StoredFormat<T>): T {
  const schema = entryOf(compiledSchemas, format.schema, () => z.compile(format.schema)) as z.ZodType<T>;
  const file = openStored(path, withReferredCalls(path, storedIn(path)), { ...format, schema });
  return { ...file, calls: withWholeTurns(path, file.calls).map((call) => withBodiesLinked(path, call)) };
}

export function writeCallsFile(dir: string, path: string, text: Iterable<string>, files: SideFiles): void {
  writeSideFiles(dir, files);
  writeAtomically(path, text, { flush: true });
  // Until now no file named them, so another process may have removed them as unused.
  writeSideFiles(dir, new Map([...files].filter(([name]) => !existsSync(join(dir, name)))));
}
