import { messageOf } from '../../../base/errors.js';
import type { JsonObject } from '../../../base/json/value.js';
import { isObject } from '../../../base/json/value.js';
import { describeChange, diffManifests } from '../../../project/manifest/diff.js';
import { manifestFromTools } from '../../../project/manifest/tools.js';
import type { LiveApis } from '../../../proxy/live/live-apis.js';
import type { Upstream } from '../../../traffic/calls/call.js';
import type { Resolver } from '../../../traffic/calls/resolver.js';
import { mcp } from '../../../traffic/mcp/protocol.js';
import type { Recording } from '../../../traffic/recordings/format.js';
import { pinFor } from '../../../traffic/recordings/format.js';
import { recordedListings } from '../../../traffic/recordings/listings.js';
import type { PinFinding } from '../drift/report.js';
import { pinFinding } from '../drift/report.js';
import type { ToolChanges } from '../tool-changes.js';
import { hasOwnPin, toolsWithChange } from '../tool-changes.js';
import { lastRequestTo } from './takes.js';

/** Asks an MCP server how its tools differ from the recorded lists. */
export async function changesAtServer(
  { takes }: Recording,
  upstream: Upstream,
  live: LiveApis,
): Promise<ToolChanges | undefined> {
  const request = lastRequestTo(takes, upstream);
  if (!request) return undefined;
  const listed = (await live.listTools(mcp, upstream, request)).filter(isObject);
  const manifest = manifestFromTools(listed);
  // Every take's list, not only the newest: a repin that was interrupted has moved some.
  const changes = recordedListings(takes, upstream.name).flatMap((listing) =>
    diffManifests(listing, manifest),
  );
  const removed = toolsWithChange(changes, 'removed');
  const tools = new Map(listed.map((tool) => [tool.name, tool]));
  const replace = (tool: JsonObject): JsonObject[] =>
    removed.has(tool.name) ? [] : [tools.get(tool.name) ?? tool];
  return { changes, edit: { replace, added: listed } };
}

/** What an MCP server lists today, against the pin. Any other upstream has no finding. */
export async function serverDrift(
  { head, takes }: Recording,
  resolver: Resolver,
  live: LiveApis,
): Promise<PinFinding[]> {
  const { upstream } = resolver;
  if (upstream.kind !== 'mcp' && recordedListings(takes, upstream.name).length === 0) return [];
  const subject = `tools/list of ${upstream.name}`;
  const inFile = hasOwnPin(head, upstream.name) ? pinFor(head.pins, upstream.name)?.manifest : undefined;
  const pinned = recordedListings(takes, upstream.name).at(-1) ?? inFile;
  const request = lastRequestTo(takes, upstream);
  if (!request) return [];
  if (!pinned) return [{ subject, status: 'skipped', details: ['no list of its tools was recorded'] }];
  try {
    const listed = manifestFromTools(await live.listTools(mcp, upstream, request));
    resolver.learnTools(listed.tools);
    return [pinFinding(subject, diffManifests(pinned, listed).map(describeChange))];
  } catch (error) {
    return [{ subject, status: 'failed', details: [messageOf(error)] }];
  }
}
