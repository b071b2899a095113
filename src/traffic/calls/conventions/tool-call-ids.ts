import { isObject, type Json, type JsonObject } from '../../../base/json/value.js';
import { mapValues } from '../../../project/manifest/schema.js';

/** The fields that lead from a request to its tool calls and results. A tool's own args and output are never entered. */
const LEADS_TO_CALLS =
  /^(?:messages|input|contents|content|parts|tool_calls|function_?(?:call|response)|toolUse|toolResult)$/i;
const ASKS = /^(?:tool_calls|function_?call|toolUse|\w*tool_use|\w*_call)$/i;
const ANSWERS = /^(?:tool|function_?response|toolResult|\w*tool_result|\w*_call_output)$/i;
const ID_FIELDS = ['tool_call_id', 'tool_use_id', 'toolUseId', 'call_id', 'id'];

/**
 * A model request with its tool calls numbered in order, since some clients make up the ids. Each result keeps the
 * number of its own call. An id whose call is not in the request stays: the provider knows what it means.
 */
export function withNumberedCallIds(request: Json): Json {
  const numbers = new Map<Json | undefined, string>();
  const numbered = (part: JsonObject, asks: boolean): JsonObject => {
    const field = ID_FIELDS.find((name) => typeof part[name] === 'string');
    if (field === undefined) return part;
    if (asks && !numbers.has(part[field])) numbers.set(part[field], `call ${numbers.size + 1}`);
    return { ...part, [field]: numbers.get(part[field]) ?? (part[field] as string) };
  };
  const visit = (value: Json, under: string): Json => {
    if (Array.isArray(value)) return value.map((item) => visit(item, under));
    if (!isObject(value)) return value;
    const names = [under, value.type, value.role].filter((name) => typeof name === 'string');
    const asks = names.some((name) => ASKS.test(name));
    if (asks || names.some((name) => ANSWERS.test(name))) return numbered(value, asks);
    return mapValues(value, (inner, field) => (LEADS_TO_CALLS.test(field) ? visit(inner, field) : inner));
  };
  return visit(request, '');
}
