import { type Json, type JsonObject, stringifyJson } from '../../../base/json/value.js';
import type { JudgeSettings } from '../../../project/config/judge-settings.js';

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
