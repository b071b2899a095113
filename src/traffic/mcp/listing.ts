import { ToolreelError } from '../../base/errors.js';
import { type Json, type JsonObject, valueAt } from '../../base/json/value.js';
import type { ListPage } from '../../project/manifest/listing.js';
import type { ToolDefinition } from '../../project/manifest/manifest.js';
import { manifestFromTools } from '../../project/manifest/tools.js';
import type { WireResponse } from '../calls/wire.js';
import { isReply, messagesIn, paramsOf } from './messages.js';

/** A tool that cannot be read tells nothing; calls to it are still recorded. */
function definitionOf(tool: Json): ToolDefinition[] {
  try {
    return manifestFromTools([tool]).tools;
  } catch (error) {
    if (error instanceof ToolreelError) return [];
    throw error;
  }
}

export function listPage(request: JsonObject, response: WireResponse): ListPage | undefined {
  const result = messagesIn(response).find(({ value }) => isReply(value) && value.id === request.id)?.value
    .result;
  const tools = valueAt(result, 'tools');
  if (!Array.isArray(tools)) return undefined;
  return {
    tools: tools.flatMap(definitionOf),
    isFirst: typeof paramsOf(request).cursor !== 'string',
    isLast: typeof valueAt(result, 'nextCursor') !== 'string',
  };
}
