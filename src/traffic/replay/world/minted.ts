import type { Header, WireResponse } from '../../calls/wire.js';
import { undisguisedText } from '../../secrets/disguises.js';
import { isIssued } from '../../secrets/placeholder.js';
import type { FieldPath, MessageField } from '../../values/fields.js';
import { headerFields } from '../../values/messages.js';
import type { Renaming } from '../../values/renaming.js';
import type { IdPlace } from '../../values/serial-ids.js';
import { IN_PATH, idPlaceOf, isSerial, UNCLEAR } from '../../values/serial-ids.js';
import type { CallSubject } from '../../values/subject.js';
import { ownerOf, subjectOf } from '../../values/subject.js';
import { dayIn } from '../../values/times.js';
import {
  idNameOf,
  isDistinctive,
  isLabelName,
  isRelation,
  looksMinted,
  namesHash,
  namesMeasurement,
  namesTag,
  nounIn,
  picksExisting,
  travellingName,
} from '../../values/vocabulary.js';
import { isSeriesPoint, readsSeries } from '../loosening/series.js';
import type { AnsweredInTake, AnswerPair, FieldPair } from './answered.js';
import { areMintedTimes, hasSameContent, pairedFields, tokensOf } from './answered.js';
import { isBornInTake, isCreation, namesCreated, readsSilentCreation } from './creation.js';
import { comparedFields } from './differences.js';
import { inMyOrder } from './list-order.js';

