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
type FieldsWith = (value: string) => readonly MessageField[];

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

/** The other spellings of a text in a write's answer. What the request itself held is not derived. */
export function spellingPairs(
  { name, from, to }: TextPair,
  fieldsWith: FieldsWith,
  wasSent: (value: string) => boolean,
): TextPair[] {
  const isUnmistakable = from.length >= LEAST_UNMISTAKABLE_LENGTH;
  const pairs = SPELLINGS.flatMap((spell): TextPair[] => {
    const [recorded, own] = [spell(from), spell(to)];
    if (!recorded || !own || recorded === from) return [];
    const holders = fieldsWith(recorded).filter(
      (field) => isUnmistakable || isNamedAfter(field, name) || NAMES_SPELLING.test(plainName(field.name)),
    );
    const names = holders.length === 0 && isUnmistakable ? [name] : holders.map((field) => field.name);
    if (names.length === 0 || wasSent(recorded)) return [];
    // A slug is also a segment of the links to its thing.
    const isInLink =
      holders.some(({ form }) => form !== 'segment') && /[-_]/.test(recorded) && !/\s/.test(recorded);
    return [...new Set(names)].map((holder) => ({
      name: holder,
      from: recorded,
      to: own,
      isDistinct: isUnmistakable || isInLink,
    }));
  });
  // One word has the same slug with any mark, so it does not show which the API uses.
  return pairs.filter((pair) => pairs.every((other) => other.from !== pair.from || other.to === pair.to));
}

/** The lengths of a text in a write's answer: those beside it, or named after it. Later they are known by their object. */
export function countPairs({ name, from, to }: TextPair, fieldsWith: FieldsWith, since: number): ValuePair[] {
  const isBesideText = ({ siblings }: MessageField): boolean => siblings.some(({ value }) => value === from);
  return COUNTS.flatMap(([naming, count]) => {
    const [recorded, own] = [count(from), count(to)];
    if (recorded === undefined || own === undefined) return [];
    const counting = fieldsWith(String(recorded)).filter(
      (field) => naming.test(plainName(field.name)) && (isBesideText(field) || isNamedAfter(field, name)),
    );
    return counting.map((shown): ValuePair => {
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
