import { EXIT_FINDING, ToolreelError } from '../../base/errors.js';
import { describeChange, diffManifests } from '../../project/manifest/diff.js';
import type { ListPage } from '../../project/manifest/listing.js';
import { firstListing } from '../../project/manifest/listing.js';
import type { Manifest } from '../../project/manifest/manifest.js';
import { PROTOCOLS } from '../calls/protocols.js';
import type { Pin, Recording, TakeFile } from './format.js';
import { pinFor } from './format.js';

const MAX_CHANGES_SHOWN = 20;
const TAKE_READERS = PROTOCOLS.flatMap(({ takes }) => takes ?? []);
const pagesByTake = new WeakMap<TakeFile, Map<string, ListPage[]>>();

/** The pages in which servers listed their tools during a take, by upstream. */
export function listPagesIn(take: TakeFile): ReadonlyMap<string, ListPage[]> {
  const known = pagesByTake.get(take);
  if (known) return known;
  const pages = new Map<string, ListPage[]>();
  take.calls.forEach((call, position) => {
    const page = TAKE_READERS.map((reader) => reader.listPageAt(take, position)).find(Boolean);
    if (page && !pages.get(call.upstream)?.push(page)) pages.set(call.upstream, [page]);
  });
  pagesByTake.set(take, pages);
  return pages;
}

/** The tools that a server first listed in each take that asked, oldest first. */
export function recordedListings(takes: readonly TakeFile[], upstream: string): Manifest[] {
  return takes.flatMap((take) => firstListing(listPagesIn(take).get(upstream) ?? []) ?? []);
}

/** The listings that pin these takes, by upstream: the newest of each, unless a manifest has its tools. */
export function listingPins(takes: readonly TakeFile[], pins: readonly Pin[]): Map<string, Manifest> {
  const found = new Map<string, Manifest>();
  for (const [upstream, pages] of takes.toReversed().flatMap((take) => [...listPagesIn(take)])) {
    const listing = found.has(upstream) ? undefined : firstListing(pages);
    const given = new Set(pinFor(pins, upstream)?.manifest.tools.map(({ name }) => name));
    if (listing && !listing.tools.some(({ name }) => given.has(name))) found.set(upstream, listing);
  }
  return found;
}

/** How a take's listings differ from the pinned ones. */
export function listingChanges(pinned: ReadonlyMap<string, Manifest>, take: TakeFile): string[] {
  const changes = [...pinned].flatMap(([upstream, before]) => {
    const [after] = recordedListings([take], upstream);
    if (!after || after.hash === before.hash) return [];
    return diffManifests(before, after).map((change) => `${upstream}: ${describeChange(change)}`);
  });
  return changes.slice(0, MAX_CHANGES_SHOWN);
}

/** Throws when the takes of one recording were made under different listings, as after merging two branches. */
export function checkListings({ name, head, takes }: Recording): void {
  const pinned = listingPins(takes, head.pins);
  for (const take of takes) {
    const changes = listingChanges(pinned, take);
    if (changes.length === 0) continue;
    throw new ToolreelError(
      'pin_changed',
      [
        `take ${take.id} of "${name}" was made under another tools/list than its newest take:`,
        ...changes,
      ].join('\n'),
      `Delete the take, or record again with: toolreel record ${name} --fresh`,
      { exitCode: EXIT_FINDING },
    );
  }
}