/** An object may keep its name one level down, as Jira's and JSON:API's do. */
const HOLDS_DETAILS = /^(fields|attributes|properties|metadata)$/;
const MAY_PRECEDE_ID = /^(#|:|=|id|no|number)$/i;

const parentOf = ({ path, name }: MessageField): FieldPath =>
  path.slice(0, Math.max(0, path.lastIndexOf(name)));

/** The places of the objects that have a name or a title. */
function labelledObjects(fields: readonly MessageField[]): Set<string> {
  const parents = fields
    .filter(({ name, value, form }) => form === 'text' && value && isLabelName(name))
    .map(parentOf);
  const holders = parents
    .filter((path) => HOLDS_DETAILS.test(String(path.at(-1))))
    .map((path) => path.slice(0, -1));
  return new Set([...parents, ...holders].map((path) => JSON.stringify(path)));
}

/**
 * Finds the values that the API made up in two answers to one call, and adds them to a renaming. It only proposes:
 * the pairs are kept if the answers then agree in everything else.
 */
class MintedValues {
  private readonly subject: CallSubject;
  private readonly isCreation: boolean;
  private readonly labelled: Set<string>;
  private hasMintedTime = false;
  /** Some object was there before the call, under another id in each take. */
  foundRebuilt = false;

  constructor(
    private readonly answers: AnswerPair,
    private readonly fields: readonly MessageField[],
    private readonly renaming: Renaming,
  ) {
    const { call, response } = answers.mine;
    this.subject = subjectOf(call);
    this.isCreation = isCreation(call, response);
    this.labelled = labelledObjects(fields);
  }

  /** Own ids come before the fields and links that point at them, which can only confirm a pair. */
  pairUp(pairs: readonly FieldPair[]): void {
    const left = pairs.filter(([mine, theirs]) => !this.pairMark(mine, theirs.value));
    const rank = ([{ form, name }]: FieldPair): number =>
      form === 'segment' ? 2 : Number(idNameOf(name)?.noun !== '');
    for (const [mine, theirs] of left.sort((a, b) => rank(a) - rank(b))) {
      if (isSerial(mine.value) && isSerial(theirs.value)) this.pairSerial(mine, theirs.value);
      else if (mine.value !== theirs.value && !this.pairId(mine, theirs.value))
        this.pairInText(mine, theirs.value);
    }
    for (const [mine, theirs] of left)
      if (mine.form === 'text' && (mine.value === theirs.value || /\s/.test(mine.value)))
        this.settleText(mine, theirs.value);
  }

  /** The numbers that both takes have in the same places of a text are no ids that differ between them. */
  private settleText(field: MessageField, to: string): void {
    const { renaming, subject } = this;
    const renamed = renaming.isEmpty
      ? ''
      : renaming.field(field, { position: this.answers.mine.position, subject });
    if (renamed.includes(UNCLEAR) && (field.value === to || renamed.replaceAll(UNCLEAR, '') === to))
      renaming.add({ from: field.value, to, name: travellingName(field.name), isAnywhere: () => false });
  }

  /** Times, tags and issued secrets pair up as they fall. Says whether the field is one. */
  private pairMark(field: MessageField, to: string, from = field.value): boolean {
    if (from === to) return false;
    const isTime = areMintedTimes(field.name, [from, to], this.answers);
    // An issued secret's placeholder is named after the request that asked for it, which may have held a minted value.
    const [mine, theirs] = [undisguisedText(from), undisguisedText(to)];
    const isSecret = isIssued(mine) && isIssued(theirs);
    if (!isTime && !namesTag(field.name) && !isSecret) return false;
    // A series is moved as a whole when it is served, from its own take's clock.
    if (isTime && readsSeries(this.answers.mine.call) && isSeriesPoint(field)) return true;
    if (isSecret) this.renaming.add({ from: mine, to: theirs, name: '', isAnywhere: () => true });
    this.hasMintedTime ||= isTime;
    // The agent is given the take's first second as its own clock, and a day stands for much else.
    const isAnywhere =
      isDistinctive(from) && from !== this.answers.mine.take.file.now && dayIn(from) === undefined;
    const name = travellingName(field.name);
    this.renaming.add({ from, to, name, owner: ownerOf(field), isLoose: true, isAnywhere: () => isAnywhere });
    return true;
  }

  /** An object that both takes have under another id, as when a `setup` builds it anew. */
  private isRebuilt(field: MessageField): boolean {
    const { name, value, form } = field;
    if (form === 'segment' || !this.labelled.has(JSON.stringify(parentOf(field)))) return false;
    if (picksExisting(this.answers.mine.call.tool)) return false;
    const noun = idNameOf(name)?.noun;
    if (noun === undefined)
      return (name === 'key' && looksMinted(value)) || (namesHash(name) && this.hasMintedTime);
    // `{ order_id, title }` is an order, but `{ id, order_id, title }` only points at one.
    const ownNoun = idPlaceOf({ ...field, name: 'id', path: [...parentOf(field), 'id'] }, this.subject)?.noun;
    return noun === '' || noun === ownNoun;
  }

  private isCreated(field: MessageField): boolean {
    return this.isCreation && namesCreated(field, this.fields, this.subject);
  }

  private isCreatedSilently(field: MessageField): boolean {
    const isOwnId =
      idNameOf(field.name) !== undefined && field.path.every((step) => typeof step === 'string');
    return (
      isOwnId && readsSilentCreation(this.answers.mine) && namesCreated(field, this.fields, this.subject)
    );
  }

  private isMinted(field: MessageField, isCreated: boolean): boolean {
    const isRebuilt = !isCreated && this.isRebuilt(field);
    this.foundRebuilt ||= isRebuilt;
    return isCreated || isRebuilt || isBornInTake(field, this.answers.mine);
  }

  private addSerial(from: string, to: string, place: IdPlace, isCreated: boolean): void {
    const pair = { ...place, from, to, since: isCreated ? this.answers.mine.position : undefined };
    if (!this.renaming.serials.has(pair)) this.renaming.addSerial(pair);
  }

  private pairSerial(field: MessageField, to: string): void {
    const { serials } = this.renaming;
    const from = field.value;
    const place = idPlaceOf(field, this.subject);
    if (!place || (place.idField === '' && !isRelation(place.noun))) return;

    const isCreated = this.isCreated(field);
    // A link shows which of a thing's ids it uses, whatever was assumed so far.
    const isShown = from === to || serials.hasPair(from, to);
    if (place.idField === IN_PATH && isShown) this.addSerial(from, to, place, isCreated);
    if (serials.known(from, place) !== undefined || serials.isTaken(to, place, from)) return;
    // A pair of another kind confirms only a name that the API has no paths or tools for, as `ticket_id` for an issue.
    const isAlias = isShown && (from === to || !serials.isKind(place.noun));
    if (this.isMinted(field, isCreated) || isAlias) this.addSerial(from, to, place, isCreated);
  }

  /** Ids pair one to one, so neither may be another object's already. */
  private addId(from: string, to: string, field: MessageField, isCreated: boolean): boolean {
    const { mine, theirs } = this.answers;
    if (this.renaming.pairsOf(from).length > 0) return true;
    const isOld =
      isCreated &&
      (mine.take.showedBefore(from, mine.position) || theirs.take.showedBefore(to, theirs.position));
    if (
      isOld ||
      this.renaming.hasTarget(to) ||
      (isDistinctive(to) && mine.take.showedBefore(to, mine.position))
    )
      return false;
    const noun = idPlaceOf(field, this.subject)?.noun;
    this.renaming.add({
      from,
      to,
      name: travellingName(field.name),
      noun,
      isAnywhere: () => isDistinctive(from),
    });
    return true;
  }

  private pairId(field: MessageField, to: string): boolean {
    const { value: from, form } = field;
    if (form === 'literal' || !from || !to || /\s/.test(from + to)) return false;
    // It may only hold an id that is known, as an ARN does.
    if (this.renaming.inText(field, this.answers.mine.position) === to) return true;
    const isCreated = this.isCreated(field) || this.isCreatedSilently(field);
    if (isCreated && this.addId(from, to, field, true)) return true;
    return this.isMinted(field, false) && this.addId(from, to, field, false);
  }

  /** An answer in words, such as "Created issue #8 at 2027-01-02T10:00:00Z". */
  private pairInText(field: MessageField, other: string): void {
    const mine = tokensOf(this.renaming.inText(field, this.answers.mine.position));
    const theirs = tokensOf(other);
    if (mine.length !== theirs.length || mine.length === 1) return;
    const namesNothingElse = this.isCreation && !this.fields.some(({ name }) => idNameOf(name));
    for (const [at, from] of mine.entries()) {
      const to = theirs[at] as string;
      if (from === to || this.pairMark({ ...field, name: '' }, to, from)) continue;
      this.pairAnchor(field, from, to);
      if (!namesNothingElse) continue;
      if (looksMinted(from) && looksMinted(to)) this.addId(from, to, { ...field, name: '' }, true);
      else if (isSerial(from) && isSerial(to))
        this.pairNumberInText(from, to, mine.slice(Math.max(0, at - 3), at));
    }
  }

  /** `#event-8` beside `#event-7` shows another noun for an id that goes from 8 to 7, or is the link to what was made. */
  private pairAnchor({ path }: MessageField, mine: string, theirs: string): void {
    const [, word = '', from = '', to = ''] = /^([a-z]+)-(\d+) \1-(\d+)$/i.exec(`${mine} ${theirs}`) ?? [];
    const isOwnLink = this.isCreation && from !== '' && path.length === 2 && path[1] === '#';
    if (isOwnLink || this.renaming.serials.hasPair(from, to))
      this.addSerial(from, to, { noun: nounIn(word), idField: IN_PATH }, isOwnLink);
  }

  private pairNumberInText(from: string, to: string, before: string[]): void {
    const word = before.findLast((token) => !MAY_PRECEDE_ID.test(token)) ?? '';
    const isMarked = before.slice(-2).some((token) => /^(#|id|no|number)$/i.test(token));
    if (!isMarked && nounIn(word) !== this.subject.noun) return;
    const place = { noun: this.subject.noun || nounIn(word), idField: 'id' };
    const { serials } = this.renaming;
    if (serials.known(from, place) === undefined && !serials.isTaken(to, place, from))
      this.addSerial(from, to, place, true);
  }
}

const tagsOf = ({ headers }: WireResponse): Header[] =>
  headers.filter(([name]) => namesTag(name) || /^last-modified$/i.test(name));

/** Headers are not compared, but an id or a tag in one may be sent back. */
function pairableHeaders({ response }: AnsweredInTake): MessageField[] {
  const ids = response.headers.filter(([name]) => idNameOf(name) && !namesMeasurement(name));
  return headerFields([...tagsOf(response), ...ids]);
}

/** Adds the minted values of two answers to a renaming. Says whether some object was built anew for each take. */
export function pairMinted(answers: AnswerPair, renaming: Renaming): boolean {
  const { mine, theirs } = answers;
  const hasSameTags = tagsOf(mine.response).join() === tagsOf(theirs.response).join();
  if (renaming.isEmpty && hasSameTags && hasSameContent(mine.response, theirs.response)) return false;
  const fields = comparedFields(mine.call.protocol, mine.response);
  const minted = new MintedValues(answers, fields, renaming);
  minted.pairUp([
    ...pairedFields(fields, inMyOrder(fields, comparedFields(theirs.call.protocol, theirs.response))),
    ...pairedFields(pairableHeaders(mine), pairableHeaders(theirs)),
  ]);
  return minted.foundRebuilt;
}
