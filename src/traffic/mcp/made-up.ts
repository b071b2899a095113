import { mergePatch } from '../../base/json/merge-patch.js';
import { asText, isObject, type Json, type JsonObject, valueAt } from '../../base/json/value.js';
import type { Override } from '../../project/config/rules.js';
import type { Call, Refusal } from '../calls/call.js';
import type { Header, WireResponse } from '../calls/wire.js';
import { resultFor } from './eras.js';
import { isRequest, JSON_HEADERS, messagesIn, rpcMessage, valuesIn, withMessages } from './messages.js';
import { asksForInput, blockValue } from './results.js';

export type RpcAnswer = { result: JsonObject } | { error: Json };

const RESULT_FIELDS = ['content', 'structuredContent', 'isError'];

/** An answer of Toolreel's own to each request of the call. Clients throw on any status but 200. */
export function answering(
  call: Call,
  answer: (request: JsonObject) => RpcAnswer,
  headers: readonly Header[] = [],
): WireResponse {
  const replies = valuesIn(call.body.value)
    .filter(isRequest)
    .map((request) => {
      const given = answer(request);
      const fitted = 'result' in given ? { result: resultFor(request, given.result) } : given;
      return rpcMessage({ id: request.id ?? null, ...fitted });
    });
  const head = { status: 200, headers: [...JSON_HEADERS, ...headers], body: Buffer.alloc(0) };
  return withMessages(head, replies, Array.isArray(call.body.value));
}

const textContent = (value: Json): Json[] => [{ type: 'text', text: asText(value) }];

/** A model is shown a tool's error, but seldom a protocol's. A server that is down stays an HTTP fault. */
export function refusalAsMcp({ status, outcome, message }: Refusal, call: Call): WireResponse | undefined {
  if (outcome === 'failed' || !valuesIn(call.body.value).some(isRequest)) return undefined;
  return answering(
    call,
    ({ method }): RpcAnswer =>
      method === 'tools/call'
        ? { result: { content: textContent(message), isError: true } }
        : { error: { code: status, message, data: { type: outcome } } },
    [
      ['x-toolreel-outcome', outcome],
      ['x-should-retry', 'false'],
    ],
  );
}

export function overrideAsMcp({ status, body }: NonNullable<Override['respond']>, call: Call): WireResponse {
  const error = valueAt(body, 'error');
  if (error && typeof valueAt(error, 'code') === 'number' && typeof valueAt(error, 'message') === 'string')
    return answering(call, () => ({ error }));
  const failed = status >= 400;
  const isWhole = isObject(body) && Array.isArray(body.content);
  const result: JsonObject = isWhole
    ? body
    : {
        content: textContent(body ?? (failed ? `The tool failed with status ${status}.` : '')),
        ...(isObject(body) && !failed && { structuredContent: body }),
      };
  return answering(call, () => ({ result: failed ? { ...result, isError: true } : result }));
}

/** A patch that names none of MCP's own fields is meant for what the tool returned, in both places where that stands. */
function patchedResult(result: JsonObject, change: Json): Json {
  const namesOwnField =
    isObject(change) &&
    RESULT_FIELDS.some(
      (field) => field in change && (field !== 'content' || typeof change[field] === 'object'),
    );
  if (namesOwnField) return mergePatch(result, change);
  if (!isObject(change)) return { ...result, content: textContent(change) };
  const blocks = Array.isArray(result.content) ? result.content : [];
  const at = blocks.findIndex(
    (block) => blockValue(block) !== block && typeof blockValue(block) === 'object',
  );
  const block = blocks[at];
  const content = isObject(block)
    ? blocks.with(at, { ...block, text: asText(mergePatch(blockValue(block), change)) })
    : [...blocks, ...textContent(change)];
  const structured = result.structuredContent;
  return {
    ...result,
    content,
    ...(structured !== undefined && { structuredContent: mergePatch(structured, change) }),
  };
}

export function patchMcpResult(response: WireResponse, change: Json): WireResponse {
  const messages = messagesIn(response).map((message) => {
    const { value, ms } = message;
    if (!isObject(value.result) || asksForInput(value)) return message;
    return rpcMessage({ ...value, result: patchedResult(value.result, change) }, ms);
  });
  return messages.length > 0 ? withMessages(response, messages) : response;
}
