import { canonicalJson } from '../../base/json/canonical.js';
import {
  closingQuote,
  isObject,
  type Json,
  type JsonObject,
  stringifyJson,
  tryParseJson,
} from '../../base/json/value.js';
import { bodyValue } from './body.js';
import type { Protocol } from './call.js';
import { effectOfNames } from './effect.js';

const ENVELOPE = new Set(['jsonrpc', 'method', 'params', 'id']);

function isRequest(value: Json): value is JsonObject & { method: string } {
  if (!isObject(value) || typeof value.method !== 'string') return false;
  // Version 1.0 has no marker. `{ id, method }` alone could as well be a payment.
  return (
    typeof value.jsonrpc === 'string' ||
    ('params' in value && Object.keys(value).every((key) => ENVELOPE.has(key)))
  );
}

function messagesOf(body: Json | undefined): JsonObject[] {
  return (Array.isArray(body) ? body : [body]).filter(isObject);
}

function withoutId(message: Json): Json {
  if (!isObject(message)) return message;
  const { id: _id, ...rest } = message;
  return rest;
}

const ID_VALUE = /\s*:\s*("(?:[^"\\]|\\.)*"|[-\d.eE+]+)/y;

/** Swaps the `id` of each message in a JSON text, and leaves every other byte as it is. */
export function swapIds(text: string, liveIds: ReadonlyMap<string, Json>): string {
  let swapped = '';
  let copied = 0;
  let depth = 0;
  for (let at = 0; at < text.length; at++) {
    if (text[at] === '{') depth++;
    else if (text[at] === '}') depth--;
    if (text[at] !== '"') continue;
    const isId = depth === 1 && text.startsWith('"id"', at);
    at = closingQuote(text, at);
    ID_VALUE.lastIndex = at + 1;
    const recorded = isId ? ID_VALUE.exec(text)?.[1] : undefined;
    const live = recorded === undefined ? undefined : liveIds.get(canonicalJson(tryParseJson(recorded)));
    if (recorded === undefined || live === undefined) continue;
    swapped += text.slice(copied, ID_VALUE.lastIndex - recorded.length) + stringifyJson(live);
    copied = ID_VALUE.lastIndex;
    at = copied - 1;
  }
  return swapped + text.slice(copied);
}

export const jsonRpc: Protocol = {
  name: 'json-rpc',
  understand({ body }) {
    if (body.format !== 'json' || !(Array.isArray(body.value) || isRequest(body.value))) return undefined;
    const items = Array.isArray(body.value) ? body.value : [body.value];
    // A server answers a malformed item of a batch with an error, and runs the others.
    const requests = items.filter(isRequest);
    if (requests.length === 0) return undefined;
    // Only whether there is an id matters: a notification gets no answer.
    const keyed = items.map((item) => (isRequest(item) && 'id' in item ? { ...item, id: true } : item));
    return {
      operations: requests.map(({ method, params }) => ({
        name: method,
        args: isObject(params) ? params : { params: params ?? [] },
      })),
      isBatch: items.length > 1,
      effect: items.every((item) => isRequest(item) && effectOfNames([item.method]) === 'read')
        ? 'read'
        : 'write',
      keyed: { body: Array.isArray(body.value) ? keyed : (keyed[0] as Json) },
      argsAt: ['params'],
    };
  },

  readdress(response, recorded, call) {
    const live = messagesOf(call.body.value);
    const liveIds = new Map<string, Json>();
    messagesOf(tryParseJson(recorded.body.toString())).forEach(({ id }, index) => {
      if (id !== undefined) liveIds.set(canonicalJson(id), live[index]?.id ?? null);
    });
    const text = response.body.toString();
    const swapped = swapIds(text, liveIds);
    return swapped === text ? response : { ...response, body: Buffer.from(swapped) };
  },

  resultOf({ body, headers }) {
    const value = bodyValue(body, headers);
    return { value: Array.isArray(value) ? value.map(withoutId) : withoutId(value) };
  },
};
