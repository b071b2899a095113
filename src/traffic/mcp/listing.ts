import { ToolreelError } from '../../base/errors.js';
import { type Json, type JsonObject, valueAt } from '../../base/json/value.js';
import { hashedManifest } from '../../project/manifest/hash.js';
import type { Manifest, ToolDefinition } from '../../project/manifest/manifest.js';
import { manifestFromTools } from '../../project/manifest/tools.js';
import type { WireResponse } from '../calls/wire.js';
import { isReply, messagesIn, paramsOf } from './messages.js';

/** One answer to `tools/list`. */
export interface ListPage {
  tools: ToolDefinition[];
  isFirst: boolean;
  isLast: boolean;
}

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

/** The first whole listing. Later ones may differ for good reason, as when a call unlocks more tools. */
export function firstListing(pages: readonly ListPage[]): Manifest | undefined {
  const end = pages.findIndex(({ isLast }) => isLast);
  const start = pages.slice(0, end + 1).findLastIndex(({ isFirst }) => isFirst);
  if (start === -1) return undefined;
  const tools = pages.slice(start, end + 1).flatMap((page) => page.tools);
  return hashedManifest({ tools: [...new Map(tools.map((tool) => [tool.name, tool])).values()] });
}

/** The given manifest, with the hints and the tools that only the server's own list has. */
export function withListedTools(
  given: Manifest | undefined,
  listed: ReadonlyMap<string, ToolDefinition>,
): Manifest {
  if (!given) return hashedManifest({ tools: [...listed.values()] });
  const hinted = given.tools.map((tool) => ({
    ...tool,
    readOnly: tool.readOnly ?? listed.get(tool.name)?.readOnly,
  }));
  const known = new Set(given.tools.map(({ name }) => name));
  return { ...given, tools: [...hinted, ...[...listed.values()].filter(({ name }) => !known.has(name))] };
}
