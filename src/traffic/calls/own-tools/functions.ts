import { unescape as unescapeUrl } from 'node:querystring';
import { mergePatch } from '../../../base/json/merge-patch.js';
import { isObject, type Json, stringifyJson } from '../../../base/json/value.js';
import { bodyValue } from '../body.js';
import type { Protocol } from '../call.js';
import { effectOfNames } from '../effect.js';
import { type Header, headerValue, type WireResponse } from '../wire.js';

// A function's call is kept as `POST /functions/NAME` with its args as the body, and its result as the answer's.

export const FUNCTION_PATH = '/functions/';
export const READ_ONLY_HEADER = 'toolreel-read-only';
/** The answer's body is what the function threw. */
export const THROWN_HEADER = 'toolreel-thrown';
/** What the agent's language needs to turn the JSON back into its own values, such as dates. */
export const TYPES_HEADER = 'toolreel-types';
export const JSON_BODY: Header = ['content-type', 'application/json'];

export function jsonAnswer(status: number, value: Json): WireResponse {
  return { status, headers: [JSON_BODY], body: Buffer.from(stringifyJson(value)) };
}

export function wasThrown({ status, headers }: WireResponse): boolean {
  return status >= 400 || headerValue(headers, THROWN_HEADER) !== undefined;
}

export const functionProtocol: Protocol = {
  name: 'function',
  upstreamKind: 'function',
  runsInAgent: true,
  understand({ request, path, body }, upstream) {
    if (upstream.kind !== 'function' || !path.startsWith(FUNCTION_PATH) || !isObject(body.value))
      return undefined;
    const name = unescapeUrl(path.slice(FUNCTION_PATH.length));
    const declared = headerValue(request.headers, READ_ONLY_HEADER);
    return {
      operations: [{ name, args: body.value }],
      alwaysNamed: true,
      effect: declared === undefined ? effectOfNames([name]) : declared === 'true' ? 'read' : 'write',
    };
  },
  resultOf: (response) => ({
    value: bodyValue(response.body, response.headers),
    isError: wasThrown(response),
  }),
  respond: ({ status, body = null }) => jsonAnswer(status, body),
  patch: (response, patch) => ({
    ...response,
    body: Buffer.from(stringifyJson(mergePatch(bodyValue(response.body, response.headers), patch))),
  }),
};
