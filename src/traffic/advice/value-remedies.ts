import { canonicalJson } from '../../base/json/canonical.js';
import { preview } from '../../base/json/differences.js';
import type { Json } from '../../base/json/value.js';
import { asText, valueAt } from '../../base/json/value.js';
import type { Normalizer } from '../../project/config/proxy.js';
import { propertySchema } from '../../project/manifest/schema-args.js';
import { normalize } from '../calls/arg-rules.js';
import type { ReplayIndex } from '../replay/index.js';
import { nearness, wordingOf } from '../replay/loosening/similar.js';
import type { RecordedCall } from '../replay/recorded.js';
import { answerOf } from '../replay/recorded.js';
import { textInBase64 } from '../secrets/disguises.js';
import { findSupplied } from '../secrets/placeholder.js';
import { namesEventOrCaller, namesIdentity, namesNonce } from '../values/vocabulary.js';
import type { ArgDifference } from './arg-differences.js';
import { isReordered } from './arg-differences.js';
import { findSameResults, keepsWhatIsSent } from './evidence.js';
import {
  isPhrase,
  isSentence,
  isWording,
  looksDrawn,
  namesNewBranch,
  namesProse,
  namesSearch,
  namesSet,
  picksTarget,
} from './habits.js';
import { isInventedName } from './invented-names.js';
import type { MadeCall } from './rehearsal.js';
import { haveSameAge, isTimeOfSending } from './relative-times.js';

/** A call that got no answer, and a recorded one that may be meant for the same thing. */
export interface CallPair {
  index: ReplayIndex;
  mine: MadeCall;
  theirs: MadeCall & { recorded: RecordedCall };
}

/** How to make two values count as one, and what shows that they may. */
export type Loosening = { why: string } & (
  | { key: 'ignore' | 'similar' }
  | { key: 'normalize'; steps: Normalizer[] }
);

type Judge = (difference: ArgDifference, pair: CallPair) => Loosening | undefined;

const EVENINGS: Normalizer[][] = [['trim'], ['whitespace'], ['casefold'], ['whitespace', 'casefold']];

const textsOf = ({ mine, theirs }: ArgDifference): [string, string] | undefined =>
  typeof mine === 'string' && typeof theirs === 'string' ? [mine, theirs] : undefined;

/** Two reads of two takes have answers to compare. Otherwise only the kind of value can vouch for a setting. */
const hasTwoAnswers = ({ mine }: CallPair): boolean =>
  mine.recorded !== undefined && mine.call.effect === 'read';

const spelling: Judge = (difference, pair) => {
  const { field, place, mine, theirs } = difference;
  if (isReordered(mine, theirs) && place === 'args' && (namesSet(field) || hasTwoAnswers(pair)))
    return { key: 'normalize', steps: ['sort'], why: 'the same items in another order' };
  const texts = textsOf(difference);
  const mayVary = namesSearch(field) || (namesProse(field) && pair.mine.call.effect === 'read');
  if (!texts || place === 'header' || !(hasTwoAnswers(pair) || (mayVary && texts.every(isWording))))
    return undefined;
  const steps = EVENINGS.find((some) => normalize(texts[0], some) === normalize(texts[1], some));
  return steps && { key: 'normalize', steps, why: 'the same text in another case or spacing' };
};

const age: Judge = (difference, pair) =>
  difference.place !== 'header' && haveSameAge(difference, pair.mine, pair.theirs)
    ? { key: 'normalize', steps: ['age'], why: 'a time that moves with the clock' }
    : undefined;

const stamp: Judge = (difference, { mine, theirs }) =>
  isTimeOfSending(difference, mine, theirs) ? { key: 'ignore', why: 'the time of the call' } : undefined;

const nonce: Judge = ({ field, place, ...values }, { mine, theirs }) => {
  if (place === 'path' || values.mine === undefined || values.theirs === undefined) return undefined;
  const [own, other] = [asText(values.mine), asText(values.theirs)];
  const isRandom = (text: string): boolean => looksDrawn(text) || /^0\.\d{8,}$/.test(text);
  const isNamedSo = /nonce|cache_?bust|^(_|cb|rand|random)$/i.test(field);
  if (!isNamedSo && !namesNonce(field) && place !== 'header') return undefined;
  if (!isNamedSo && (![own, other].every(isRandom) || mine.wasShown(own) || theirs.wasShown(other)))
    return undefined;
  // A `trace_id` is what a read is about, if its answer has it. A `client_id` says who is asking.
  const isSubject = mine.call.effect === 'read' && answerOf(theirs.recorded).body.includes(other);
  const isLabel = namesNonce(field) && !namesEventOrCaller(field) && !isSubject;
  const isInHeader = place === 'header' && /(build|session|invocation|run|attempt)-id$/.test(field);
  return isNamedSo || isLabel || isInHeader ? { key: 'ignore', why: 'new on every call' } : undefined;
};

