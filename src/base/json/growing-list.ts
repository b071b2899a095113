import { firstAbove } from '../bisect.js';
import { CLOSE_LIST, CLOSE_OBJECT, COMMA, endOfString, OPEN_LIST, OPEN_OBJECT, QUOTE } from './marks.js';

/*
 * A request to a model is the request before it with a few more messages. Work on a message need not be done again
 * where the list starts with the same bytes:
 *
 *   turn 1   {"model":"m","messages":[ A, B ],"tools":…}
 *   turn 2   {"model":"m","messages":[ A, B, C, D ],"tools":…}     A is known; B is not, as no comma closed it
 *   turn 3   {"model":"m","messages":[ A, B, C, D, E, F ],"tools":…}     A, B and C are known
 */

const LIST_NAME = /"(?:messages|input|contents)"\s*:\s*$/;
const NAME_REACH = 24;
/** A shorter body is quicker to go through again. A longer one is too much to keep. */
const [MIN_BYTES, MAX_BYTES] = [2 ** 13, 2 ** 23];
/** Conversations may run side by side. */
const MOST_KEPT = 8;

function listStart(bytes: Buffer): number | undefined {
  if (bytes[0] !== OPEN_OBJECT) return undefined;
  for (let [at, depth] = [0, 0]; at < bytes.length; at++) {
    const byte = bytes[at];
    if (byte === QUOTE) at = endOfString(bytes, at);
    else if (byte === CLOSE_LIST || byte === CLOSE_OBJECT) depth--;
    else if (byte === OPEN_OBJECT) depth++;
    else if (byte === OPEN_LIST && ++depth === 2)
      if (LIST_NAME.test(bytes.toString('latin1', Math.max(0, at - NAME_REACH), at))) return at + 1;
  }
  return undefined;
}

/** A body, cut around the items of its list. The last item has no comma, and counts as part of the tail. */
export class CutList {
  /** `ends` has, for each item, how far its comma ends from `start`. Those that it lacks are added. */
  private constructor(
    readonly bytes: Buffer,
    readonly start: number,
    readonly ends: number[],
  ) {
    for (let [at, depth] = [this.offsetOf(ends.length), 0]; at < bytes.length && depth >= 0; at++) {
      const byte = bytes[at];
      if (byte === QUOTE) at = endOfString(bytes, at);
      else if (byte === OPEN_LIST || byte === OPEN_OBJECT) depth++;
      else if (byte === CLOSE_LIST || byte === CLOSE_OBJECT) depth--;
      else if (byte === COMMA && depth === 0) ends.push(at + 1 - start);
    }
  }

  static of(bytes: Buffer, start = listStart(bytes), knownEnds: number[] = []): CutList | undefined {
    return start === undefined ? undefined : new CutList(bytes, start, knownEnds);
  }

  /** Where an item starts, or the tail. */
  offsetOf(item: number): number {
    return this.start + (this.ends[item - 1] ?? 0);
  }

  /** The head, each item with its comma, and the tail. */
  pieces(): Buffer[] {
    const cuts = [0, this.start, ...this.ends.map((end) => this.start + end)];
    return cuts.map((cut, at) => this.bytes.subarray(cut, cuts[at + 1]));
  }

  /** How many of its items another list starts with. */
  itemsIn(other: Buffer, start: number): number {
    const differs = (end: number): number =>
      Number(
        start + end > other.length ||
          this.bytes.compare(other, start, start + end, this.start, this.start + end) !== 0,
      );
    return differs(this.ends.at(-1) ?? 0) ? firstAbove(this.ends, 0, differs) : this.ends.length;
  }
}

export interface GrownList<Note> {
  list: CutList;
  /** What was noted of the items that it starts with. */
  known: Note[];
  /** Takes a note on each item, for the next turn. */
  keep(notes: Note[]): void;
}

/** The latest turn of each of a few conversations, with a note on each of its items. */
export class GrowingLists<Note> {
  private turns: { list: CutList; notes: Note[] }[] = [];

  /** Undefined for a body that is no long conversation. */
  find(bytes: Buffer): GrownList<Note> | undefined {
    const start = bytes.length >= MIN_BYTES && bytes.length < MAX_BYTES ? listStart(bytes) : undefined;
    if (start === undefined) return undefined;
    const counts = this.turns.map(({ list }) => list.itemsIn(bytes, start));
    const count = Math.max(0, ...counts);
    const earlier = this.turns[counts.lastIndexOf(count)];
    const list = CutList.of(bytes, start, earlier?.list.ends.slice(0, count)) as CutList;
    const keep = (notes: Note[]): void => {
      // Another conversation shares no more than its first messages.
      const isContinued = count * 2 > (earlier?.notes.length ?? 0);
      const others = this.turns.filter((turn) => !isContinued || turn !== earlier);
      this.turns = [...others, { list, notes }].slice(-MOST_KEPT);
    };
    return list.ends.length > 0 ? { list, known: earlier?.notes.slice(0, count) ?? [], keep } : undefined;
  }
}
