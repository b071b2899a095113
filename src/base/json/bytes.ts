import { LARGE_BYTES, makeRoom } from '../processes/memory.js';
import { parseWithKnownItems } from './known-items.js';
import { parseInRuns } from './runs.js';
import type { Json } from './value.js';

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
  const value = parseInRuns(bytes);
  latest = { bytes, value, expiry: setTimeout(forgetLatest, REMEMBERED_MS).unref() };
  return value;
}
