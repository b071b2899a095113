import { headerValue } from '../calls/wire.js';
import { FilePart, filePartsIn } from './body-parts.js';
import type { StoredCall, StoredHeaders } from './format.js';
import { bodyFileReader, type SideFiles } from './side-files.js';
import { bodyBytes, type StoredBody, sideBody, withStoredBody } from './stored-body.js';
import { headerList } from './stored-call.js';

type Message = StoredBody & { headers?: StoredHeaders };

function putAside<T extends Message>(message: T, files: SideFiles): T {
  // A take of an earlier version may hold a large body itself.
  const isInline = message.text !== undefined || message.base64 !== undefined;
  const moved =
    isInline && sideBody(bodyBytes(message), headerValue(headerList(message.headers), 'content-type'));
  const stored = moved ? withStoredBody(message, moved) : message;
  for (const { file, bytes } of filePartsIn(stored.parts)) files.set(file, bytes);
  return stored;
}

/** The call as a file holds it. Its large and binary bodies are added to `files`. */
export function withBodiesAside(call: StoredCall, files: SideFiles): StoredCall {
  const { request, response } = call;
  return { ...call, request: putAside(request, files), response: response && putAside(response, files) };
}

function linked<T extends Message>(user: string, message: T): T {
  const parts = message.parts?.map((part) =>
    typeof part === 'string' ? part : new FilePart(part.file, bodyFileReader(user, part.file)),
  );
  return parts ? { ...message, parts } : message;
}

/** A call of the file `user`, whose bodies read their side files when they are asked for. */
export function withBodiesLinked(user: string, call: StoredCall): StoredCall {
  const { request, response } = call;
  if (!request.parts && !response?.parts) return call;
  return { ...call, request: linked(user, request), response: response && linked(user, response) };
}
