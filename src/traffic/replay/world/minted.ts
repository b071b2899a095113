import type { Header, WireResponse } from '../../calls/wire.js';
import { undisguisedText } from '../../secrets/disguises.js';
import { isIssued } from '../../secrets/placeholder.js';
import type { MessageField } from '../../values/fields.js';
import { headerFields } from '../../values/messages.js';
import type { Renaming } from '../../values/renaming.js';
import { idPlaceOf, isSerial, UNCLEAR } from '../../values/serial-ids.js';
import { ownerOf } from '../../values/subject.js';
import { dayIn } from '../../values/times.js';
import {
  idNameOf,
  isDistinctive,
  looksMinted,
  namesMeasurement,
  namesTag,
  travellingName,
} from '../../values/vocabulary.js';
import { isSeriesPoint, readsSeries } from '../loosening/series.js';
import type { AnsweredInTake, AnswerPair, FieldPair } from './answered.js';
import { areMintedTimes, hasSameContent, pairedFields, tokensOf } from './answered.js';
import { comparedFields } from './differences.js';
import { IdOrigins } from './id-origins.js';
import { inMyOrder } from './list-order.js';
import { SerialPairing } from './serial-pairing.js';

/**
 * Finds the values that the API made up in two answers to one call, and adds them to a renaming. It only proposes:
 * the pairs are kept if the answers then agree in everything else.
 */
class MintedValues {
  readonly origins: IdOrigins;
  private readonly serials: SerialPairing;

  constructor(
    private readonly answers: AnswerPair,
    private readonly fields: readonly MessageField[],
    private readonly renaming: Renaming,
  ) {
    this.origins = new IdOrigins(answers.mine, fields);
    this.serials = new SerialPairing(this.origins, renaming);
  }

  /** Own ids come before the fields and links that point at them, which can only confirm a pair. */
  pairUp(pairs: readonly FieldPair[]): void {
    const left = pairs.filter(([mine, theirs]) => !this.pairMark(mine, theirs.value));
    const rank = ([{ form, name }]: FieldPair): number =>
      form === 'segment' ? 2 : Number(idNameOf(name)?.noun !== '');
    for (const [mine, theirs] of left.sort((a, b) => rank(a) - rank(b))) {
      if (isSerial(mine.value) && isSerial(theirs.value)) this.serials.pairField(mine, theirs.value);
      else if (mine.value !== theirs.value && !this.pairId(mine, theirs.value))
        this.pairInText(mine, theirs.value);
    }
    for (const [mine, theirs] of left)
      if (mine.form === 'text' && (mine.value === theirs.value || /\s/.test(mine.value)))
        this.settleText(mine, theirs.value);
  }

  /** The numbers that both takes have in the same places of a text are no ids that differ between them. */
  private settleText(field: MessageField, to: string): void {
    const { renaming } = this;
    const { subject } = this.origins;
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
    this.origins.hasMintedTime ||= isTime;
    // The agent is given the take's first second as its own clock, and a day stands for much else.
    const isAnywhere =
      isDistinctive(from) && from !== this.answers.mine.take.file.now && dayIn(from) === undefined;
    const name = travellingName(field.name);
    this.renaming.add({ from, to, name, owner: ownerOf(field), isLoose: true, isAnywhere: () => isAnywhere });
    return true;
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
    const noun = idPlaceOf(field, this.origins.subject)?.noun;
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
    const isCreated = this.origins.isCreated(field) || this.origins.isCreatedSilently(field);
    if (isCreated && this.addId(from, to, field, true)) return true;
    return this.origins.isMinted(field, false) && this.addId(from, to, field, false);
  }

  /** An answer in words, such as "Created issue #8 at 2027-01-02T10:00:00Z". */
  private pairInText(field: MessageField, other: string): void {
    const mine = tokensOf(this.renaming.inText(field, this.answers.mine.position));
    const theirs = tokensOf(other);
    if (mine.length !== theirs.length || mine.length === 1) return;
    const namesNothingElse = this.origins.isCreation && !this.fields.some(({ name }) => idNameOf(name));
    for (const [at, from] of mine.entries()) {
      const to = theirs[at] as string;
      if (from === to || this.pairMark({ ...field, name: '' }, to, from)) continue;
      this.serials.pairAnchor(field, from, to);
      if (!namesNothingElse) continue;
      if (looksMinted(from) && looksMinted(to)) this.addId(from, to, { ...field, name: '' }, true);
      else if (isSerial(from) && isSerial(to))
        this.serials.pairInText(from, to, mine.slice(Math.max(0, at - 3), at));
    }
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
  const isSame = hasSameContent(mine.response, theirs.response);
  if (renaming.isEmpty && hasSameTags && isSame) return false;
  const fields = comparedFields(mine.call.protocol, mine.response);
  const minted = new MintedValues(answers, fields, renaming);
  const inBody = isSame
    ? fields.map((field): FieldPair => [field, field])
    : pairedFields(fields, inMyOrder(fields, comparedFields(theirs.call.protocol, theirs.response)));
  minted.pairUp([...inBody, ...pairedFields(pairableHeaders(mine), pairableHeaders(theirs))]);
  return minted.origins.foundRebuilt;
}
