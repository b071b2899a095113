import { preview } from '../../base/json/differences.js';
import type { ReplayIndex } from '../replay/index.js';
import type { AnswerDifference } from '../replay/world/differences.js';
import type { Disagreement } from '../replay/world/world.js';
import { momentIn } from '../values/times.js';
import { idNameOf, isLabelName } from '../values/vocabulary.js';
import { fieldAmong } from './arg-differences.js';
import { entryFor } from './bindings.js';
import { looksDrawn, namesDigest, namesMachine, namesMoney, namesStake, picksTarget } from './habits.js';
import { madeCallOf } from './rehearsal.js';
import type { Remedy } from './settings.js';

const MAX_FIELDS = 12;
const FIGURE = /^-?\d+(\.\d+)?(e[+-]?\d+)? ?(%|[a-z]{1,3})?$/i;
/** A time that tells when something last happened, and not when it is due. */
const PAST_EVENT =
  /last|seen|creat|updat|modif|push|sync|refresh|generat|fetch|start|boot|time_?stamp|as_?of/i;

/** A count, a reading or a token may move by itself. A state, an amount, an id or a longer list is another world. */
function movesByItself({ field, mine, theirs }: AnswerDifference): boolean {
  if (field === undefined || mine === undefined || theirs === undefined) return false;
  const name = fieldAmong(field.split('.'));
  const values = [mine, theirs];
  if ((namesDigest(name) && values.every((value) => /\d/.test(value))) || namesMachine(name)) return true;
  if (/^credit_?limit$/i.test(name) || (namesMoney(name) && !/(_c|C)ount$/.test(name))) return false;
  const isTally = /(?<!ac)count$|quota|limit|remaining|views|stars|downloads|requests/i.test(field);
  if (idNameOf(name) || ((namesStake(name) || picksTarget(name)) && !isTally)) return false;
  if (values.every((value) => momentIn(value) !== undefined))
    return PAST_EVENT.test(name) || /^values?$/.test(name);
  return values.every((value) => FIGURE.test(value)) || (!isLabelName(name) && values.every(looksDrawn));
}

/** The fields that would end a disagreement, if every one of them may be `volatile`. */
function volatileRemedy(index: ReplayIndex, { call, other, differences }: Disagreement): Remedy {
  const fields = new Map(differences.toReversed().map((difference) => [difference.field ?? '', difference]));
  if (fields.size > MAX_FIELDS || !differences.every(movesByItself)) return [];
  const [mine, theirs] = [madeCallOf(index, call), madeCallOf(index, other)];
  const { entry } = entryFor(mine.asSent, [theirs.asSent]);
  return [...fields].reverse().map(([name, values]) => ({
    setting: { ...entry, key: 'volatile', name },
    evidence: `takes differ in it by themselves: ${preview(values.theirs, 50)} and ${preview(values.mine, 50)}`,
  }));
}

export const volatileRemedies = (index: ReplayIndex): Remedy[] =>
  index.world.disagreements.map((disagreement) => volatileRemedy(index, disagreement));
