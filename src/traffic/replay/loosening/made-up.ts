import { groupedBy } from '../../../base/groups.js';
import { canonicalJson } from '../../../base/json/canonical.js';
import { leavesOf } from '../../../base/json/leaves.js';
import type { Json } from '../../../base/json/value.js';
import { asText, ExactNumber, valueAt } from '../../../base/json/value.js';
import { valuesAt } from '../../calls/arg-rules.js';
import type { Call, LoosenedValue } from '../../calls/call.js';
import type { Header } from '../../calls/wire.js';
import { splitTarget } from '../../calls/wire.js';
import { inBase64, textInBase64 } from '../../secrets/disguises.js';
import type { MessageField } from '../../values/fields.js';
import { answerFields, requestFields } from '../../values/messages.js';
import { subjectOf } from '../../values/subject.js';
import { momentIn } from '../../values/times.js';
import type { ValuePair } from '../../values/value-pair.js';
import {
  idNameOf,
  looksMinted,
  namesIdentity,
  namesMeasurement,
  namesSearchText,
  travellingName,
} from '../../values/vocabulary.js';
import type { AnsweredInTake } from '../world/answered.js';
import { agedValues } from './ages.js';
import { blankPairs, isBlank, isOwnWording } from './blanks.js';
import { contentMeasures, isContentMeasure, measurePairs } from './content.js';
import { countPairs, spellingPairs, type TextPair } from './derived.js';
import { echoFinder, isLongText, LEAST_DISTINCT_LENGTH } from './echoed.js';
import { hasRowsInOrder } from './row-order.js';

/** Past so many texts, it costs less to find out which of their forms the takes have than to pair them all. */
const BULK_TEXTS = 1000;

/** What an agent chose for a call that does not count in its key as it is. `headers` may hold request ids. */
export function madeUpIn(call: Call, headers: readonly Header[]): readonly LoosenedValue[] {
  if (headers.length === 0 && call.effect === 'read' && !call.idempotencyKey) return call.loosened;
  const ids = headers
    .filter(([name]) => namesMeasurement(name))
    .map(([name, value]) => [name.toLowerCase(), value] as const);
  const own = [...ids, ...(call.idempotencyKey ? [['idempotency-key', call.idempotencyKey] as const] : [])];
  return [
    ...call.loosened,
    ...(call.effect === 'write' ? agedValues(call) : []),
    ...contentMeasures(call),
    ...own.map(([name, value]) => ({ name, field: name, value })),
  ];
}

/** A list or an object comes back whole or piece by piece, so both are paired. */
function textPairs(name: string, from: Json, to: Json): TextPair[] {
  if (typeof from !== 'object' || from === null || from instanceof ExactNumber)
    return [{ name, from: asText(from), to: asText(to) }];
  const pieces = leavesOf(from).flatMap(({ path, value }) => {
    const other = valueAt(to, ...path);
    const own = path.findLast((step) => typeof step === 'string') ?? name;
    return other === undefined ? [] : [{ name: String(own), from: asText(value), to: asText(other) }];
  });
  return [{ name, from: canonicalJson(from), to: canonicalJson(to) }, ...pieces];
}

/** A text may come back trimmed, ended by a line break as git does, in base64, or out of it. */
function inStoredForms(pair: TextPair): TextPair[] {
  const formed = (form: (text: string) => string): TextPair => ({
    ...pair,
    from: form(pair.from),
    to: form(pair.to),
  });
  if (textInBase64(pair.from) && textInBase64(pair.to))
    return [pair, formed((text) => textInBase64(text) as string)];
  if (namesIdentity(pair.name) || pair.from.trim() === '') return [pair];
  const forms = [pair, formed(inBase64)];
  if (pair.from.trim() !== pair.from) return [...forms, formed((text) => text.trim())];
  return pair.from.length < LEAST_DISTINCT_LENGTH
    ? [...forms, formed((text) => `${text.trimEnd()}\n`)]
    : forms;
}

/** A link has a name such as `bot/fix-3f9a` as two of its segments, so the one that differs is paired by itself. */
function segmentPairs({ name, from, to }: TextPair): TextPair[] {
  const [own, other] = [from.split('/'), to.split('/')];
  if (own.length === 1 || own.length !== other.length || /\s/.test(from)) return [];
  return own
    .map((segment, at): TextPair => ({ name, from: segment, to: other[at] as string, isDistinct: true }))
    .filter((pair) => pair.from !== pair.to && looksMinted(pair.from));
}

/** Some rows may lack a field, so the values are not simply paired in their order. */
const placeOf = ({ name, field, item }: LoosenedValue): string => JSON.stringify([name, field, item]);

function pairedByName(from: readonly LoosenedValue[], to: readonly LoosenedValue[]): TextPair[] {
  const left = groupedBy(to.toReversed(), placeOf);
  return from.flatMap((own) => {
    const { field, value } = own;
    const other = left.get(placeOf(own))?.pop();
    if (isBlank(value)) return [];
    // Who wrote nothing reads nothing back.
    if (isBlank(other?.value) && isOwnWording(field, value)) return [{ name: field, from: value, to: '' }];
    return other ? textPairs(field, value, other.value).filter((pair) => pair.from !== '') : [];
  });
}