/** A password that the agent makes up has no fingerprint, so nothing else can match it. */
const password: Judge = ({ mine: own, theirs: other }, { index, mine, theirs }) => {
  const isPassword = (value: Json | undefined): boolean =>
    typeof value === 'string' && findSupplied(value) !== undefined;
  const identity = index.identities.withAlias(mine.call.upstream, String(other));
  const isMadeUp =
    identity?.pool.role === 'password' &&
    identity.members.every(({ entry }) => !entry.login && !entry.variable && !entry.input);
  return isMadeUp && isPassword(own) && keepsWhatIsSent(index, theirs.recorded)
    ? { key: 'ignore', why: 'a password that the agent makes up' }
    : undefined;
};

const search: Judge = (difference, { mine, theirs }) => {
  const texts = textsOf(difference);
  const { field, place } = difference;
  if (!texts?.every(isWording) || place !== 'args' || mine.call.effect !== 'read') return undefined;
  if (!namesSearch(field) && (picksTarget(field) || !texts.every(isPhrase))) return undefined;
  const [own, other] = [wordingOf(texts[0]), wordingOf(texts[1])];
  const sharesWord = own.exact === other.exact && [...own.stems].some((stem) => other.stems.has(stem));
  const isReworded =
    nearness(own, other) > 0 ||
    (sharesWord && mine.recorded && findSameResults(mine.recorded, theirs.recorded));
  return isReworded ? { key: 'similar', why: 'a search in other words' } : undefined;
};

function isEnumerated({ index, mine: { call } }: CallPair, name: string): boolean {
  const { definition } = call.rules;
  const manifest = index.resolvers.get(call.upstream)?.upstream.manifest;
  return valueAt(definition && (propertySchema(definition, name, manifest) as Json), 'enum') !== undefined;
}

const freeText: Judge = (difference, pair) => {
  const { name, field, place } = difference;
  const { index, mine, theirs } = pair;
  const values = [difference.mine, difference.theirs].filter((value) => value !== undefined);
  if (!values.every((text) => typeof text === 'string') || place !== 'args') return undefined;
  const texts = values.map((text) => textInBase64(text) ?? text);
  if (mine.call.effect !== 'write' || picksTarget(field) || isEnumerated(pair, name)) return undefined;
  // One word, such as `fraudulent`, may be one of a few that the API acts on.
  const isFree = namesProse(field)
    ? texts.every(isWording) && texts.some(isPhrase)
    : texts.length === 2 && texts.every(isSentence);
  // A title that the API gave out says which thing is meant.
  const isCopied = !/^(body|text|message|comment|content)$/i.test(field) && texts.every(mine.wasShown);
  return isFree && !isCopied && keepsWhatIsSent(index, theirs.recorded)
    ? { key: 'ignore', why: 'free text' }
    : undefined;
};

const invented: Judge = (difference, pair) =>
  (difference.place === 'path' ||
    namesIdentity(difference.field) ||
    namesNewBranch(difference.field) ||
    !picksTarget(difference.field)) &&
  isInventedName(difference, pair)
    ? { key: 'ignore', why: 'a name that the agent invents' }
    : undefined;

/** The strictest comes first. */
const JUDGES = [age, stamp, spelling, nonce, password, search, freeText, invented];

/** Undefined for a value that may pick what is acted on. */
export function looseningFor(difference: ArgDifference, pair: CallPair): Loosening | undefined {
  const { mine, theirs } = difference;
  if (mine !== undefined && theirs !== undefined && canonicalJson(mine) === canonicalJson(theirs))
    return undefined;
  for (const judge of JUDGES) {
    const found = judge(difference, pair);
    if (found) return { ...found, why: `${found.why}: ${preview(theirs, 50)} and ${preview(mine, 50)}` };
  }
  return undefined;
}
