import { isObject, type Json, type JsonObject, tryParseJson, valueAt } from '../../base/json/value.js';
import { bodyValue, looksLikeJson } from '../calls/body.js';
import type { AnswerContent } from '../calls/call.js';
import type { WireResponse } from '../calls/wire.js';
import { legacyResult } from './eras.js';
import { isQuestion, isReply, messagesIn } from './messages.js';

export function asksForInput(reply: JsonObject): boolean {
  return valueAt(reply, 'result', 'resultType') === 'input_required';
}

/** A text block's text, parsed when it is JSON. */
export function blockValue(block: Json): Json {
  const text = valueAt(block, 'text');
  if (typeof text !== 'string') return block;
  return (looksLikeJson(text) ? tryParseJson(text) : undefined) ?? text;
}

/** What the tool itself returned, out of MCP's wrapping. Undefined for any other value than a tool's result. */
export function payloadOf(result: Json): Json | undefined {
  const content = valueAt(result, 'content');
  if (!Array.isArray(content)) return undefined;
  const values = content.map(blockValue);
  return valueAt(result, 'structuredContent') ?? (values.length === 1 ? values[0] : values);
}

/** A tool's result can also be read as its structured content, and as each of its blocks. */
export function mcpReadingsOf(result: Json): Json[] {
  const [content, structured] = [valueAt(result, 'content'), valueAt(result, 'structuredContent')];
  const blocks = Array.isArray(content) ? content.filter((block) => valueAt(block, 'type') === 'text') : [];
  const texts = blocks.map((block) => valueAt(block, 'text') ?? null);
  return [...(structured === undefined ? [] : [structured]), ...blocks.map(blockValue), ...texts];
}

function replyValue({ result, error }: JsonObject): Json {
  if (result === undefined) return { error: error ?? null };
  return isObject(result) ? legacyResult(result) : result;
}

const isFailure = (reply: JsonObject): boolean =>
  reply.result === undefined || valueAt(reply.result, 'isError') === true;

export function mcpResultOf(response: WireResponse): AnswerContent {
  const values = messagesIn(response).map(({ value }) => value);
  if (values.length === 0 && response.status >= 300)
    return { value: bodyValue(response.body, response.headers) };
  const replies = values.filter(isReply);
  const [reply] = replies;
  if (!reply) return { value: null, isInterim: values.some(isQuestion) };
  const value = replies.length > 1 ? replies.map(replyValue) : replyValue(reply);
  return {
    value,
    payload: payloadOf(value),
    // After a 5xx the call may have taken effect, whatever the body says.
    isError: response.status < 500 && replies.every(isFailure),
    isInterim: replies.every(asksForInput),
  };
}
