import { isObject, type Json, type JsonObject, noteRepeated, oncePerItem } from '../../../base/json/value.js';
import { mapValues } from '../../../project/manifest/schema.js';

/** The fields that lead from a request to its tool calls and results. A tool's own args and output are never entered. */
const LEADS_TO_CALLS =
  /^(?:messages|input|contents|content|parts|tool_calls|function_?(?:call|response)|toolUse|toolResult)$/i;
const ASKS = /^(?:tool_calls|function_?call|toolUse|\w*tool_use|\w*_call)$/i;
const ANSWERS = /^(?:tool|function_?response|toolResult|\w*tool_result|\w*_call_output)$/i;
const ID_FIELDS = ['tool_call_id', 'tool_use_id', 'toolUseId', 'call_id', 'id'];

/** An id in a message, with the number that it got. */
type Numbered = [id: string, asks: boolean, number: string];

/** How a message came out the last time. It comes out the same if its ids get the same numbers. */
const lastNumbering = oncePerItem((): { under?: string; ids?: Numbered[]; message?: Json } => ({}));

/**
 * A model request with its tool calls numbered in order, since some clients make up the ids. Each result keeps the
 * number of its own call. An id whose call is not in the request stays: the provider knows what it means.
 */
export function withNumberedCallIds(request: Json): Json {
  const numbers = new Map<string, string>();
  const met: Numbered[] = [];
  const numberOf = (id: string, asks: boolean): string => {
    if (asks && !numbers.has(id)) numbers.set(id, `call ${numbers.size + 1}`);
    const number = numbers.get(id) ?? id;
    met.push([id, asks, number]);
    return number;
  };
  const numbered = (part: JsonObject, asks: boolean): JsonObject => {
    const field = ID_FIELDS.find((name) => typeof part[name] === 'string');
    return field === undefined ? part : { ...part, [field]: numberOf(part[field] as string, asks) };
  };
  const visitItem = (item: Json, under: string): Json => {
    const last = lastNumbering(item);
    const [first, count] = [met.length, numbers.size];
    if (last.under === under && last.ids?.every(([id, asks, number]) => numberOf(id, asks) === number))
      return last.message as Json;
    met.length = first;
    if (numbers.size > count) for (const id of [...numbers.keys()].slice(count)) numbers.delete(id);
    const message = visit(item, under);
    noteRepeated(message);
    Object.assign(last, { under, ids: met.slice(first), message });
    return message;
  };
  const visit = (value: Json, under: string): Json => {
    if (Array.isArray(value)) return value.map((item) => visitItem(item, under));
    if (!isObject(value)) return value;
    const names = [under, value.type, value.role].filter((name) => typeof name === 'string');
    const asks = names.some((name) => ASKS.test(name));
    if (asks || names.some((name) => ANSWERS.test(name))) return numbered(value, asks);
    return mapValues(value, (inner, field) => (LEADS_TO_CALLS.test(field) ? visit(inner, field) : inner));
  };
  return visit(request, '');
}
