import { isUtf8 } from 'node:buffer';
import { getMultipartBoundary } from '@remix-run/multipart-parser';
import { readBytes } from '../../base/files/text.js';
import { sha256 } from '../../base/json/hash.js';
import { headerValue } from '../calls/wire.js';
import type { StoredCall, StoredHeaders } from './format.js';
import { readSideFile, SIDE_FOLDER, type SideFiles } from './side-files.js';
import { bodyBytes, type StoredBody, storeBody, withStoredBody } from './stored-body.js';
import { headerList } from './stored-call.js';

const MAX_INLINE_BINARY_BYTES = 4096;
const MAX_INLINE_TEXT_BYTES = 2 ** 20;

type Message = StoredBody & { headers?: StoredHeaders };

function nameOf(bytes: Buffer): string {
  return `${SIDE_FOLDER}/${sha256(bytes).slice(0, 32)}.body`;
}

/** A form's boundary is new each time, so its files are stored apart from what surrounds them. */
function cutAroundFiles(bytes: Buffer, { headers }: Message): Buffer[] {
  const boundary = getMultipartBoundary(headerValue(headerList(headers), 'content-type') ?? '');
  if (!boundary) return [bytes];
  const cuts = [0];
  for (let end = 0; ; ) {
    const gap = bytes.indexOf('\r\n\r\n', end);
    end = gap === -1 ? -1 : bytes.indexOf(`\r\n--${boundary}`, gap + 4);
    if (end === -1) return cuts.map((start, at) => bytes.subarray(start, cuts[at + 1]));
    if (end - gap > MAX_INLINE_BINARY_BYTES) cuts.push(gap + 4, end);
  }
}

function putAside<T extends Message>(message: T, files: SideFiles): T {
  // Only a small body is stored as `json`.
  if (message.text === undefined && message.base64 === undefined) return message;
  const bytes = bodyBytes(message);
  if (bytes.length <= (message.base64 ? MAX_INLINE_BINARY_BYTES : MAX_INLINE_TEXT_BYTES)) return message;
  const parts = cutAroundFiles(bytes, message).map((piece) => {
    if (piece.length <= MAX_INLINE_BINARY_BYTES && isUtf8(piece)) return piece.toString();
    const file = nameOf(piece);
    files.set(file, piece);
    return { file };
  });
  return withStoredBody(message, { parts });
}

/** The call as a file holds it. Its large and binary bodies are added to `files`. */
export function withBodiesAside(call: StoredCall, files: SideFiles): StoredCall {
  const { request, response } = call;
  return { ...call, request: putAside(request, files), response: response && putAside(response, files) };
}

function fetched<T extends Message>(user: string, message: T): T {
  if (!message.parts) return message;
  const pieces = message.parts.map((part) =>
    typeof part === 'string'
      ? Buffer.from(part)
      : readSideFile(user, part.file, (path) => {
          const bytes = readBytes(path);
          return nameOf(bytes) === part.file ? bytes : undefined;
        }),
  );
  return withStoredBody(
    message,
    storeBody(pieces.length === 1 ? (pieces[0] as Buffer) : Buffer.concat(pieces)),
  );
}

/** A call of the file `user`, with its bodies in it. */
export function withBodiesInline(user: string, call: StoredCall): StoredCall {
  const { request, response } = call;
  if (!request.parts && !response?.parts) return call;
  return { ...call, request: fetched(user, request), response: response && fetched(user, response) };
}
