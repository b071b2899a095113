import {
  isObject,
  type Json,
  type JsonObject,
  stringifyJson,
  tryParseJson,
  valueAt,
} from '../../../base/json/value.js';
import type { JudgeSettings } from '../../../project/config/judge-settings.js';
import { invalidReply, JudgeFault } from './backend.js';

/** Anthropic requires a limit; `judge.parameters` can change it. */
const MAX_TOKENS = 8192;

export function chatBody(
  { api, model, parameters }: JudgeSettings,
  system: string,
  user: string,
): JsonObject {
  const question = { role: 'user', content: user };
  if (api === 'anthropic')
    return { max_tokens: MAX_TOKENS, ...parameters, model, system, messages: [question] };
  return { ...parameters, model, messages: [{ role: 'system', content: system }, question] };
}

/** JSON between tags that nothing in it can close. */
export function taggedData(tag: string, data: Json): string {
  return `<${tag}>\n${stringifyJson(data).replaceAll('<', '\\u003c')}\n</${tag}>`;
}

function textOf(reply: Json): string {
  const stop = valueAt(reply, 'choices', 0, 'finish_reason') ?? valueAt(reply, 'stop_reason');
  if (stop === 'length' || stop === 'max_tokens') {
    throw invalidReply('it stops at the token limit, which judge.parameters can raise');
  }
  const content = valueAt(reply, 'choices', 0, 'message', 'content') ?? valueAt(reply, 'content');
  const texts = Array.isArray(content) ? content.map((block) => valueAt(block, 'text')) : [content];
  const text = texts.filter((part) => typeof part === 'string').join('');
  if (!text) throw invalidReply('it holds no text');
  // Reasoning models on local servers think aloud first, often with a draft of the JSON.
  return text.replace(/^\s*<(think|reasoning)>[\s\S]*?<\/\1>/, '');
}

/** The JSON object in a chat reply: the whole text, a code fence, or the first `{` to the last `}`. */
export function objectInChatReply(reply: Json): JsonObject {
  const text = textOf(reply);
  const fenced = /```(?:json)?([\s\S]*?)```/i.exec(text)?.[1] ?? '';
  const braced = text.slice(text.indexOf('{'), text.lastIndexOf('}') + 1);
  const value = [text, fenced, braced].map(tryParseReplyJson).find((parsed) => parsed !== undefined);
  if (isObject(value)) return value;
  throw new JudgeFault('parse_failed', "the judge's reply holds no JSON object");
}

/** A model's numbers are doubles, however many digits it writes. */
export function tryParseReplyJson(text: string): Json | undefined {
  return tryParseJson(text) === undefined ? undefined : JSON.parse(text);
}
