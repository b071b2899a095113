import { groupedBy } from '../../../base/groups.js';
import { entryOf } from '../../../base/map-entry.js';
import { wordsOf } from '../../../base/text/words.js';
import type { MessageField } from '../../values/fields.js';
import { ownerOf } from '../../values/subject.js';
import type { ValuePair } from '../../values/value-pair.js';
import { plainName, travellingName } from '../../values/vocabulary.js';

/*
 * An API works values out from a text. Where a write's answer shows how, they follow the session's own text:
 *
 *   recorded   title: "Hello World"   ->   slug: "hello-world"   title_upper: "HELLO WORLD"   length: 11
 *   sent       title: "Good Day"      ->   slug: "good-day"      title_upper: "GOOD DAY"      length: 8
 *
 * `status: "HELLO WORLD"` could be chance, and APIs differ on the slug of "Café & tea", so those stay as recorded.
 */

/** A recorded text under its field's name, and the one that takes its place. */
export interface TextPair {
  name: string;
  from: string;
  to: string;
  /** Whether it is the same value in other fields and inside texts, where its length does not decide that. */
  isDistinct?: boolean;
}

/** The fields of an answer that have this value. */
export type FieldsWith = (value: string) => readonly MessageField[];

/** A text of this length does not come back in another spelling by chance. */
const LEAST_UNMISTAKABLE_LENGTH = 24;
const PLAIN_WORDS = /^[a-z\d]+(?:(?:[,.:;!?]? |-)[a-z\d]+)*[.!?]?$/i;
const NAMES_SPELLING = /slug|handle|permalink|upper|lower|normali[sz]ed|canonical/;

const slugWith = (mark: string) => (text: string) =>
  PLAIN_WORDS.test(text)
    ? text
        .toLowerCase()
        .match(/[a-z\d]+/g)
        ?.join(mark)
    : undefined;
const SPELLINGS: ((text: string) => string | undefined)[] = [
  (text) => text.toUpperCase(),
  (text) => text.toLowerCase(),
  slugWith('-'),
  slugWith('_'),
];

const isAscii = (text: string): boolean => Buffer.byteLength(text) === text.length;
/** Each gives nothing where APIs would count in different ways. */
const COUNTS: [name: RegExp, count: (text: string) => number | undefined][] = [
  [
    /(^|_)(length|len|char(acter)?s|char(acter)?_count)$/,
    (text) => (isAscii(text) ? text.length : undefined),
  ],
  [/(^|_)(words|word_count)$/, (text) => (PLAIN_WORDS.test(text) ? text.split(' ').length : undefined)],
];

const isNamedAfter = (field: MessageField, name: string): boolean =>
  wordsOf(field.name).includes(wordsOf(name).at(-1) ?? '');

/** Where a write's answer has a spelling of a text. */
interface Holders {
  names: string[];
  /** Some of them are no segments of links. */
  hasField: boolean;
}

/** The other spellings of the texts in a write's answer. */
export function spellingPairs(
  texts: readonly TextPair[],
  fieldsWith: FieldsWith,
  mayBeDerived: (spelling: string) => boolean,
): TextPair[] {
  const known = new Map<string, Holders>();
  const holdersOf = (spelling: string, name: string, isUnmistakable: boolean): Holders | undefined => {
    if (fieldsWith(spelling).length === 0) return undefined;
    return entryOf(known, JSON.stringify([spelling, name, isUnmistakable]), () => {
      const fields = fieldsWith(spelling).filter(
        (field) => isUnmistakable || isNamedAfter(field, name) || NAMES_SPELLING.test(plainName(field.name)),
      );
      return {
        names: [...new Set(fields.map((field) => field.name))],
        hasField: fields.some(({ form }) => form !== 'segment'),
      };
    });
  };
  return texts.flatMap(({ name, from, to }) => {
    const isUnmistakable = from.length >= LEAST_UNMISTAKABLE_LENGTH;
    const pairs = SPELLINGS.flatMap((spell): TextPair[] => {
      const recorded = spell(from);
      if (!recorded || recorded === from) return [];
      const holders = holdersOf(recorded, name, isUnmistakable);
      const names = holders?.names ?? (isUnmistakable ? [name] : []);
      const own = names.length > 0 && mayBeDerived(recorded) ? spell(to) : undefined;
      if (!own) return [];
      // A slug is also a segment of the links to its thing.
      const isInLink = holders?.hasField === true && /[-_]/.test(recorded) && !/\s/.test(recorded);
      return names.map((holder) => ({
        name: holder,
        from: recorded,
        to: own,
        isDistinct: isUnmistakable || isInLink,
      }));
    });
    // One word has the same slug with any mark, so it does not show which the API uses.
    return pairs.filter((pair) => pairs.every((other) => other.from !== pair.from || other.to === pair.to));
  });
}

