import { objectsAt, textAt } from '../../../base/json/paths.js';
import { isObject, type Json, type JsonObject, oncePerItem } from '../../../base/json/value.js';
import {
  type AskedCall,
  argsOf,
  lastAt,
  type ModelMessage,
  modelApi,
  modelMessage,
  resultValue,
  type ToolResult,
  textInBlocks,
} from './api.js';
import { withAllOutput } from './openai-chat.js';

const CALL = /_call$|^(?:mcp_approval_request|program)$/;
const OUTPUT = /_output$/;
/** For each event with a piece of an item, the field of the item that it extends. */
const EXTENDS: [RegExp, string][] = [
  [/_arguments\.delta$/, 'arguments'],
  [/_call_input\.delta$/, 'input'],
  [/\.output_text\.delta$/, 'content'],
];

const typeOf = (item: JsonObject): string => textAt(item, 'type') ?? '';

function replyOf(events: JsonObject[]): JsonObject {
  const last = lastAt(events, 'response');
  const summary = isObject(last) ? last : {};
  if (objectsAt(summary, 'output').length > 0) return summary;
  // The stream was cut before its summary, or the summary leaves the items out.
  const items = new Map<Json | undefined, JsonObject>();
  for (const event of events) {
    const place =
      event.output_index ?? textAt(event, 'item', 'id') ?? event.item_id ?? textAt(event, 'item', 'call_id');
    if (isObject(event.item)) items.set(place ?? items.size, { ...event.item });
    const [item, field] = [items.get(place), EXTENDS.find(([type]) => type.test(typeOf(event)))?.[1]];
    if (item && field) item[field] = (textAt(item, field) ?? '') + (textAt(event, 'delta') ?? '');
  }
  return { ...summary, output: [...items.values()] };
}

/** A call that waited for approval goes by the id of that request. A local shell's output has its call's id as `id`. */
function keyOf(item: JsonObject): string {
  return textAt(item.call_id ?? item.approval_request_id ?? item.id) ?? '';
}

function resultOf(item: JsonObject): ToolResult {
  return {
    key: keyOf(item),
    value: resultValue(
      item.output ?? item.outputs ?? item.results ?? item.result ?? item.tools ?? item.error,
    ),
    isError: item.status === 'failed' || Boolean(item.error),
  };
}

const messageOfItem = oncePerItem(messageOf);

function argsIn(item: JsonObject): JsonObject {
  const lists = ['actions', 'queries'].filter((name) => Array.isArray(item[name]));
  const given = item.arguments ?? item.input ?? item.action ?? item.operation ?? item.code;
  return { ...Object.fromEntries(lists.map((name) => [name, item[name] ?? null])), ...argsOf(given) };
}

function callsIn(reply: JsonObject): AskedCall[] {
  const items = objectsAt(reply, 'output');
  const outputs = items.filter((item) => OUTPUT.test(typeOf(item)));
  function ranByProvider(item: JsonObject): ToolResult | undefined {
    if (item.type === 'mcp_approval_request') return undefined;
    // A tool search on the server has no call id, and neither has its output.
    const kind = `${typeOf(item).replace(/_call$/, '')}_output`;
    const at = outputs.findIndex((one) => (item.call_id ? one.call_id === item.call_id : one.type === kind));
    const [output] = at === -1 ? [] : outputs.splice(at, 1);
    // Any other call with a call id is the agent's to answer.
    return output || !item.call_id ? resultOf(output ?? item) : undefined;
  }
  return items
    .filter((item) => CALL.test(typeOf(item)) || (item.name && (item.arguments ?? item.input)))
    .map((item) => {
      const name = textAt(item, 'name') ?? typeOf(item).replace(/_call$/, '');
      const namespace = textAt(item, 'namespace');
      const result = ranByProvider(item);
      const tool = namespace ? `${namespace}.${name}` : name;
      return { key: keyOf(item), tool, args: argsIn(item), ...(result && { result }) };
    });
}

function messageOf(item: JsonObject): ModelMessage[] {
  if (OUTPUT.test(typeOf(item))) return modelMessage('tool', '', [resultOf(item)]);
  // A call that is approved comes again in the reply, with its result.
  if (item.type === 'mcp_approval_response' && item.approve === false)
    return modelMessage('tool', '', [resultOf({ ...item, error: item.reason ?? 'not approved' })]);
  return item.role ? modelMessage(item.role, item.content) : [];
}

function partsOf(reply: JsonObject, type: string, field: string): Json[] {
  return objectsAt(reply, 'output').flatMap((item) => (item.type === type ? (item[field] ?? []) : []));
}

export const openAiResponses = modelApi({
  path: /\/responses(\/compact)?$/,
  laterPath: /\/responses\/(?!compact$|input_tokens$)([^/]+)(?:\/cancel)?$/,
  usage: {
    providerId: 'openai',
    flavor: 'responses',
    chargesIn: (reply) => withAllOutput(reply, 'input_tokens', 'output_tokens'),
  },
  knows: (piece) =>
    (Array.isArray(piece.output) && piece.output.every((item) => textAt(item, 'type'))) ||
    piece.object === 'response' ||
    typeOf(piece).startsWith('response.'),
  replyOf,
  callsIn,
  wordsIn(reply) {
    const said = partsOf(reply, 'message', 'content');
    return {
      text: textInBlocks(said) || textInBlocks(said, 'refusal'),
      reasoning:
        textInBlocks(partsOf(reply, 'reasoning', 'summary')) ||
        textInBlocks(partsOf(reply, 'reasoning', 'content')),
    };
  },
  messagesIn: (request) => [
    ...modelMessage('system', request.instructions),
    ...modelMessage('user', textAt(request, 'input')),
    ...objectsAt(request, 'input').flatMap(messageOfItem),
  ],
});
