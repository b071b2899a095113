import { entryOf } from './map-entry.js';

/** The items by their keys, in their order. They are added to `groups`, where that is given. */
export function groupedBy<Item>(
  items: Iterable<Item>,
  keyOf: (item: Item) => string,
  groups = new Map<string, Item[]>(),
): Map<string, Item[]> {
  for (const item of items) entryOf(groups, keyOf(item), (): Item[] => []).push(item);
  return groups;
}
