import { groupedBy } from '../../../base/groups.js';
import { entryOf } from '../../../base/map-entry.js';
import type { MessageField } from '../../values/fields.js';
import { itemOf, ownerOf, shapeOf } from '../../values/subject.js';
import type { ValuePair } from '../../values/value-pair.js';
import { plainName } from '../../values/vocabulary.js';
import type { FieldsWith, TextPair } from './derived.js';

/** From this length on, a value that no earlier answer had is the agent's wherever it stands. */
export const LEAST_DISTINCT_LENGTH = 12;

export const isLongText = ({ from, isDistinct }: TextPair): boolean =>
  isDistinct ?? from.length >= LEAST_DISTINCT_LENGTH;

type EchoPlace = Pick<ValuePair, 'owner' | 'item' | 'shape'>;

const textOf = ({ name, from }: TextPair): string => JSON.stringify([name, from]);

/** Finds where a write's answer repeats each of these texts. Ask for them in their order. */
export function echoFinder(
  pairs: readonly TextPair[],
  fieldsWith: FieldsWith,
  keepsOrder: () => boolean,
): (pair: TextPair) => EchoPlace {
  const alike = groupedBy(
    pairs.filter(({ from }) => fieldsWith(from).length > 1),
    textOf,
  );
  const [met, echoingFields] = [new Map<string, number>(), new Map<string, MessageField[]>()];
  const differing = new Map<string, boolean>();
  // The rows of a bulk write have one shape, and share its text.
  const shapes = new Map<string, string>();
  const placeOf = (field: MessageField | undefined, isOneOfSeveral: boolean): EchoPlace => {
    if (!field) return {};
    const shape = shapeOf(field);
    return {
      owner: ownerOf(field),
      item: isOneOfSeveral ? itemOf(field) : undefined,
      shape: entryOf(shapes, shape, () => shape),
    };
  };
  return (pair) => {
    const [fields, isLong] = [fieldsWith(pair.from), isLongText(pair)];
    const echoes = (field: MessageField): boolean => isLong || plainName(field.name) === plainName(pair.name);
    if (fields.length <= 1) return placeOf(fields.find(echoes), false);
    const text = textOf(pair);
    const echoing = entryOf(echoingFields, `${isLong} ${text}`, () => fields.filter(echoes));
    // The items of a list may all have had one text, and now have their own.
    const rivals = alike.get(text) ?? [];
    const isOneOfSeveral = echoing.length > 1 && rivals.length === echoing.length;
    const differ = entryOf(differing, text, () => rivals.some(({ to }) => to !== pair.to));
    // Without a place they contradict each other, and the answer is a miss.
    if (differ && echoing.length > 1 && !(isOneOfSeveral && keepsOrder())) return {};
    const earlier = met.get(text) ?? 0;
    met.set(text, earlier + 1);
    return placeOf(echoing[isOneOfSeveral ? earlier : 0], isOneOfSeveral);
  };
}
