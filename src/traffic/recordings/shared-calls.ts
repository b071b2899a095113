import { existsSync, readdirSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { sum } from '../../base/arithmetic.js';
import { parseJsonText } from '../../base/files/document.js';
import { readText } from '../../base/files/text.js';
import { hashJson, sha256 } from '../../base/json/hash.js';
import { isObject, type Json } from '../../base/json/value.js';
import { SIDE_FOLDER } from './body-parts.js';
import type { StoredCall } from './format.js';
import { readSideFile, type SideFiles, sideFilesOf } from './side-files.js';

/** A call that an earlier take has too, as one line. `same` is for the reader only. */
export interface CallReference {
  same: string;
  file: string;
  overlaps?: number;
}

/** A take that repeats less is easier to read, and to edit, as one whole file. */
const MIN_REPEATED_BYTES = 8192;
/** A call that two takes in a row have is in a side file from then on, so the newest few are enough to look at. */
const TAKES_COMPARED = 5;
const MAX_LABEL_LENGTH = 100;

function contentOf({ overlaps: _own, ...content }: StoredCall): string {
  return `${JSON.stringify(content, null, 2)}\n`;
}

/** The name starts with a hash that reformatting the file leaves as it is. */
function nameStart(content: unknown): string {
  return `${SIDE_FOLDER}/${hashJson(content).slice(0, 16)}-`;
}

function nameOf(text: string): string {
  return `${nameStart(JSON.parse(text))}${sha256(text).slice(0, 6)}.json`;
}

function textsInNewest(folder: string): Set<string> {
  const paths = (existsSync(folder) ? readdirSync(folder) : []).flatMap((name) =>
    name.endsWith('.json') ? join(folder, name) : [],
  );
  const times = new Map(paths.map((path) => [path, statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0]));
  const newest = paths.sort((a, b) => Number(times.get(b)) - Number(times.get(a))).slice(0, TAKES_COMPARED);
  return new Set(
    newest.flatMap((path) => {
      try {
        return JSON.parse(readText(path)).calls.map(contentOf);
      } catch {
        // A damaged take must not cost this one.
        return [];
      }
    }),
  );
}

/**
 * The calls for the take at `path`, with a reference for each that other takes have, which is added to `files`.
 * A take that is written again gains no references, so that its diff shows only what changed.
 */
export function withSharedCalls(
  path: string,
  calls: readonly StoredCall[],
  files: SideFiles,
): readonly (StoredCall | CallReference)[] {
  const own = existsSync(path) ? new Set(sideFilesOf(path)) : undefined;
  const earlier = own ?? textsInNewest(dirname(path));
  if (earlier.size === 0) return calls;
  const repeats = calls.map((call) => {
    if ([call.request, call.response].some((body) => body?.change || body?.parts)) return undefined;
    const text = contentOf(call);
    const file = nameOf(text);
    const isRepeat = own
      ? own.has(file)
      : earlier.has(text) || existsSync(join(dirname(dirname(path)), file));
    return isRepeat ? { text, file } : undefined;
  });
  if (!own && sum(repeats.map((repeat) => repeat?.text.length ?? 0)) < MIN_REPEATED_BYTES) return calls;
  return calls.map((call, position) => {
    const repeat = repeats[position];
    if (!repeat) return call;
    files.set(repeat.file, Buffer.from(repeat.text));
    const { method, url } = call.request;
    const label = call.tool?.startsWith(`${method} `) === false ? `${call.tool} ${url}` : `${method} ${url}`;
    return { same: label.slice(0, MAX_LABEL_LENGTH), file: repeat.file, overlaps: call.overlaps };
  });
}

function referredCall(user: string, call: Json): Json {
  if (!isObject(call) || typeof call.file !== 'string') return call;
  const { same: _label, file, ...own } = call;
  const content = readSideFile(user, file, (path) => {
    const stored = parseJsonText(path, readText(path), JSON.parse);
    return isObject(stored) && file.startsWith(nameStart(stored)) ? stored : undefined;
  });
  return { ...content, ...own };
}

/** What the file `user` holds, with each reference as its call. It runs before the schema. */
export function withReferredCalls(user: string, stored: Json): Json {
  if (!isObject(stored) || !Array.isArray(stored.calls)) return stored;
  return { ...stored, calls: stored.calls.map((call) => referredCall(user, call)) };
}
