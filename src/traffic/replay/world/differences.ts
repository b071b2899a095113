import escapeRegExp from 'escape-string-regexp';
import { preview } from '../../../base/json/differences.js';
import { truncatedList } from '../../../base/text/figures.js';
import type { ArgPath } from '../../calls/arg-rules.js';
import type { Protocol } from '../../calls/call.js';
import type { Effect } from '../../calls/effect.js';
import type { Tool } from '../../calls/tools.js';
import type { WireResponse } from '../../calls/wire.js';
import { isNamed } from '../../calls/wire.js';
import { measuresCall } from '../../values/durations.js';
import type { MessageField } from '../../values/fields.js';
import { answerFields, editResponse, headerFields, withBody } from '../../values/messages.js';
import { Renaming } from '../../values/renaming.js';
import { UNCLEAR } from '../../values/serial-ids.js';
import { subjectOf } from '../../values/subject.js';
import { namesAge, namesTag } from '../../values/vocabulary.js';
import type { AnswerPair, FieldPair } from './answered.js';
import { areMintedTimes, fieldPlaceOf, hasSameContent, tokensOf } from './answered.js';
import { inMyOrder } from './list-order.js';

/** One field in which two answers to the same call differ. */
export interface AnswerDifference {
  /** As `volatile` would name it. Absent where the status differs, or the answer has no field names. */
  field?: string;
  /** Absent on the side that lacks the field. */
  mine?: string;
  theirs?: string;
}

const MAX_DIFFERENCES = 50;
const MEASURED_SPAN = /^\d+(\.\d+)? ?[mµn]s$/;
const AGE = /^(\d+[dhms]){1,3}$/;
const SEPARATOR = '\0';

const namesOf = ({ path }: MessageField): string[] =>
  path.filter((step): step is string => typeof step === 'string' && !/^[?#]$/.test(step));

function patternFor(path: ArgPath): string {
  const step = (name: string): string =>
    name === '**'
      ? `([^${SEPARATOR}]*${SEPARATOR})*`
      : `${name === '*' ? `[^${SEPARATOR}]*` : escapeRegExp(name)}${SEPARATOR}`;
  return path
    .filter((name) => !/^\d+$/.test(name) || path.length === 1)
    .map(step)
    .join('');
}

/** A `volatile` name holds at any depth. What is ignored in a write's request is not compared in its answer either. */
function uncomparedBy({ volatile, ignore }: Tool, effect: Effect): (field: MessageField) => boolean {
  const patterns = [
    ...volatile.map((path) => `(^|${SEPARATOR})${patternFor(path)}`),
    ...(effect === 'write' ? ignore.map((path) => `^${patternFor(path)}`) : []),
  ];
  const declared = new RegExp(patterns.join('|') || '(?!)');
  return (field) => {
    const names = namesOf(field);
    return measuresCall(field, names) || declared.test(names.join(SEPARATOR) + SEPARATOR);
  };
}

/** An answer's body, and the one header that is compared. */
export function comparedFields(protocol: Protocol, response: WireResponse): MessageField[] {
  const location = response.headers.filter((header) => isNamed(header, 'location'));
  return [...answerFields(protocol, response), ...headerFields(location)];
}

function areAlike([mine, theirs]: FieldPair, answers: AnswerPair, renaming: Renaming): boolean {
  if (mine.value === theirs.value) return (mine.form === 'text') === (theirs.form === 'text');
  if (namesTag(mine.name) && mine.form === theirs.form) return true;
  if (namesAge(mine.name) && AGE.test(mine.value) && AGE.test(theirs.value)) return true;
  const [own, other] = [tokensOf(mine.value), tokensOf(theirs.value)];
  const isAlike = (token: string, at: number): boolean => {
    const to = other[at] as string;
    if (token.startsWith(UNCLEAR))
      return token.slice(1) === to || renaming.serials.hasPair(token.slice(1), to);
    const isSpan = own.length > 1 && MEASURED_SPAN.test(token) && MEASURED_SPAN.test(to);
    return token === to || isSpan || areMintedTimes(mine.name, [token, to], answers);
  };
  // Texts that differ only in their spacing have the same tokens.
  return own.length === other.length && own.some((token, at) => token !== other[at]) && own.every(isAlike);
}

function differenceAt(
  field: MessageField,
  mine: MessageField | undefined,
  theirs: MessageField | undefined,
): AnswerDifference {
  return {
    field: namesOf(field).join('.') || undefined,
    mine: mine?.value.replaceAll(UNCLEAR, ''),
    theirs: theirs?.value,
  };
}

/** What is left between two answers once mine is renamed, less what is never compared. */
export function answerDifferences(answers: AnswerPair, renaming: Renaming): AnswerDifference[] {
  const { call, response, position } = answers.mine;
  const other = answers.theirs.response;
  if (response.status !== other.status)
    return [{ mine: `HTTP ${response.status}`, theirs: `HTTP ${other.status}` }];
  const renamedCall = { position, subject: subjectOf(call) };
  // Most answers are the same in every take, and hold nothing that is renamed.
  if (hasSameContent(response, other) && renaming.response(response, renamedCall) === response) return [];
  const edited = renaming.isEmpty
    ? response
    : editResponse(response, (field) => renaming.field(field, renamedCall));
  const [body] = renaming.bodiesFor(response.body, position);
  const renamed = body ? withBody(edited, body) : edited;
  if (hasSameContent(renamed, other)) return [];
  const isUncompared = uncomparedBy(call.rules, call.effect);
  const asListed = comparedFields(call.protocol, other);
  // Only ids that were renamed can have changed an order.
  const aligned = renaming.isEmpty ? asListed : inMyOrder(comparedFields(call.protocol, response), asListed);
  const theirs = new Map(aligned.map((field) => [fieldPlaceOf(field), field]));
  const found: AnswerDifference[] = [];
  for (const field of comparedFields(call.protocol, renamed)) {
    const counterpart = theirs.get(fieldPlaceOf(field));
    theirs.delete(fieldPlaceOf(field));
    if (counterpart && areAlike([field, counterpart], answers, renaming)) continue;
    if (counterpart && isUncompared(counterpart)) continue;
    if (!isUncompared(field) && found.push(differenceAt(field, field, counterpart)) >= MAX_DIFFERENCES)
      return found;
  }
  const lacking = [...theirs.values()].filter((field) => !isUncompared(field));
  return [
    ...found,
    ...lacking.slice(0, MAX_DIFFERENCES).map((field) => differenceAt(field, undefined, field)),
  ];
}

/** Whether two answers of one take say different things. No id is renamed: within a take, another id is another thing. */
export function differInOneTake(answers: AnswerPair, renaming = new Renaming()): boolean {
  const [{ response: mine }, { response: theirs }] = [answers.mine, answers.theirs];
  if (mine.status === theirs.status && mine.body.equals(theirs.body)) return false;
  return answerDifferences(answers, renaming).length > 0;
}

/** `price ("10" and "12")`: the first few fields that differ, for a message. */
export function describeDifferences(differences: readonly AnswerDifference[]): string {
  const described = differences.map(
    ({ field = 'the answer', mine, theirs }) => `${field} (${preview(theirs, 40)} and ${preview(mine, 40)})`,
  );
  return truncatedList(described, 3);
}
