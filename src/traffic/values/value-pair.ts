import type { MessageField } from './fields.js';
import { UNCLEAR } from './serial-ids.js';
import { itemOf, ownerOf, shapeOf } from './subject.js';
import { travellingName } from './vocabulary.js';

/** One value, and what takes its place. */
export interface ValuePair {
  from: string;
  to: string;
  /** A field or header of this name holds the value, however short that is. */
  name: string;
  /** So does the path segment after this noun. */
  noun?: string;
  /** Whether it is the same value in any field, and inside longer texts. It is asked only when that matters. */
  isAnywhere(): boolean;
  /** Which fields hold it, where their name alone does not say. */
  standsIn?(field: MessageField): boolean;
  /** The object that it belongs to, for a value that several have. */
  owner?: string;
  /** Which item of a list had it, where one call has the same value in several. */
  item?: string;
  /** The names of that object's fields. Another object with the same ones has a short value of its own. */
  shape?: string;
  /** It counts only while the value has no other pair. */
  isFallback?: boolean;
  /** The calls that it holds for, by their position. */
  since?: number;
  until?: number;
  /** Where it has several partners and no owner tells which, the first will do, as for a time. */
  isLoose?: boolean;
  /** For two digests: the bytes that they are of. An answer that is the one becomes the other. */
  bodies?: { from: Buffer; to: Buffer };
}

/** One call gave both to the same field. */
const areRivals = (one: ValuePair, other: ValuePair): boolean =>
  !one.isLoose && one.since === other.since && one.name === other.name && one.to !== other.to;

/** What takes a value's place in a field, of the pairs that it has. It is marked `UNCLEAR` where they leave that open. */
export function replacementAmong(
  known: readonly ValuePair[],
  field: MessageField,
  position: number,
  fits: (pair: ValuePair) => boolean,
): string | undefined {
  const holds = (pair: ValuePair): boolean =>
    (pair.since ?? 0) <= position && position <= (pair.until ?? position);
  const fitting = known.filter((pair) => holds(pair) && fits(pair));
  const owner = fitting.some((pair) => pair.owner !== undefined) ? ownerOf(field) : undefined;
  const isOwned = (pair: ValuePair): boolean => owner !== undefined && pair.owner === owner;
  const ownItem = fitting.some(({ item }) => item !== undefined) ? itemOf(field) : undefined;
  // A later list may have another order, so an object's id counts for more than its place.
  const placed = fitting.some(isOwned) ? fitting.filter(isOwned) : fitting;
  const isInItem = ownItem !== undefined && placed.some(({ item }) => item === ownItem);
  const all = isInItem ? fitting.filter(({ item }) => item === undefined || item === ownItem) : fitting;
  const pairs = all.every(({ isFallback }) => isFallback) ? all : all.filter(({ isFallback }) => !isFallback);
  const [first] = pairs;
  if (!first) return undefined;
  const [owned, name] = [pairs.filter(isOwned), travellingName(field.name)];
  const latest = owned.findLast((pair) => pair.name === name) ?? owned.at(-1);
  if (latest) return owned.some((pair) => areRivals(pair, latest)) ? UNCLEAR + latest.from : latest.to;
  const isAnothers = (pair: ValuePair): boolean =>
    pair.owner !== undefined && pair.shape === shapeOf(field) && !pair.isAnywhere();
  if (pairs.every(isAnothers)) return undefined;
  if (first.isLoose || pairs.every(({ to }) => to === first.to)) return first.to;
  const [own, other] = new Set(pairs.filter(({ since }) => since === position).map(({ to }) => to));
  return own === undefined || other !== undefined ? UNCLEAR + first.from : own;
}
