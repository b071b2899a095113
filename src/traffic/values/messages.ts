import { stringifyJson } from '../../base/json/value.js';
import { LARGE_BYTES, makeRoom } from '../../base/processes/memory.js';
import { FORM_TYPE, looksLikeJson } from '../calls/body.js';
import type { Protocol } from '../calls/call.js';
import type { Header, WireRequest, WireResponse } from '../calls/wire.js';
import { isStreamType, mediaTypeOf, withoutChecksums } from '../calls/wire.js';
import { editBody, moveMarks } from '../secrets/body-text.js';
import type { FieldEdit, MessageField } from './fields.js';
import { editJson, editLink, editPairs, editText, editXml } from './fields.js';

/** A line of an event stream or of JSON Lines, with its JSON. */
const JSON_LINE = /^(data: ?|)([{[].*)$/gm;
/** A body that is no JSON, XML or form goes by this name, as it does among a call's args. */
const PLAIN_BODY = ['body'];
/** The fields of a body take about so many times its size. */
const FIELD_BYTES_A_BYTE = 8;
/** They describe the connection or the bytes. */
const NEVER_EDITED = /^(content-(type|length|encoding)|date|host|accept.*|user-agent|mcp-session-id)$/i;

function editDocument(text: string, mediaType: string, edit: FieldEdit): string {
  const asJson = looksLikeJson(text) || mediaType.includes('json') ? editJson(text, edit, []) : undefined;
  if (asJson !== undefined) return asJson;
  if (mediaType === FORM_TYPE) return editPairs(text, edit, []);
  if (mediaType.endsWith('xml') || text.startsWith('<?xml')) return editXml(text, edit, []);
  if (!isStreamType(mediaType)) return editText(text, edit, PLAIN_BODY);
  let line = 0;
  return text.replace(
    JSON_LINE,
    (whole, lead: string, json: string) =>
      lead + (editJson(json, edit, [line++]) ?? whole.slice(lead.length)),
  );
}

function editBodyFields({ body, headers }: WireRequest | WireResponse, edit: FieldEdit): Buffer {
  if (body.length >= LARGE_BYTES) makeRoom(FIELD_BYTES_A_BYTE * body.length);
  return editBody(body, (text, isText) => {
    if (isText) return editDocument(text, mediaTypeOf(headers), edit);
    // A binary format counts its bytes, so only a change that keeps their number leaves it whole.
    const edited = editText(text, edit, PLAIN_BODY);
    return edited.length === text.length ? edited : text;
  });
}

function editHeaders(headers: readonly Header[], edit: FieldEdit): Header[] {
  return headers.map(([name, value]) => {
    const edited = NEVER_EDITED.test(name) ? value : editText(value, edit, [name.toLowerCase()]);
    // A value from a body may hold what no header can.
    return [
      name,
      /^[\t\x20-\x7e\x80-\xff]*$/.test(edited) ? edited : encodeURIComponent(edited.toWellFormed()),
    ];
  });
}

/** Changes fields where they stand, and leaves every other byte as it is. */
export function editRequest(request: WireRequest, edit: FieldEdit): WireRequest {
  return {
    method: request.method,
    target: editLink(request.target, edit, []) ?? request.target,
    headers: editHeaders(request.headers, edit),
    body: editBodyFields(request, edit),
  };
}

/** An answer to HEAD has no body: its length is a fact about the thing that the other headers describe. */
function editStatedLength({ headers }: WireResponse, edit: FieldEdit): Header[] {
  return headers.map(([name, value]) => {
    if (name.toLowerCase() !== 'content-length') return [name, value];
    const field = { name, value, path: ['content-length'], siblings: headerFields(headers) };
    const edited = edit({ ...field, form: 'number' }) ?? value;
    return [name, /^\d+$/.test(edited) ? edited : value];
  });
}

export function editResponse(response: WireResponse, edit: FieldEdit): WireResponse {
  const isEmpty = response.body.length === 0;
  const headers = editHeaders(isEmpty ? editStatedLength(response, edit) : response.headers, edit);
  const body = editBodyFields(response, edit);
  if (body === response.body) return { ...response, headers };
  const chunks = response.chunks && moveMarks(response.chunks, response.body, body);
  return { ...response, headers: withoutChecksums(headers), body, chunks };
}

export function withBody(response: WireResponse, body: Buffer): WireResponse {
  return { ...response, headers: withoutChecksums(response.headers), body, chunks: undefined };
}

function collected(visit: (edit: FieldEdit) => void): MessageField[] {
  const fields: MessageField[] = [];
  visit((field) => {
    const isEmpty = field.form === 'container' && /^.\s*.$/.test(field.value);
    if (isEmpty) fields.push({ ...field, value: field.value.replace(/\s/g, ''), form: 'literal' });
    else if (!['container', 'compound', 'key'].includes(field.form)) fields.push(field);
    return undefined;
  });
  return fields;
}

/** The single values in an answer's body, out of its protocol's envelope. */
export function answerFields(protocol: Protocol, response: WireResponse): MessageField[] {
  const content = protocol.resultOf?.(response);
  if (!content) return collected((edit) => editBodyFields(response, edit));
  const { value, payload = value, isError } = content;
  return collected((edit) => editJson(stringifyJson(isError ? { error: payload } : payload), edit, []));
}

export function headerFields(headers: readonly Header[]): MessageField[] {
  return collected((edit) => editHeaders(headers, edit));
}

export function requestFields(request: WireRequest): MessageField[] {
  return collected((edit) => editRequest(request, edit));
}
