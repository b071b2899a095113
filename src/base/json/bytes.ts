import { LARGE_BYTES, makeRoom } from '../processes/memory.js';
import { sha256 } from './hash.js';
import { parseWithKnownItems } from './known-items.js';
import { type Outline, outlineOf } from './outline.js';
import { outlinedValue } from './runs.js';
import type { Json } from './value.js';

const OUTLINES_KEPT = 4;
/** By the hash of a body. Replay, the grader and the report read the same one, and it need be checked only once. */
const outlines = new Map<string, Outline>();

/** As `parseInRuns`. */
export function parseLargeJson(bytes: Buffer): Json {
  if (bytes.length < LARGE_BYTES) return outlinedValue(bytes, outlineOf(bytes));
  const digest = sha256(bytes);
  const outline = outlines.get(digest) ?? outlineOf(bytes);
  outlines.delete(digest);
  outlines.set(digest, outline);
  for (const stale of [...outlines.keys()].slice(0, -OUTLINES_KEPT)) outlines.delete(stale);
  return outlinedValue(bytes, outline);
}

const REMEMBERED_MS = 20;
/** One step of a command reads the same body several times. */
let latest: { bytes: Buffer; value: Json; expiry: NodeJS.Timeout } | undefined;

function forgetLatest(): void {
  clearTimeout(latest?.expiry);
  latest = undefined;
}

/** Parses UTF-8. Throws SyntaxError or JsonTooDeep. */
export function parseJsonBytes(bytes: Buffer): Json {
  if (bytes.length < LARGE_BYTES) return parseWithKnownItems(bytes);
  if (latest?.bytes.equals(bytes)) {
    latest.expiry.refresh();
    return latest.value;
  }
  forgetLatest();
  makeRoom(bytes.length);
  const value = parseLargeJson(bytes);
  latest = { bytes, value, expiry: setTimeout(forgetLatest, REMEMBERED_MS).unref() };
  return value;
}
