/** The items by their keys, in their order. They are added to `groups`, where that is given. */
export function groupedBy<Item>(
  items: Iterable<Item>,
  keyOf: (item: Item) => string,
  groups = new Map<string, Item[]>(),
): Map<string, Item[]> {
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.get(key)?.push(item)) groups.set(key, [item]);
  }
  return groups;
}
