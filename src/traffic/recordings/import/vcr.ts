import { asText, isObject, type Json, stringifyJson, valueAt } from '../../../base/json/value.js';
import { FORM_TYPE } from '../../calls/body.js';
import { carriesBody, type Header, mediaTypeOf } from '../../calls/wire.js';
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

/** A cassette's values are JSON, or bytes where it says `!!binary`. */
type Value = Json | Uint8Array | undefined;

function textOf(value: Value): string {
  return value instanceof Uint8Array ? Buffer.from(value).toString('latin1') : asText(value ?? '');
}

function pairsOf(mapping: Json | undefined): Header[] {
  return Object.entries(isObject(mapping) ? mapping : {}).flatMap(([name, values]) =>
    [values ?? []].flat().map((value): [string, string] => [name, textOf(value)]),
  );
}

function bytesOf(body: Value, headers: Header[]): Buffer {
  if (body === undefined || body === null) return Buffer.alloc(0);
  if (body instanceof Uint8Array) return Buffer.from(body);
  // A pickled BytesIO.
  const buffered: Value = valueAt(body, 'state', 0);
  if (buffered instanceof Uint8Array) return Buffer.from(buffered);
  const isForm = isObject(body) && mediaTypeOf(headers) === FORM_TYPE;
  return Buffer.from(isForm ? formText(pairsOf(body)) : asText(body));
}

function messageOf(message: Json | undefined, body: Value): ImportedMessage {
  const headers = wireHeaders(pairsOf(valueAt(message, 'headers')));
  const parsed = valueAt(message, 'parsed_body');
  if (parsed === undefined) return { headers, body: bytesOf(body, headers) };
  return { headers, body: Buffer.from(stringifyJson(parsed)) };
}

function requestOf(request: Json | undefined): EntryRequest {
  return {
    method: methodOf(valueAt(request, 'method')),
    url: urlOf(valueAt(request, 'uri')),
    ...messageOf(request, valueAt(request, 'body')),
  };
}

function responseOf(response: Json | undefined, method: string): EntryResponse {
  if (!isObject(response)) throw new Unusable('it has no response');
  // `status_code` and `content` are from older httpx cassettes.
  const status = statusOf(valueAt(response, 'status', 'code') ?? response.status_code ?? response.status);
  const stored = [valueAt(response, 'body', 'string'), response.content, response.parsed_body];
  const body =
    typeof response.body === 'string' ? response.body : stored.find((value) => value !== undefined);
  if (!carriesBody(method, status)) return { status, ...messageOf(response, null) };
  if (body === undefined && response.body !== null)
    throw new Unusable('the body of its answer was not saved');
  return { status, ...messageOf(response, body) };
}

export function vcrEntries(interactions: Json[]): Entry[] {
  return interactions.map((interaction, index) =>
    readEntry(
      `interaction ${index + 1}`,
      () => requestOf(valueAt(interaction, 'request')),
      ({ method }) => responseOf(valueAt(interaction, 'response'), method),
    ),
  );
}
