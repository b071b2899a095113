import type { MessageField } from './fields.js';
import { PairLists } from './pair-lists.js';
import type { CallSubject, RenamedCall } from './subject.js';
import { ownerNameOf } from './subject.js';
import { idNameOf, isRelation, isShownNumber, mayPrecedeId, namesQuantity, nounIn } from './vocabulary.js';

/*
 * A small number is an id only by where it stands. Say that comment 8 of one take is comment 7 of another:
 *
 *   /issues/comments/8   "comment_id": 8   "see comment 8"      the id, so it becomes 7
 *   "quantity": 8        /users/8          "8 boxes"            something else, so it stays
 *   "pinned": 8          "see #8"          /issues/comments/7   not clear, so the call misses
 *
 * The last is not clear because 7 now means the other comment.
 */

/** Stands before a value that can neither be renamed nor left with certainty. */
export const UNCLEAR = '\ufff9';

/** What a number is the id of, by its place. */
export interface IdPlace {
  /** Empty when the place does not say. */
  noun: string;
  /** `path` where a link or a text has it, since those do not say which of a thing's ids they use. */
  idField: string;
  label?: string;
  /** The noun is the call's own, and the id may be another thing's, as in `add_comment({ id })`. */
  isGuessed?: boolean;
}

export interface SerialPair extends IdPlace {
  from: string;
  /** The same as `from` for an id that both takes share. */
  to: string;
  /** The position of the write that made it. Before that, the number in a doubtful place is something else. */
  since?: number;
}

