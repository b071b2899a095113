import { hashedManifest } from './hash.js';
import type { Manifest, ToolDefinition } from './manifest.js';

/** One page of the tools that a server lists itself. */
export interface ListPage {
  tools: ToolDefinition[];
  isFirst: boolean;
  isLast: boolean;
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
