import type { Json } from '../../../base/json/value.js';
import { entryOf } from '../../../base/map-entry.js';
import type { LoosenedValue } from '../../calls/call.js';
import type { MessageField } from '../../values/fields.js';
import { UNCLEAR } from '../../values/serial-ids.js';
import { ownerOf, shapeOf } from '../../values/subject.js';
import type { ValuePair } from '../../values/value-pair.js';
import { namesRemark, plainName } from '../../values/vocabulary.js';

/*
 * An ignored text may be there in one call and left out of the other:
 *
 *   recorded   POST /refunds {}                    ->   { id: 7, note: null }
 *   sent       POST /refunds { note: "Broken" }    ->   { id: 7, note: "Broken" }
 */

export const isBlank = (value: Json | undefined): boolean =>
  value === undefined || value === null || value === '';

/** An API fills in an id, a time or a setting that it is not given, and leaves a text empty. */
export function isOwnWording(field: string, value: Json): value is string {
  return typeof value === 'string' && (namesRemark(field) || /\p{L} \p{Ll}/u.test(value));
}

/** Puts the texts that only the other call has into the empty fields of a write's answer, and of that object from then on. */
export function blankPairs(
  answer: readonly MessageField[],
  own: readonly LoosenedValue[],
  others: readonly LoosenedValue[],
  since: number,
): ValuePair[] {
  const placeOf = ({ field, item = '' }: LoosenedValue): string => `${item} ${field}`;
  const filled = new Set(own.filter(({ value }) => !isBlank(value)).map(placeOf));
  const blanks = new Map<string, MessageField[]>();
  const given = new Map<string, Set<string>>();
  return others.flatMap((other): ValuePair[] => {
    const { field: name, value, item } = other;
    if (typeof value !== 'string' || value === '' || filled.has(placeOf(other))) return [];
    // Two texts for one field already leave it unclear, and a bulk write may have thousands.
    const texts = entryOf(given, name, () => new Set<string>());
    if (texts.has(value) || texts.add(value).size > 2) return [];
    const isEmpty = (field: MessageField): boolean =>
      plainName(field.name) === plainName(name) && field.value === (field.form === 'literal' ? 'null' : '');
    const [blank, rival] = entryOf(blanks, name, () =>
      answer.filter(isEmpty).sort((a, b) => a.path.length - b.path.length),
    );
    if (!blank) return [];
    const pair = { from: blank.value, name, since, isAnywhere: () => false };
    // Which of several empty fields is this row's cannot be told.
    if (item && rival) return [{ ...pair, to: UNCLEAR + blank.value, standsIn: isEmpty }];
    const [owner, shape] = [ownerOf(blank), shapeOf(blank)];
    // With no id, the object cannot be told from others in a later answer.
    const until = owner === undefined ? since : undefined;
    const standsIn = (field: MessageField): boolean =>
      isEmpty(field) && ownerOf(field) === owner && shapeOf(field) === shape;
    return [{ ...pair, to: value, until, standsIn }];
  });
}
