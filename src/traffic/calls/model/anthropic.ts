import { objectAt, objectsAt, textAt } from '../../../base/json/paths.js';
import { isObject, type Json, type JsonObject, valueAt } from '../../../base/json/value.js';
import {
  type AskedCall,
  argsOf,
  blockMessageReader,
  modelApi,
  modelMessage,
  resultValue,
  type ToolResult,
  textInBlocks,
} from './api.js';

/** For each field of a delta, the field of its block that it extends. */
const EXTENDS = { partial_json: 'input', text: 'text', thinking: 'thinking' };

function replyOf(events: JsonObject[]): JsonObject {
  const start = events.find(({ type }) => type === 'message_start')?.message;
  const blocks = new Map<Json | undefined, JsonObject>();
  const counts = new Map<string, Json>();
  for (const event of events) {
    if (isObject(event.content_block)) blocks.set(event.index, { ...event.content_block });
    const block = blocks.get(event.index);
    for (const [from, to] of Object.entries(EXTENDS)) {
      const piece = textAt(event, 'delta', from);
      if (block && piece) block[to] = (textAt(block, to) ?? '') + piece;
    }
    // Counts are running totals, so a later one replaces an earlier one.
    const usage = event.usage ?? valueAt(event, 'message', 'usage');
    for (const [name, count] of Object.entries(usage ?? {})) if (count !== null) counts.set(name, count);
  }
  const isWhole = events.some(({ type }) => type === 'message_delta' || type === 'message_stop');
  return {
    model: textAt(start, 'model') ?? null,
    usage: isWhole ? Object.fromEntries(counts) : null,
    // A call that the model's own code makes comes whole in the first event.
    content: [...objectsAt(start, 'content'), ...blocks.values()],
  };
}

function resultsAmong(blocks: JsonObject[]): ToolResult[] {
  return blocks
    .filter((block) => textAt(block, 'type')?.endsWith('tool_result'))
    .map((block) => ({
      key: textAt(block, 'tool_use_id') ?? '',
      value: resultValue(block.content),
      isError: block.is_error === true || /_error$/.test(textAt(block, 'content', 'type') ?? ''),
    }));
}

const messageOf = blockMessageReader(resultsAmong);

function callsIn(reply: JsonObject): AskedCall[] {
  const blocks = objectsAt(reply, 'content');
  const ranByProvider = new Map(resultsAmong(blocks).map((result) => [result.key, result]));
  return blocks
    .filter((block) => textAt(block, 'type')?.endsWith('tool_use') || (block.name && block.input))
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

/** The top-level counts leave out a compaction, and the work of an advisor or of a model that declined. */
function chargesIn(reply: JsonObject): JsonObject[] {
  const iterations = objectsAt(reply, 'usage', 'iterations');
  const charges = iterations.map((usage) => ({ model: usage.model ?? null, usage }));
  if (!iterations.some(({ type }) => type === 'message' || type === 'fallback_message'))
    return [reply, ...charges];
  const server_tool_use = objectAt(reply, 'usage', 'server_tool_use');
  return [...charges, { usage: { input_tokens: 0, output_tokens: 0, server_tool_use } }];
}

export const anthropic = modelApi({
  // Also as Bedrock and Vertex AI serve it.
  path: /(\/messages|\/invoke(-with-response-stream)?|:(streamR|r)awPredict)$/,
  usage: { providerId: 'anthropic', flavor: 'default', chargesIn },
  knows: (piece) =>
    (Array.isArray(piece.content) && piece.content.every((block) => textAt(block, 'type'))) ||
    /^(message|content_block)_/.test(textAt(piece, 'type') ?? ''),
  replyOf,
  callsIn,
  wordsIn: ({ content }) => ({ text: textInBlocks(content), reasoning: textInBlocks(content, 'thinking') }),
  messagesIn: (request) => [
    ...modelMessage('system', request.system),
    ...objectsAt(request, 'messages').flatMap(messageOf),
  ],
});
