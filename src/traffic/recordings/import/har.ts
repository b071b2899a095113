import { existsSync, realpathSync } from 'node:fs';
import { resolve, sep } from 'node:path';
import { readBytes } from '../../../base/files/text.js';
import { objectAt, objectsAt, textAt } from '../../../base/json/paths.js';
import { asText, type Json, type JsonObject, tryParseJson, valueAt } from '../../../base/json/value.js';
import { FORM_TYPE } from '../../calls/body.js';
import { carriesBody, type Header, headerValue, mediaTypeOf, withoutHeaders } from '../../calls/wire.js';
import {
  type Entry,
  type EntryRequest,
  type EntryResponse,
  formText,
  type ImportedMessage,
  methodOf,
  readEntry,
  statusOf,
  Unusable,
  urlOf,
  wireHeaders,
} from './entry.js';

/** Chrome's names for failures that come before a request is sent. */
const NEVER_SENT = /BLOCKED_BY_CLIENT|NAME_NOT_RESOLVED|CONNECTION_REFUSED|UNREACHABLE|DISCONNECTED|CERT_/;
/** Times are rounded, so a shorter overlap may be none. */
const CLOCK_ERROR_MS = 1;

function pairsOf(list: JsonObject[]): Header[] {
  return list.map(({ name, value }) => [asText(name ?? ''), asText(value ?? '')]);
}

/** The headers, with the body's type added where only the content names it. */
function headersOf(message: Json | undefined, content: Json | undefined): Header[] {
  const headers = pairsOf(objectsAt(message, 'headers'));
  const type = textAt(content, 'mimeType');
  if (type?.includes('/') && !headerValue(headers, 'content-type')) headers.push(['content-type', type]);
  return wireHeaders(headers);
}

/** Polly.js writes a compressed body as a JSON array of hex or base64 chunks. */
function pollyChunks(text: string, encoding: 'hex' | 'base64'): Buffer | undefined {
  const chunks = text.startsWith('["') ? tryParseJson(text) : undefined;
  if (!Array.isArray(chunks)) return undefined;
  return Buffer.concat(chunks.map((chunk) => Buffer.from(String(chunk), encoding)));
}

/** Playwright keeps bodies in files beside the HAR. A HAR must not bring any other file into a recording. */
function attachedBody(folder: string, name: string): Buffer {
  const path = resolve(folder, name);
  if (!existsSync(path)) throw new Unusable(`its body is in the file "${name}", which is not beside the HAR`);
  if (!realpathSync(path).startsWith(realpathSync(folder) + sep))
    throw new Unusable(`its body is in the file "${name}", which is outside the HAR's folder`);
  return readBytes(path);
}

