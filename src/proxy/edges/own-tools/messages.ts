import { Readable } from 'node:stream';
import { findNodeAtLocation, parseTree } from 'jsonc-parser';
import { escapeUnicode } from '../../../base/json/escape.js';
import { asText, isObject, type Json, stringifyJson, valueAt } from '../../../base/json/value.js';
import { bodyValue } from '../../../traffic/calls/body.js';
import {
  JSON_BODY,
  THROWN_HEADER,
  TYPES_HEADER,
  wasThrown,
} from '../../../traffic/calls/own-tools/functions.js';
import { type Header, headerValue, type WireResponse } from '../../../traffic/calls/wire.js';
import type { LiveResponse } from '../../live/dispatcher.js';

// Between the JSON that a wrapper exchanges with Toolreel, and the requests and answers that are recorded.

/** Gives a message's fields as they were written. Parsing would make 1 of 1.0, and reorder keys that are numbers. */
export function fieldsAsWritten(message: string): (name: string) => string | undefined {
  const tree = parseTree(message);
  return (name) => {
    const node = tree && findNodeAtLocation(tree, [name]);
    return node && message.slice(node.offset, node.offset + node.length);
  };
}

/** A run's report, `{ result }` or `{ error }`, as an answer. `provedWrite` says that a supposed read has written. */
export function reportedAnswer(report: string, provedWrite: boolean): LiveResponse {
  const field = fieldsAsWritten(report);
  const [error, types] = [field('error'), field('types')];
  const isThrown = error !== undefined && error !== 'null';
  const body = Buffer.from(isThrown ? `{"error":${error}}` : (field('result') ?? 'null'));
  const headers: Header[] = [JSON_BODY, ['content-length', String(body.length)]];
  if (isThrown) headers.push([THROWN_HEADER, 'true']);
  if (types) headers.push([TYPES_HEADER, escapeUnicode(types.replace(/[\r\n]/g, ''), /[\x7f-\uffff]/g)]);
  // A 201 makes a write of any call.
  return { status: provedWrite ? 201 : isThrown ? 500 : 200, headers, body: Readable.from([body]) };
}

/** An override may describe its error in any way. */
function errorIn(response: WireResponse): Json {
  const body = bodyValue(response.body, response.headers);
  const error = valueAt(body, 'error') ?? body ?? `status ${response.status}`;
  if (!isObject(error)) return { message: asText(error) };
  return { ...error, message: asText(error.message ?? error) };
}

/** The message that tells a wrapper what to return or throw. */
export function outcomeMessage(response: WireResponse): string {
  const types = headerValue(response.headers, TYPES_HEADER);
  const isRecorded = headerValue(response.headers, THROWN_HEADER) !== undefined;
  const written = response.body.toString();
  const outcome = wasThrown(response)
    ? `"error":${(isRecorded && fieldsAsWritten(written)('error')) || stringifyJson(errorIn(response))}`
    : `"result":${written || 'null'}`;
  return `{${outcome}${types ? `,"types":${types}` : ''}}`;
}
