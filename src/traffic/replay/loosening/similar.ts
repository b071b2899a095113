import { stemmer } from 'stemmer';
import type { Json } from '../../../base/json/value.js';
import { isObject } from '../../../base/json/value.js';
import { valuesAt } from '../../calls/arg-rules.js';
import type { Call, KeyParts } from '../../calls/call.js';
import { evenOut, keyOf } from '../../calls/key.js';
import { decodeEscapes } from '../../calls/pairs.js';
import { PairLists } from '../../values/pair-lists.js';
import type { RecordedCall } from '../recorded.js';

/** They carry no meaning in a search. */
const FILLERS = new Set(
  (
    'a an the of for on in at by with about and or is are was were be do does did i we you my our your me it its this ' +
    'that what how which where when can could should would please to from s'
  ).split(' '),
);
/** They ask for a text of any kind, so one may stand for another. */
const VAGUE = new Set(
  'details info information steps guide instructions help docs documentation article find search show tell get need want'
    .split(' ')
    .map(stemmer),
);
const NEGATION = /^(no|not|non|never|without|except|excluding|t)$/;
/** A number, an id, a letter, an address or a search operator: change one, and it is another question. */
const EXACT = /[\d@_<>]|\w[:=/]\w|\w[+#]|^-\w|^[b-hj-z]$/;
/** "Paris to Rome" is not "Rome to Paris". */
const DIRECTION = /^(to|into|than|before|after)$/;
/** The share of their words that two wordings must have in common (Dice's coefficient). */
const NEAR_ENOUGH = 0.75;
/** It may be less when one wording only adds words to the other. */
const NEAR_ENOUGH_IF_CONTAINED = 0.6;
const MAX_CANDIDATES = 200;

interface Wording {
  /** What must be the same. */
  exact: string;
  stems: ReadonlySet<string>;
  /** Each word of direction, with the words on its two sides. */
  directions: string[][];
}

export function wordingOf(text: string): Wording {
  const chunks = text.normalize().toLowerCase().split(/\s+/);
  const exact = chunks
    .filter((chunk) => EXACT.test(chunk))
    .map((chunk) => chunk.replace(/^[#"'(]+|[?!.,;"')]+$/g, ''));
  // A script that has no spaces between its words is compared character by character.
  const words: string[] =
    chunks
      .filter((chunk) => !EXACT.test(chunk))
      .join(' ')
      .match(/\p{Script=Han}|[\p{L}\p{M}]+/gu) ?? [];
  // "From Paris to Rome" is not "from Rome to Paris".
  const isJourney = words.includes('from') && words.includes('to');
  const ends = isJourney ? ['from', 'to'].map((word) => `${word} ${words[words.indexOf(word) + 1]}`) : [];
  const negations = words.filter((word) => NEGATION.test(word)).map(() => 'not');
  const stems = words.filter((word) => !FILLERS.has(word) && !NEGATION.test(word)).map(stemmer);
  const directions = words.flatMap((word, at) =>
    DIRECTION.test(word) ? [[words[at - 1] ?? '', word, words[at + 1] ?? '']] : [],
  );
  return {
    exact: [...exact, ...negations, ...ends].join(' '),
    stems: new Set([...stems, ...exact]),
    directions,
  };
}

const hasOwnWord = (one: Wording, other: Wording): boolean =>
  [...one.stems].some((stem) => !other.stems.has(stem) && !VAGUE.has(stem));

const isReversed = (one: Wording, other: Wording): boolean =>
  one.directions.some((own) =>
    other.directions.some((theirs) => own.join() === theirs.toReversed().join() && own[0] !== own[2]),
  );

/** From 0 to 1; 0 when the two are not near enough. */
export function nearness(one: Wording, other: Wording): number {
  const shared = [...one.stems].filter((stem) => other.stems.has(stem)).length;
  if (one.exact !== other.exact || shared === 0) return 0;
  // One word in the place of another may turn the question round, however many others are the same: "enable", "disable".
  if ((hasOwnWord(one, other) && hasOwnWord(other, one)) || isReversed(one, other)) return 0;
  const share = (2 * shared) / (one.stems.size + other.stems.size);
  const isContained = shared === Math.min(one.stems.size, other.stems.size);
  return share >= (isContained ? NEAR_ENOUGH_IF_CONTAINED : NEAR_ENOUGH) ? share : 0;
}

function withoutTexts(value: Json, texts: readonly string[]): Json {
  if (typeof value === 'string')
    return texts.includes(value) || texts.includes(decodeEscapes(value)) ? '' : value;
  if (Array.isArray(value)) return value.map((item) => withoutTexts(item, texts));
  if (!isObject(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([name, field]) => [name, withoutTexts(field, texts)]));
}

/** A read's `similar` texts, and its key without them. */
function searchIn({
  upstream,
  args,
  rules,
  keyed,
  effect,
}: Call): { rest: string; wordings: Wording[] } | undefined {
  if (effect === 'write' || rules.similar.length === 0) return undefined;
  const evened = evenOut(args, rules);
  const texts = rules.similar
    .flatMap((path) => valuesAt(evened, path))
    .filter((value) => typeof value === 'string');
  if (texts.length === 0) return undefined;
  return { rest: keyOf(upstream, withoutTexts(keyed, texts) as KeyParts), wordings: texts.map(wordingOf) };
}

/** Finds the recorded searches whose wording is near that of a call. Its index is built on first use. */
export class SimilarSearches {
  private waiting: RecordedCall[] = [];
  private readonly byStem = new PairLists<{ recorded: RecordedCall; wordings: Wording[] }>();

  /** One call for each key. */
  add(recorded: RecordedCall): void {
    if (recorded.subject.rules.similar.length > 0 && !recorded.write) this.waiting.push(recorded);
  }

  /** The nearest comes first. */
  near(call: Call): RecordedCall[] {
    const search = searchIn(call);
    if (!search) return [];
    for (const recorded of this.waiting.splice(0)) {
      const { rest, wordings = [] } = searchIn(recorded.take.resolve(recorded)) ?? {};
      const entry = { recorded, wordings };
      for (const stem of wordings[0]?.stems ?? []) this.byStem.add(`${rest} ${stem}`, entry);
    }
    // The rarest words say the most, so their calls fill the shortlist first.
    const lists = [...(search.wordings[0]?.stems ?? [])].map((stem) =>
      this.byStem.get(`${search.rest} ${stem}`),
    );
    const shortlist = new Set(
      lists
        .sort((a, b) => a.length - b.length)
        .flatMap((list) => list.slice(-MAX_CANDIDATES))
        .slice(0, MAX_CANDIDATES),
    );
    const scored = [...shortlist].map(({ recorded, wordings }) => ({
      recorded,
      score: Math.min(
        ...search.wordings.map((wording, at) => (wordings[at] ? nearness(wording, wordings[at]) : 0)),
      ),
    }));
    return scored
      .filter(({ score }) => score > 0)
      .sort((a, b) => b.score - a.score)
      .map(({ recorded }) => recorded);
  }
}
