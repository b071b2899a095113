import type { JsonObject } from '../../base/json/value.js';
import type { ManifestChange } from '../../project/manifest/diff.js';
import type { RecordingHead } from '../../traffic/recordings/format.js';
import { pinFor } from '../../traffic/recordings/format.js';

export interface ListEdit {
  /** What stands in a listed tool's place: itself, its new definition, or nothing. */
  replace(tool: JsonObject): JsonObject[];
  added: JsonObject[];
}

export interface ToolChanges {
  changes: ManifestChange[];
  edit: ListEdit;
}

export function toolsWithChange(
  changes: readonly ManifestChange[],
  kind: ManifestChange['kind'],
): Set<unknown> {
  return new Set(changes.filter((change) => change.kind === kind).map(({ tool }) => tool));
}

/** A manifest that several upstreams share holds tools that one server never had. */
export function hasOwnPin({ pins, upstreams }: RecordingHead, upstream: string): boolean {
  const isOnly = upstreams.filter(({ kind }) => kind !== 'model').length === 1;
  return isOnly || pinFor(pins, upstream)?.upstream !== undefined;
}