const never = (): boolean => false;

/** It is made apart from `echoPairs`, or each pair would keep all the fields of the answer in memory. */
function freshnessOf(text: string, take: AnsweredInTake['take'], position: number): () => boolean {
  let isFresh: boolean | undefined;
  return () => (isFresh ??= !take.showedBefore(text, position));
}

/**
 * Puts another's made-up values in the place of a recorded call's. With `note` ignored, `ok` recorded and `fine` sent,
 * `"note": "ok"` becomes `"note": "fine"` from this answer on, and `"status": "ok"` stays.
 */
export function echoPairs(
  recorded: AnsweredInTake,
  own: readonly LoosenedValue[],
  others: readonly LoosenedValue[],
): ValuePair[] {
  const { take, position, call, response } = recorded;
  const isWrite = call.effect === 'write';
  const chosen = own.filter((value) => !isContentMeasure(value));
  const texts = pairedByName(chosen, others).filter(({ from, to }) => isWrite || (to !== '' && from !== to));
  const fields =
    isWrite && (texts.length > 0 || others.length > 0) ? answerFields(call.protocol, response) : [];
  const reworded = isWrite ? texts.filter(({ from, to }) => from !== to) : [];
  // A bulk write has a text for each of its rows, so none of them may cost a pass over all the others.
  const byValue = groupedBy(fields, ({ value }) => value);
  const fieldsWith = (value: string): MessageField[] => byValue.get(value) ?? [];
  let sent: Set<string> | undefined;
  const wasSent = (text: string): boolean => {
    sent ??= new Set(requestFields(call.request).map(({ value }) => value));
    return sent.has(text);
  };
  let isInOrder: boolean | undefined;
  const keepsOrder = (): boolean => (isInOrder ??= hasRowsInOrder(requestFields(call.request), fields));
  // What the request itself held is not derived, and a form that no take has need not be paired.
  const words = texts.length > BULK_TEXTS ? take.words : undefined;
  const mayOccur = (text: string): boolean => words?.mayHold(text) ?? true;
  const formsOf = (pair: TextPair): TextPair[] =>
    [...inStoredForms(pair), ...segmentPairs(pair)].filter((form) => form === pair || mayOccur(form.from));
  const pairs = [
    ...(isWrite ? texts.flatMap(formsOf) : texts),
    ...spellingPairs(reworded, fieldsWith, (spelling) => mayOccur(spelling) && !wasSent(spelling)),
  ];
  // A take that is renamed by these pairs has their words too.
  if (words) for (const { to } of pairs) words.add(to);
  const echoOf = echoFinder(pairs, fieldsWith, keepsOrder);
  const subjectNoun = subjectOf(call).noun;
  const segments = splitTarget(call.request.target)[0].split('/');
  const echoes = pairs.map((pair): ValuePair => {
    const { name, from, to } = pair;
    const isLong = isLongText(pair);
    const isInPath = segments.includes(encodeURIComponent(from));
    // A collection such as `/posts` or `/items` names no kind of thing, so it goes by its own name.
    const kind = subjectNoun || (isWrite && !isInPath ? segments.at(-1) : undefined);
    // A read that gives any name the same answer must not make a wrong name pass for the recorded one.
    const isOnlyAskedAbout = isInPath && !response.body.includes(from);
    const { owner, item, shape } = echoOf(pair);
    return {
      from,
      to,
      name: travellingName(name),
      noun: isInPath || namesIdentity(name) ? idNameOf(name)?.noun || kind : undefined,
      owner,
      item,
      shape,
      since: position,
      // What a read was asked with, such as a limit of 10, is nothing that the API keeps.
      until: isWrite || (isLong && momentIn(from) === undefined && !isOnlyAskedAbout) ? undefined : position,
      isAnywhere: isLong ? freshnessOf(from, take, position) : never,
    };
  });
  return [
    ...echoes,
    // A text that stays has a length too, which is not that of another.
    ...countPairs(reworded.length > 0 ? texts : [], fieldsWith, keepsOrder, position),
    ...blankPairs(fields, chosen, others, position),
    ...measurePairs(call, own, others, position),
  ];
}

/** A search's answer may repeat what was searched for. A hit that happens to have the same words is left alone. */
export function wordingPairs(recorded: Call, sent: Call): ValuePair[] {
  const wordings = ({ args, rules }: Call): Json[] => rules.similar.flatMap((path) => valuesAt(args, path));
  const sentWordings = wordings(sent);
  return wordings(recorded).map((from, at) => ({
    from: asText(from),
    to: asText(sentWordings[at] ?? from),
    name: '',
    isAnywhere: () => false,
    standsIn: ({ name, path }) => namesSearchText(name) && path.every((step) => typeof step === 'string'),
  }));
}
