import { messageOf } from '../../base/errors.js';
import { isObject, type JsonObject } from '../../base/json/value.js';
import { diffManifests, type ManifestChange } from '../../project/manifest/diff.js';
import type { Manifest } from '../../project/manifest/manifest.js';
import { manifestFromTools } from '../../project/manifest/tools.js';
import type { Upstream } from '../../traffic/calls/call.js';
import type { Pin, Recording, Take } from '../../traffic/recordings/format.js';
import { pinFor } from '../../traffic/recordings/format.js';
import { listingPins, recordedListings } from '../../traffic/recordings/listings.js';
import type { LiveApis } from './live-apis.js';
import { hasOwnPin, type ListEdit, lastRequestTo, withListsEdited } from './mcp-takes.js';

/** How a recording's tools differ from today's. */
export interface Move {
  /** By upstream. */
  changes: Map<string, ManifestChange[]>;
  /** The takes, with today's tools in their MCP lists. */
  takes: Take[];
  /** MCP servers that could not be asked for their tools. */
  faults: string[];
}

interface Found {
  changes: ManifestChange[];
  edit: ListEdit;
}

function namesOf(changes: readonly ManifestChange[], kind: ManifestChange['kind']): Set<unknown> {
  return new Set(changes.filter((change) => change.kind === kind).map(({ tool }) => tool));
}

function fromFile(pinned: Manifest, current: Manifest, isOwn: boolean): Found {
  const changes = diffManifests(pinned, current);
  const [added, changed, removed] = [
    namesOf(changes, 'added'),
    namesOf(changes, 'changed'),
    namesOf(changes, 'removed'),
  ];
  const tools = new Map<unknown, JsonObject>(
    current.tools.map(({ name, description, inputSchema, outputSchema }) => [
      name,
      { name, description, inputSchema, ...(outputSchema && { outputSchema }) },
    ]),
  );
  const replace = (tool: JsonObject): JsonObject[] => {
    const { outputSchema: _old, ...rest } = tool;
    if (removed.has(tool.name)) return [];
    return [changed.has(tool.name) ? { ...rest, ...tools.get(tool.name) } : tool];
  };
  return {
    changes,
    edit: { replace, added: isOwn ? [...tools.values()].filter(({ name }) => added.has(name)) : [] },
  };
}

async function fromServer(
  { takes }: Recording,
  upstream: Upstream,
  live: LiveApis,
): Promise<Found | undefined> {
  const request = lastRequestTo(takes, upstream);
  if (!request) return undefined;
  const listed = (await live.listTools(upstream, request)).filter(isObject);
  const manifest = manifestFromTools(listed);
  // Every take's list, not only the newest: a repin that was interrupted has moved some.
  const changes = recordedListings(takes, upstream.name).flatMap((listing) =>
    diffManifests(listing, manifest),
  );
  const removed = namesOf(changes, 'removed');
  const tools = new Map(listed.map((tool) => [tool.name, tool]));
  const replace = (tool: JsonObject): JsonObject[] =>
    removed.has(tool.name) ? [] : [tools.get(tool.name) ?? tool];
  return { changes, edit: { replace, added: listed } };
}

/** A manifest file speaks for the tools that it has. Only a server that is pinned by its recorded list is asked. */
export async function moveOf(
  recording: Recording,
  upstreams: readonly Upstream[],
  pins: Pin[],
  live: LiveApis,
): Promise<Move> {
  const { head, takes } = recording;
  const move: Move = { changes: new Map(), takes, faults: [] };
  const pinnedByList = listingPins(takes, head.pins);
  for (const upstream of upstreams.filter(({ kind }) => kind !== 'model')) {
    const { name } = upstream;
    const [pinned, current] = [pinFor(head.pins, name), pinFor(pins, name)];
    const isOwn = hasOwnPin(head, name);
    // A first manifest for such a server takes over from its list.
    const earlier = pinned?.manifest ?? (isOwn ? pinnedByList.get(name) : undefined);
    let found = earlier && current && fromFile(earlier, current.manifest, isOwn);
    try {
      if (pinnedByList.has(name) && !(found && isOwn)) found = await fromServer(recording, upstream, live);
    } catch (error) {
      move.faults.push(`the tools of "${name}" stay as they were recorded: ${messageOf(error)}`);
    }
    if (!found || found.changes.length === 0) continue;
    const { changes, edit } = found;
    move.changes.set(name, changes);
    move.takes = move.takes.map((take) => withListsEdited(take, name, edit));
  }
  return move;
}