/**
 * Each of these fields with a text that it counts: one beside it, or else one that it is named after. As many fields
 * as texts go in their order, if the answer keeps it.
 * Otherwise a field gets texts that count differently, if there are such.
 */
function countedTexts(
  counting: readonly MessageField[],
  texts: readonly TextPair[],
  count: (text: string) => number | undefined,
  keepsOrder: () => boolean,
): [MessageField, TextPair][] {
  const byText = groupedBy(texts, ({ from }) => from);
  const fieldsOf = new Map<readonly TextPair[], MessageField[]>();
  for (const field of counting) {
    const beside = field.siblings.map(({ value }) => byText.get(value)).find(Boolean);
    if (beside || isNamedAfter(field, (texts[0] as TextPair).name))
      entryOf(fieldsOf, beside ?? texts, (): MessageField[] => []).push(field);
  }
  return [...fieldsOf].flatMap(([rivals, fields]): [MessageField, TextPair][] => {
    if (rivals.length === fields.length && (fields.length === 1 || keepsOrder()))
      return fields.map((field, at) => [field, rivals[at] as TextPair]);
    const last = rivals.at(-1) as TextPair;
    const lastCount = count(last.to);
    const unlike = rivals.find(({ to }) => count(to) !== lastCount);
    return (unlike ? [unlike, last] : [last]).flatMap((text) =>
      fields.map((field): [MessageField, TextPair] => [field, text]),
    );
  });
}

/** The lengths of the texts in a write's answer. Later they are known by their object. */
export function countPairs(
  texts: readonly TextPair[],
  fieldsWith: FieldsWith,
  keepsOrder: () => boolean,
  since: number,
): ValuePair[] {
  return COUNTS.flatMap(([naming, count]) => {
    const countable = texts.filter(({ from }) => fieldsWith(String(count(from))).length > 0);
    const alike = groupedBy(countable, ({ name, from }) => `${count(from)} ${name}`);
    const counted = [...alike.values()].flatMap((group) => {
      const recorded = count((group[0] as TextPair).from);
      const fields = recorded === undefined ? [] : fieldsWith(String(recorded));
      return countedTexts(
        fields.filter((field) => naming.test(plainName(field.name))),
        group,
        count,
        keepsOrder,
      );
    });
    return counted.flatMap(([shown, { from, to }]): ValuePair | [] => {
      const own = count(to);
      if (own === undefined) return [];
      const isBesideText = ({ siblings }: MessageField): boolean =>
        siblings.some(({ value }) => value === from);
      const owner = ownerOf(shown);
      const isKnownLater = owner !== undefined || isBesideText(shown);
      const isOwn = (field: MessageField): boolean =>
        owner !== undefined && ownerOf(field) !== undefined ? ownerOf(field) === owner : isBesideText(field);
      return {
        from: shown.value,
        to: String(own),
        name: travellingName(shown.name),
        owner,
        since,
        until: isKnownLater ? undefined : since,
        isAnywhere: () => false,
        standsIn: (field) => field.name === shown.name && (!isKnownLater || isOwn(field)),
      };
    });
  });
}
