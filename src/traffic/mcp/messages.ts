import { StringDecoder } from 'node:string_decoder';
import { createParser } from 'eventsource-parser';
import { canonicalJson } from '../../base/json/canonical.js';
import { isObject, type Json, type JsonObject, stringifyJson, tryParseJson } from '../../base/json/value.js';
import { swapIds } from '../calls/json-rpc.js';
import type { RpcMessage } from '../calls/rpc-message.js';
import {
  type ChunkMark,
  type Header,
  mediaTypeOf,
  type WireResponse,
  withoutHeaders,
} from '../calls/wire.js';

export const EVENT_STREAM = 'text/event-stream';
export const JSON_HEADERS: readonly Header[] = [['content-type', 'application/json']];
export const STREAM_HEADERS: readonly Header[] = [
  ['content-type', EVENT_STREAM],
  ['cache-control', 'no-cache'],
];
const CONTENT_TYPE: ReadonlySet<string> = new Set(['content-type']);

export function rpcMessage(fields: JsonObject, ms?: number): RpcMessage {
  const value = { jsonrpc: '2.0', ...fields };
  return { value, text: stringifyJson(value), ms };
}

export const isRequest = ({ id, method }: JsonObject): boolean => method !== undefined && id !== undefined;
export const isReply = (value: JsonObject): boolean =>
  value.method === undefined && (value.result !== undefined || value.error !== undefined);

/** A request from the server whose answer may decide what a call does. */
export const isQuestion = (value: JsonObject): boolean => isRequest(value) && value.method !== 'ping';

export function paramsOf({ params }: JsonObject): JsonObject {
  return isObject(params) ? params : {};
}

/** One message, or those of a batch. */
export function valuesIn(body: Json | undefined): JsonObject[] {
  return (Array.isArray(body) ? body : [body]).filter(isObject);
}

export function parseMessages(text: string, ms?: number): RpcMessage[] {
  const body = text === '' ? undefined : tryParseJson(text);
  const messages = isObject(body)
    ? [{ value: body, text: text.trim().replace(/[\r\n]/g, ' '), ms }]
    : valuesIn(body).map((value) => ({ value, text: stringifyJson(value), ms }));
  return messages.filter(({ value }) => value.jsonrpc !== undefined);
}

export function withId(message: RpcMessage, id: Json): RpcMessage {
  if (message.value.id === id) return message;
  const text = swapIds(message.text, new Map([[canonicalJson(message.value.id), id]]));
  return { value: { ...message.value, id }, text, ms: message.ms };
}

export function withParams({ value, ms }: RpcMessage, changes: JsonObject): RpcMessage {
  return rpcMessage({ ...value, params: { ...paramsOf(value), ...changes } }, ms);
}

export function isEventStream({ headers }: Pick<WireResponse, 'headers'>): boolean {
  return mediaTypeOf(headers) === EVENT_STREAM;
}

/** Gives a function that takes an event stream piece by piece, and returns the messages that each completes. */
export function eventReader(): (piece: Buffer, ms?: number) => RpcMessage[] {
  const decoder = new StringDecoder();
  const events: string[] = [];
  const parser = createParser({ onEvent: ({ data }) => void events.push(data) });
  return (piece, ms) => {
    parser.feed(decoder.write(piece));
    return events.splice(0).flatMap((data) => parseMessages(data, ms));
  };
}

const parsed = new WeakMap<WireResponse, readonly RpcMessage[]>();

export function messagesIn(response: WireResponse): readonly RpcMessage[] {
  const messages = parsed.get(response) ?? readMessages(response);
  parsed.set(response, messages);
  return messages;
}

function readMessages(response: WireResponse): RpcMessage[] {
  const { body, chunks = [] } = response;
  if (!isEventStream(response)) return parseMessages(body.toString(), response.ms);
  const read = eventReader();
  let start = 0;
  const timed = chunks.flatMap(([ms, end]) => {
    const piece = body.subarray(start, end);
    start = Math.max(start, end);
    return read(piece, ms);
  });
  return [...timed, ...read(body.subarray(start), chunks.at(-1)?.[0])];
}

export function eventOf({ text }: RpcMessage): Buffer {
  return Buffer.from(`event: message\ndata: ${text}\n\n`);
}

/** The response with these messages as its body. JSON stays JSON while it has only replies to carry. */
export function withMessages(response: WireResponse, messages: RpcMessage[], isBatch = false): WireResponse {
  if (!isEventStream(response) && messages.length > 0 && messages.every(({ value }) => isReply(value))) {
    const text = messages.map((message) => message.text).join(',');
    const body = Buffer.from(isBatch || messages.length > 1 ? `[${text}]` : text);
    return { ...response, body, chunks: undefined };
  }
  const events = messages.map(eventOf);
  let end = 0;
  const chunks = events.map((event, index): ChunkMark => {
    end += event.length;
    return [messages[index]?.ms ?? 0, end];
  });
  const headers: readonly Header[] = isEventStream(response)
    ? response.headers
    : [...withoutHeaders(response.headers, CONTENT_TYPE), ['content-type', EVENT_STREAM]];
  return { ...response, headers, body: Buffer.concat(events), chunks };
}