function messageOf(headers: Header[], content: Json | undefined, folder: string): ImportedMessage {
  const attached = textAt(content, '_file');
  if (attached) return { headers, body: attachedBody(folder, attached) };
  const text = textAt(content, 'text') ?? '';
  const isBase64 = (textAt(content, 'encoding') ?? textAt(content, '_encoding')) === 'base64';
  if (isBase64 || valueAt(content, '_isBinary') === true) {
    const encoding = isBase64 ? 'base64' : 'hex';
    const chunks = pollyChunks(text, encoding);
    if (!chunks && /[^\w\s+/=-]/.test(text)) throw new Unusable(`its body is marked ${encoding}, but is not`);
    return { headers, body: chunks ?? Buffer.from(text, encoding) };
  }
  if (text.startsWith('["1f8b') && headerValue(headers, 'content-encoding')) {
    return { headers, body: pollyChunks(text, 'hex') ?? Buffer.from(text) };
  }
  const body = Buffer.from(text);
  const type = headerValue(headers, 'content-type') ?? '';
  const otherCharset = /charset=(?!"?utf-?8)[^;]+/i;
  if (body.length === text.length || !otherCharset.test(type)) return { headers, body };
  // A HAR holds text as Unicode, whatever it was on the wire.
  const relabelled = type.replace(otherCharset, 'charset=utf-8');
  return {
    headers: [...withoutHeaders(headers, new Set(['content-type'])), ['content-type', relabelled]],
    body,
  };
}

function requestOf(request: Json | undefined, folder: string): EntryRequest {
  const line = { method: methodOf(valueAt(request, 'method')), url: urlOf(valueAt(request, 'url')) };
  line.url.search ||= formText(pairsOf(objectsAt(request, 'queryString')));
  const posted = valueAt(request, 'postData');
  const { headers, body } = messageOf(headersOf(request, posted), posted, folder);
  if (body.length > 0) return { ...line, headers, body };
  const fields = pairsOf(objectsAt(posted, 'params'));
  if (fields.length > 0 && mediaTypeOf(headers) === FORM_TYPE) {
    return { ...line, headers, body: Buffer.from(formText(fields)) };
  }
  const wasSent = fields.length > 0 || Number(valueAt(request, 'bodySize')) > 0;
  return { ...line, headers, body, bodyLost: wasSent };
}

function responseOf(response: Json | undefined, method: string, folder: string): EntryResponse {
  const status = statusOf(valueAt(response, 'status'));
  const content = valueAt(response, 'content');
  // Beside a 304 a browser saves the body from its cache.
  if (!carriesBody(method, status)) return { status, ...messageOf(headersOf(response, null), null, folder) };
  const message = messageOf(headersOf(response, content), content, folder);
  const size = Math.max(
    Number(valueAt(content, 'size')) || 0,
    Number(valueAt(response, 'bodySize')) || 0,
    Number(headerValue(message.headers, 'content-length')) || 0,
  );
  const isRedirect = status >= 300 && status < 400;
  const isLost = message.body.length === 0 && valueAt(content, 'size') !== 0 && size > 0;
  if (isLost && !isRedirect) throw new Unusable('the body of its answer was not saved');
  return { status, ...message, unfinished: valueAt(response, '_unfinished') === true || undefined };
}

function entryOf(item: Json, index: number, folder: string): Entry {
  const { request, response, startedDateTime, time, _overlaps } = objectAt(item);
  const entry = readEntry(
    `entry ${index + 1}`,
    () => requestOf(request, folder),
    ({ method }) => responseOf(response, method, folder),
  );
  const wasRefused = /^4\d\d$/.test(String(valueAt(response, 'status')));
  if (wasRefused || NEVER_SENT.test(textAt(response, '_error') ?? '')) entry.inDoubt = false;
  if (Number.isSafeInteger(_overlaps)) entry.overlaps = Math.max(Number(_overlaps), 0);
  const startedAt = Date.parse(String(startedDateTime));
  return Number.isNaN(startedAt)
    ? entry
    : { ...entry, startedAt, durationMs: Math.max(Number(time) || 0, 0) };
}

function inOrderOfStart(entries: Entry[]): Entry[] {
  if (entries.some(({ startedAt }) => startedAt === undefined)) return entries;
  const sorted = entries.toSorted((a, b) => Number(a.startedAt) - Number(b.startedAt));
  const starts = sorted.map(({ startedAt }) => Number(startedAt));
  // One time on every entry was never read off a clock.
  if (starts[0] === starts.at(-1)) return sorted;
  return sorted.map((entry, index) => {
    const end = Number(entry.startedAt) + Number(entry.durationMs) - CLOCK_ERROR_MS;
    let last = index;
    while ((starts[last + 1] ?? end) < end) last++;
    return { overlaps: last - index, ...entry };
  });
}

/** A HAR is one take, unless Toolreel exported it: then each entry names its take. */
export function harTakes(items: Json[], folder: string): Entry[][] {
  const takes = new Map<string | undefined, Entry[]>();
  for (const [index, item] of items.entries()) {
    const take = takes.get(textAt(item, '_take')) ?? [];
    take.push(entryOf(item, index, folder));
    takes.set(textAt(item, '_take'), take);
  }
  return [...takes.values()].map(inOrderOfStart);
}
