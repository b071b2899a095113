import { messageOf } from '../../base/errors.js';
import type { JsonObject } from '../../base/json/value.js';
import { diffManifests, type ManifestChange } from '../../project/manifest/diff.js';
import type { Manifest } from '../../project/manifest/manifest.js';
import type { LiveApis } from '../../proxy/live/live-apis.js';
import type { Upstream } from '../../traffic/calls/call.js';
import type { Pin, Recording, Take } from '../../traffic/recordings/format.js';
import { pinFor } from '../../traffic/recordings/format.js';
import { listingPins } from '../../traffic/recordings/listings.js';
import { changesAtServer } from './mcp/server-tools.js';
import { withListsEdited } from './mcp/takes.js';
import type { ToolChanges } from './tool-changes.js';
import { hasOwnPin, toolsWithChange } from './tool-changes.js';

/** How a recording's tools differ from today's. */
export interface Move {
  /** By upstream. */
  changes: Map<string, ManifestChange[]>;
  /** The takes, with today's tools in the lists that servers gave. */
  takes: Take[];
  /** Servers that could not be asked for their tools. */
  faults: string[];
}

function fromFile(pinned: Manifest, current: Manifest, isOwn: boolean): ToolChanges {
  const changes = diffManifests(pinned, current);
  const [added, changed, removed] = [
    toolsWithChange(changes, 'added'),
    toolsWithChange(changes, 'changed'),
    toolsWithChange(changes, 'removed'),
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
      if (pinnedByList.has(name) && !(found && isOwn))
        found = await changesAtServer(recording, upstream, live);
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
