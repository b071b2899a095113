import { entryOf } from '../../base/map-entry.js';
import type { ValuePair } from './value-pair.js';

/*
 * A bulk write may have one text in all its rows, and so that value has a pair for each row:
 *
 *   "ok" -> "a" (owner 1, item rows,0)    "ok" -> "b" (owner 2, item rows,1)    …    "ok" -> "z" (owner 9000, …)
 *
 * To choose for a field, `replacementAmong` needs the pairs of the field's own object and item. Of pairs that are alike
 * but for those, it asks only for the first, the last, and whether any has another target. The rest can be left out.
 */

const FEW = 8;

/** Places in the list of pairs. They are thinned out when they are more than `limit`. */
interface Group {
  places: number[];
  limit: number;
}

/** The places of pairs that are alike: the first, the first with another target, and the last. */
interface Kind {
  first: number;
  other?: number;
  last: number;
}

type Holder = Pick<ValuePair, 'owner' | 'item'>;

const groupNamesOf = ({ owner, item }: Holder): string[] => [
  '',
  ...(owner === undefined ? [] : [`owner ${owner}`]),
  ...(item === undefined ? [] : [`item ${item}`]),
  ...(owner === undefined || item === undefined ? [] : [`both ${item} ${owner}`]),
];

function kindOf(pair: ValuePair, place: number): string {
  const { name, noun, shape, since, until, isFallback, isLoose, owner, item, standsIn } = pair;
  const test = standsIn && (owner === undefined ? place : 'owned');
  const holds = [pair.isAnywhere(), owner === undefined, item === undefined, test];
  return JSON.stringify([name, noun, shape, since, until, isFallback, isLoose, holds]);
}

/** Of the many pairs of one value, the few that decide what takes its place. It follows the list as that grows. */
export class Shortlist {
  private readonly groups = new Map<string, Group>();
  private seen = 0;
  /** Some pair has its own test, which only a field with an owner can be known to fail. */
  private hasOwnedTests = false;

  constructor(private readonly pairs: readonly ValuePair[]) {}

  private thinOut(group: Group): void {
    const kinds = new Map<string, Kind>();
    for (const place of group.places) {
      const kind = entryOf(
        kinds,
        kindOf(this.pairs[place] as ValuePair, place),
        (): Kind => ({ first: place, last: place }),
      );
      if (this.pairs[place]?.to !== this.pairs[kind.first]?.to) kind.other ??= place;
      kind.last = place;
    }
    const kept = new Set(
      [...kinds.values()].flatMap(({ first, other = first, last }) => [first, other, last]),
    );
    group.places = group.places.filter((place) => kept.has(place));
    group.limit = 2 * kept.size + FEW;
  }

  private add(name: string, place: number): void {
    const group = this.groups.get(name);
    if (!group) this.groups.set(name, { places: [place], limit: FEW });
    else if (group.places.push(place) > group.limit) this.thinOut(group);
  }

  /** In the order of the whole list. */
  for(holder: Holder): readonly ValuePair[] {
    for (; this.seen < this.pairs.length; this.seen++) {
      const pair = this.pairs[this.seen] as ValuePair;
      this.hasOwnedTests ||= pair.standsIn !== undefined && pair.owner !== undefined;
      for (const name of groupNamesOf(pair)) this.add(name, this.seen);
    }
    const isThinned = 2 * (this.groups.get('')?.places.length ?? 0) < this.pairs.length;
    if (!isThinned || (this.hasOwnedTests && holder.owner === undefined)) return this.pairs;
    const places = new Set(groupNamesOf(holder).flatMap((name) => this.groups.get(name)?.places ?? []));
    return [...places].sort((a, b) => a - b).map((place) => this.pairs[place] as ValuePair);
  }
}
