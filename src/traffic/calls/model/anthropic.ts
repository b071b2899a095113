import { objectsAt, textAt } from '../../../base/json/paths.js';
import { isObject, type Json, type JsonObject, valueAt } from '../../../base/json/value.js';
import { type AskedCall, argsOf, type ModelApi, resultValue, type ToolResult } from './api.js';

function replyOf(events: JsonObject[]): JsonObject {
  const start = events.find(({ type }) => type === 'message_start')?.message;
  const blocks = new Map<Json | undefined, JsonObject>();
  const counts = new Map<string, Json>();
  for (const event of events) {
    if (isObject(event.content_block)) blocks.set(event.index, { ...event.content_block });
    const block = blocks.get(event.index);
    const piece = textAt(event, 'delta', 'partial_json');
    if (block && piece) block.input = (textAt(block, 'input') ?? '') + piece;
    // Counts are running totals, so a later one replaces an earlier one.
    const usage = event.usage ?? valueAt(event, 'message', 'usage');
    for (const [name, count] of Object.entries(usage ?? {})) if (count !== null) counts.set(name, count);
  }
  const isWhole = events.some(({ type }) => type === 'message_delta');
  return {
    model: textAt(start, 'model') ?? null,
    usage: isWhole ? Object.fromEntries(counts) : null,
    content: [...blocks.values()],
  };
}

function resultsAmong(blocks: JsonObject[]): ToolResult[] {
  return blocks
    .filter((block) => textAt(block, 'type')?.endsWith('tool_result'))
    .map((block) => ({
      key: textAt(block, 'tool_use_id') ?? '',
      value: resultValue(block.content),
      isError: block.is_error === true,
    }));
}

function callsIn(reply: JsonObject): AskedCall[] {
  const blocks = objectsAt(reply, 'content');
  const ranByProvider = new Map(resultsAmong(blocks).map((result) => [result.key, result]));
  return blocks
    .filter((block) => textAt(block, 'type')?.endsWith('tool_use'))
    .map((block) => {
      const key = textAt(block, 'id') ?? '';
      return {
        key,
        tool: textAt(block, 'name') ?? '',
        args: argsOf(block.input),
        result: ranByProvider.get(key),
      };
    });
}

export const anthropic: ModelApi = {
  // Also as Bedrock and Vertex AI serve it.
  path: /(\/messages|\/invoke(-with-response-stream)?|:(streamR|r)awPredict)$/,
  usage: { providerId: 'anthropic', flavor: 'default' },
  replyOf,
  callsIn,
  resultsIn: (request) =>
    resultsAmong(objectsAt(request, 'messages').flatMap((message) => objectsAt(message, 'content'))),
};
