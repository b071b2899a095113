import type { MessageField } from '../../values/fields.js';
import type { Renaming } from '../../values/renaming.js';
import type { IdPlace } from '../../values/serial-ids.js';
import { IN_PATH, idPlaceOf } from '../../values/serial-ids.js';
import { isRelation, nounIn } from '../../values/vocabulary.js';
import type { IdOrigins } from './id-origins.js';

const MAY_PRECEDE_ID = /^(#|:|=|id|no|number)$/i;

/** Pairs the small numbers of two answers, where their place shows them to be minted ids. */
export class SerialPairing {
  constructor(
    private readonly origins: IdOrigins,
    private readonly renaming: Renaming,
  ) {}

  private addSerial(from: string, to: string, place: IdPlace, isCreated: boolean): void {
    const pair = { ...place, from, to, since: isCreated ? this.origins.answered.position : undefined };
    if (!this.renaming.serials.has(pair)) this.renaming.addSerial(pair);
  }

  pairField(field: MessageField, to: string): void {
    const { serials } = this.renaming;
    const from = field.value;
    const place = idPlaceOf(field, this.origins.subject);
    if (!place || (place.idField === '' && !isRelation(place.noun))) return;

    const isCreated = this.origins.isCreated(field);
    // A link shows which of a thing's ids it uses, whatever was assumed so far.
    const isShown = from === to || serials.hasPair(from, to);
    if (place.idField === IN_PATH && isShown) this.addSerial(from, to, place, isCreated);
    if (serials.known(from, place) !== undefined || serials.isTaken(to, place, from)) return;
    // A pair of another kind confirms only a name that the API has no paths or tools for, as `ticket_id` for an issue.
    const isAlias = isShown && (from === to || !serials.isKind(place.noun));
    if (this.origins.isMinted(field, isCreated) || isAlias) this.addSerial(from, to, place, isCreated);
  }

  /** `#event-8` beside `#event-7` shows another noun for an id that goes from 8 to 7, or is the link to what was made. */
  pairAnchor({ path }: MessageField, mine: string, theirs: string): void {
    const [, word = '', from = '', to = ''] = /^([a-z]+)-(\d+) \1-(\d+)$/i.exec(`${mine} ${theirs}`) ?? [];
    const isOwnLink = this.origins.isCreation && from !== '' && path.length === 2 && path[1] === '#';
    if (isOwnLink || this.renaming.serials.hasPair(from, to))
      this.addSerial(from, to, { noun: nounIn(word), idField: IN_PATH }, isOwnLink);
  }

  pairInText(from: string, to: string, before: string[]): void {
    const word = before.findLast((token) => !MAY_PRECEDE_ID.test(token)) ?? '';
    const isMarked = before.slice(-2).some((token) => /^(#|id|no|number)$/i.test(token));
    if (!isMarked && nounIn(word) !== this.origins.subject.noun) return;
    const place = { noun: this.origins.subject.noun || nounIn(word), idField: 'id' };
    const { serials } = this.renaming;
    if (serials.known(from, place) === undefined && !serials.isTaken(to, place, from))
      this.addSerial(from, to, place, true);
  }
}