export const IN_PATH = 'path';
/** A whole number in a text, with the word or mark before it, and whether a word follows. */
const NUMBER_IN_TEXT =
  /(?:([a-z]+)[\s:=/"'-]{1,4})?(#|\bno\. ?)?(?<!\d[.,:/-]|[$€£])\b(\d{1,6})\b(?![.,:/-]\d)(?=( [a-z])?)/gi;

export const isSerial = (value: string): boolean => /^\d{1,6}$/.test(value);

/** Undefined for a field that holds no id, such as a count. */
export function idPlaceOf(field: MessageField, subject: CallSubject): IdPlace | undefined {
  const { name, form, path, value } = field;
  if (form === 'segment') return { noun: nounIn(name), idField: IN_PATH };
  const idName = idNameOf(name);
  if (!idName) {
    const isListed = typeof path.at(-1) === 'number' && name.endsWith('s');
    return isListed || !name.endsWith('s') ? { noun: nounIn(name), idField: '' } : undefined;
  }
  if (idName.noun) return idName;
  const above = path
    .slice(0, path.lastIndexOf(name))
    .findLast((step) => typeof step === 'string' && nounIn(step));
  const own = subject.target?.id === value ? subject.target.noun : subject.noun;
  return {
    ...idName,
    noun: above ? nounIn(String(above)) : own,
    label: ownerNameOf(field),
    isGuessed: !above,
  };
}

/** The small ids of one take, and what each is called in another. */
export class SerialIds {
  private readonly byFrom = new PairLists<SerialPair>();
  private readonly byTo = new PairLists<SerialPair>();
  /** By noun: which of its ids its links use. */
  private readonly linkedBy = new Map<string, string>();

  /** `kinds` are the nouns that the API's own paths and tools have. Two of them are never the same thing. */
  constructor(private readonly kinds: ReadonlySet<string>) {}

  add(pair: SerialPair): void {
    this.byFrom.add(pair.from, pair);
    this.byTo.add(pair.to, pair);
    const fitting = pair.idField === IN_PATH ? this.namedIds(pair) : [];
    const [only, other] = new Set(fitting.map(({ idField }) => idField));
    if (only && !other) this.linkedBy.set(pair.noun, only);
  }

  /** Later pairs must be taken back first. */
  takeBack({ from, to }: SerialPair): void {
    this.byFrom.takeBack(from);
    this.byTo.takeBack(to);
  }

  private namedIds({ from, to, noun }: SerialPair): SerialPair[] {
    return this.byFrom
      .get(from)
      .filter((pair) => pair.noun === noun && pair.to === to && pair.idField !== IN_PATH);
  }

  /** The pairs among these that are about the id that stands in this place. */
  private about(pairs: readonly SerialPair[], { noun, idField, label }: IdPlace): SerialPair[] {
    const same = pairs.filter((pair) => (noun && pair.noun === noun) || (label && pair.label === label));
    const wanted = idField === IN_PATH || idField === '' ? this.linkedBy.get(noun) : idField;
    const exact = same.filter((pair) => pair.idField === idField);
    if (exact.length > 0) return exact;
    if (!wanted) return same;
    // An id that was only ever seen in a link is taken for the thing's `id`.
    const isOnlyLinked = wanted === 'id' && same.every((pair) => pair.idField === IN_PATH);
    return isOnlyLinked ? same : same.filter((pair) => pair.idField === wanted);
  }

  /** What is known of the id in this place: its name in the other take, or undefined. */
  known(value: string, place: IdPlace): string | undefined {
    const [to, other] = new Set(this.about(this.byFrom.get(value), place).map((pair) => pair.to));
    return other ? UNCLEAR + value : to;
  }

  /** Whether an id other than `own` has been given this name. */
  isTaken(value: string, place: IdPlace, own = value): boolean {
    return this.about(this.byTo.get(value), place).some(({ from }) => from !== own);
  }

  /** Whether some id, of any kind, is renamed from the one to the other. */
  hasPair(from: string, to: string): boolean {
    return this.byFrom.get(from).some((pair) => pair.to === to);
  }

  isKind(noun: string): boolean {
    return this.kinds.has(noun);
  }

  has({ from, to, noun, idField }: SerialPair): boolean {
    return this.byFrom
      .get(from)
      .some((pair) => pair.to === to && pair.noun === noun && pair.idField === idField);
  }

  private renamedBy(value: string, position: number): SerialPair | undefined {
    return this.byFrom.get(value).find(({ to, since = 0 }) => to !== value && since <= position);
  }

  /** The value's name where the place settles it: it is a known id, or another id has taken its name. */
  private settled(value: string, place: IdPlace): string | undefined {
    return this.known(value, place) ?? (this.isTaken(value, place) ? UNCLEAR + value : undefined);
  }

  field(field: MessageField, { subject, position }: RenamedCall, isRequest: boolean): string {
    const { value } = field;
    const place = idPlaceOf(field, subject);
    const settled = place && this.settled(value, place);
    if (!place || settled !== undefined || !this.renamedBy(value, position)) return settled ?? value;
    const { noun, idField, label, isGuessed } = place;
    if (isRelation(noun)) return UNCLEAR + value;
    if (idField === '' ? namesQuantity(field.name) : label && !isRequest) return value;
    const isOtherKind = noun === 'user' || this.kinds.has(noun) || idField === IN_PATH;
    return noun && isOtherKind && !(isGuessed && isRequest) ? value : UNCLEAR + value;
  }

  /** Where things have a `number` beside their `id`, "#8" is that number. */
  private numbered(value: string): string | undefined {
    const numbers = this.byFrom.get(value).filter(({ idField }) => isShownNumber(idField));
    const [to, other] = new Set(numbers.map((pair) => pair.to));
    return other ? undefined : to;
  }

  text(text: string, { subject, position }: RenamedCall): string {
    if (this.byFrom.size === 0) return text;
    return text.replace(NUMBER_IN_TEXT, (whole, word = '', mark, value: string, isCount) => {
      const renamed = this.renamedBy(value, position);
      // `#issuecomment-8` has its noun at the end of the word.
      const ending = this.byFrom.get(value).find(({ noun }) => noun && word.toLowerCase().endsWith(noun));
      const noun = idNameOf(word) ? idNameOf(word)?.noun || subject.noun : (ending?.noun ?? nounIn(word));
      const isPlainlyOther = !renamed || this.kinds.has(noun) || (!mark && (isCount || !mayPrecedeId(word)));
      const settled = this.settled(value, { noun, idField: IN_PATH }) ?? (mark && this.numbered(value));
      return whole.slice(0, -value.length) + (settled || (isPlainlyOther ? value : UNCLEAR + value));
    });
  }
}
