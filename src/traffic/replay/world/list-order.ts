import type { FieldPath, MessageField } from '../../values/fields.js';
import { momentIn } from '../../values/times.js';
import { isDistinctive, looksMinted, namesIdentity } from '../../values/vocabulary.js';

/*
 * A list that is sorted by a random id has another order in each take, and that order is as minted as the ids are:
 *
 *   mine     [{ id: "1f…", name: "bug" },  { id: "c4…", name: "docs" }]
 *   theirs   [{ id: "07…", name: "docs" }, { id: "9a…", name: "bug" }]     is compared as [bug, docs]
 */

interface ListItem {
  id?: string;
  /** What it holds beside minted values. */
  content: string[];
}

const isRandomId = ({ name, value }: MessageField): boolean =>
  namesIdentity(name) && isDistinctive(value) && looksMinted(value);

/** The path of the list whose item has this field. */
function listOf({ path, name }: MessageField): FieldPath | undefined {
  const at = path
    .slice(0, Math.max(0, path.lastIndexOf(name)))
    .findLastIndex((step) => typeof step === 'number');
  return at === -1 ? undefined : path.slice(0, at);
}

const indexIn = (list: FieldPath, { path }: MessageField): number | undefined => {
  const index = path[list.length];
  return typeof index === 'number' && list.every((step, at) => path[at] === step) ? index : undefined;
};

function itemsOf(list: FieldPath, fields: readonly MessageField[]): ListItem[] {
  const items: ListItem[] = [];
  for (const field of fields) {
    const index = indexIn(list, field);
    if (index === undefined) continue;
    const item = items[index] ?? { content: [] };
    items[index] = item;
    if (isRandomId(field)) item.id ??= field.value;
    else if (!looksMinted(field.value) && momentIn(field.value) === undefined) item.content.push(field.value);
  }
  return Array.from(items, (item) => item ?? { content: [] });
}

/** Whether the ids rise or fall throughout. Undefined where they do neither. */
function directionOf(items: readonly ListItem[]): boolean | undefined {
  if (items.some(({ id }) => id === undefined)) return undefined;
  const rises = items.slice(1).map(({ id }, at) => String(items[at]?.id) < String(id));
  return new Set(rises).size === 1 ? rises[0] : undefined;
}

/** For each of their items, the place of its like among mine. */
function placesAmong(mine: readonly ListItem[], theirs: readonly ListItem[]): number[] | undefined {
  const direction = directionOf(mine);
  if (direction === undefined || direction !== directionOf(theirs) || mine.length !== theirs.length)
    return undefined;
  const free = new Map<string, number[]>();
  for (const [at, { content }] of mine.entries())
    if (!free.get(content.join())?.push(at)) free.set(content.join(), [at]);
  const places = theirs.map(({ content }) => free.get(content.join())?.shift() ?? -1);
  return places.includes(-1) ? undefined : places;
}

/** A few lists are enough for any one answer, and each costs a pass over it. */
const MAX_LISTS = 4;

/** Their fields, with the items of each list that is sorted by a random id moved to where mine have them. */
export function inMyOrder(
  mine: readonly MessageField[],
  theirs: readonly MessageField[],
): readonly MessageField[] {
  const paths = mine
    .filter(isRandomId)
    .map(listOf)
    .filter((path) => path !== undefined);
  const lists = new Map(paths.map((path) => [JSON.stringify(path), path]));
  return [...lists.values()].slice(0, MAX_LISTS).reduce((fields, list) => {
    const places = placesAmong(itemsOf(list, mine), itemsOf(list, fields));
    if (!places) return fields;
    return fields.map((field) => {
      const place = places[indexIn(list, field) ?? -1];
      return place === undefined ? field : { ...field, path: field.path.with(list.length, place) };
    });
  }, theirs);
}
