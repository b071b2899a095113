import { isUtf8 } from 'node:buffer';
import { getMultipartBoundary, parseMultipart } from '@remix-run/multipart-parser';
import { parseJsonBytes } from '../../base/json/bytes.js';
import { sha256 } from '../../base/json/hash.js';
import { isLargeJson, lazyPartsOf } from '../../base/json/large.js';
import { isObject, type Json, type JsonObject, JsonTooDeep } from '../../base/json/value.js';
import { bodyText } from '../../base/processes/memory.js';
import { unchunked } from './conventions/aws-chunks.js';
import { kubernetesObjectIn } from './conventions/kubernetes.js';
import { addField, parsePairs } from './pairs.js';
import { type Header, headerValue, mediaTypeOf } from './wire.js';

/** A request body as a value. In `form` every value is text, whatever its declared type. */
export interface ParsedBody {
  format: 'none' | 'json' | 'form' | 'text' | 'bytes';
  value: Json;
}

export const FORM_TYPE = 'application/x-www-form-urlencoded';
const NO_BODY: ParsedBody = { format: 'none', value: null };
const LONG_BODY_BYTES = 2 ** 16;
/** The names of many small values would take as much room as they do. */
const MOST_LARGE_ARGS = 1000;
const UNLIMITED = Number.POSITIVE_INFINITY;

/** `curl -d` and urllib label JSON as a form, and `fetch` labels it as text. */
export function looksLikeJson(text: string): boolean {
  return /^\s*[{[]/.test(text);
}

/** Undefined for a body that is not JSON, or does not claim to be. Throws JsonTooDeep. */
function jsonIn(bytes: Buffer, mediaType: string): Json | undefined {
  const content = bytes[0] === 0xef && bytes[1] === 0xbb && bytes[2] === 0xbf ? bytes.subarray(3) : bytes;
  if (!mediaType.includes('json')) {
    const start = content.findIndex((byte) => byte > 0x20);
    if (!looksLikeJson(content.toString('latin1', start, start + 1))) return undefined;
  }
  try {
    return parseJsonBytes(content);
  } catch (error) {
    if (error instanceof JsonTooDeep) throw error;
    return undefined;
  }
}

function fingerprint(bytes: Uint8Array): JsonObject {
  return { bytes: bytes.length, sha256: sha256(bytes) };
}

function parseParts(bytes: Buffer, headers: readonly Header[]): JsonObject | undefined {
  const boundary = getMultipartBoundary(headerValue(headers, 'content-type') ?? '');
  if (!boundary) return undefined;
  const fields: JsonObject = {};
  try {
    for (const part of parseMultipart(bytes, { boundary, maxFileSize: UNLIMITED, maxTotalSize: UNLIMITED })) {
      const { filename = null, mediaType = null, bytes: content } = part;
      const value =
        filename === null && isUtf8(content)
          ? part.text
          : { filename, type: mediaType, ...fingerprint(content) };
      addField(fields, part.name ?? part.headers['content-id'] ?? '', value);
    }
    return fields;
  } catch {
    return undefined;
  }
}

/** Throws JsonTooDeep. A body that is not what its type says is compared as text or bytes. */
export function parseRequestBody(sent: Buffer, headers: readonly Header[]): ParsedBody {
  const bytes = sent.length > 0 ? (unchunked(sent, headers) ?? sent) : sent;
  if (bytes.length === 0) return NO_BODY;
  const type = mediaTypeOf(headers);
  const parts = type.startsWith('multipart/') ? parseParts(bytes, headers) : undefined;
  if (parts) return { format: 'form', value: parts };
  const object = kubernetesObjectIn(bytes);
  if (object) return { format: 'json', value: object };
  if (!isUtf8(bytes)) return { format: 'bytes', value: fingerprint(bytes) };
  const json = jsonIn(bytes, type);
  if (json !== undefined) return { format: 'json', value: json };
  const text = bodyText(bytes);
  const isForm = type === FORM_TYPE && !text.startsWith('<') && !looksLikeJson(text);
  return isForm ? { format: 'form', value: parsePairs(text) } : { format: 'text', value: text };
}

/** The args that a body gives. One that has no fields is the arg `body`. */
export function bodyFields({ format, value }: ParsedBody): JsonObject {
  if (format === 'none') return {};
  return isObject(value) && format !== 'bytes' ? value : { body: value };
}

/** The names of the args that are just as a long body has them, and may be large. Undefined when there are none. */
export function largeArgsIn(body: ParsedBody, bodyLength: number, args: JsonObject): string[] | undefined {
  if (args === body.value || bodyLength <= LONG_BODY_BYTES || lazyPartsOf(args)) return undefined;
  const fields = bodyFields(body);
  const mayBeLarge = (value: Json | undefined): boolean =>
    isLargeJson(value) || (body.format === 'json' && (Array.isArray(value) || isObject(value)));
  const names = Object.keys(args).filter((name) => mayBeLarge(args[name]) && args[name] === fields[name]);
  return names.length > 0 && names.length <= MOST_LARGE_ARGS ? names : undefined;
}

/** A body as people and graders read it: parsed when it is JSON, else text, else `{ base64 }`. */
export function bodyValue(bytes: Buffer, headers: readonly Header[]): Json {
  if (bytes.length === 0) return null;
  const object = kubernetesObjectIn(bytes);
  if (object) return object;
  if (!isUtf8(bytes)) return { base64: bodyText(bytes, 'base64') };
  try {
    const json = jsonIn(bytes, mediaTypeOf(headers));
    if (json !== undefined) return json;
  } catch {
    // JSON that is too deep is shown as text.
  }
  return bodyText(bytes);
}
