import { preview } from '../../base/json/differences.js';
import { leavesOf } from '../../base/json/leaves.js';
import type { Json } from '../../base/json/value.js';
import { asText, stringifyJson } from '../../base/json/value.js';
import { evenOut } from '../calls/key.js';
import type { ReplayIndex } from '../replay/index.js';
import { isCompared } from '../replay/world/fit.js';
import { DAY_MS, dayIn, momentIn } from '../values/times.js';
import { namesIdentity } from '../values/vocabulary.js';
import type { ArgDifference } from './arg-differences.js';
import { argName, fieldAmong } from './arg-differences.js';
import { entryFor } from './bindings.js';
import { namesStamp } from './habits.js';
import type { MadeCall } from './rehearsal.js';
import { madeCallOf } from './rehearsal.js';
import type { Remedy } from './settings.js';

/** An agent reads its clock a little before it sends the call. */
const SLACK_MS = 10_000;
const MINUTE_MS = 60_000;
/** It may also read it once, when it starts. */
const LONGEST_RUN_MS = 10 * MINUTE_MS;

const momentOf = (value: Json | undefined): number => momentIn(asText(value ?? '')) ?? Number.NaN;

/** Whether two times lie as far apart as the calls that sent them. Two appointments do not. */
export function haveSameAge({ field, ...values }: ArgDifference, mine: MadeCall, theirs: MadeCall): boolean {
  const [own, other] = [asText(values.mine ?? ''), asText(values.theirs ?? '')];
  if ((dayIn(own) ?? momentIn(own)) === undefined) return false;
  if (namesIdentity(field) || mine.wasShown(own) || theirs.wasShown(other)) return false;
  const daysApart = Math.floor(mine.sentAt / DAY_MS) - Math.floor(theirs.sentAt / DAY_MS);
  if (dayIn(own) !== undefined) return Number(dayIn(own)) - Number(dayIn(other)) === daysApart;
  const [myAge, theirAge] = [mine.sentAt - momentOf(own), theirs.sentAt - momentOf(other)];
  const isRounded = myAge > 0 && [own, other].every((time) => momentOf(time) % MINUTE_MS === 0);
  return Math.abs(myAge - theirAge) <= (isRounded ? MINUTE_MS : SLACK_MS);
}

/** Whether both only say when the agent was running, which picks nothing. */
export function isTimeOfSending(difference: ArgDifference, mine: MadeCall, theirs: MadeCall): boolean {
  const isRecent = (value: Json | undefined, { sentAt }: MadeCall): boolean =>
    sentAt - momentOf(value) > -SLACK_MS && sentAt - momentOf(value) < LONGEST_RUN_MS;
  const picksNothing =
    difference.place === 'header' || (mine.call.effect === 'write' && namesStamp(difference.field));
  return picksNothing && isRecent(difference.mine, mine) && isRecent(difference.theirs, theirs);
}

/** The times in one call that lie a whole number of minutes before it, where a fixed time would do so only by chance. */
function countedFromNow({ call, sentAt, wasShown }: MadeCall): { name: string; value: Json }[] {
  let keyed: string | undefined;
  const times = leavesOf(evenOut(call.args, call.rules)).flatMap(({ path, value }) => {
    const steps = path.filter((step) => typeof step === 'string');
    const age = sentAt - momentOf(value);
    if (!(age > -SLACK_MS)) return [];
    keyed ??= stringifyJson(call.keyed);
    const isOwn =
      keyed.includes(asText(value)) && !namesIdentity(fieldAmong(steps)) && !wasShown(asText(value));
    return isOwn ? [{ name: argName(steps), value, age }] : [];
  });
  const now = times.find(({ age }) => age < SLACK_MS);
  return times.filter(({ value, age }) => {
    if (now) return Math.abs(age - now.age - Math.round((age - now.age) / MINUTE_MS) * MINUTE_MS) <= 1000;
    return momentOf(value) % MINUTE_MS !== 0 && age % (5 * MINUTE_MS) < 2000 && age < 100 * DAY_MS;
  });
}

/** What a single take shows: a call that no later run can send again, since it counts its times from now. */
export function ageRemedies(index: ReplayIndex): Remedy[] {
  return [...index.answers.values()].flatMap(({ all }): Remedy[] => {
    const [recorded] = all;
    // A time that two takes share does not move with the clock.
    if (!recorded || !isCompared(recorded) || all.some(({ take }) => take !== recorded.take)) return [];
    const made = madeCallOf(index, recorded);
    const times = countedFromNow(made);
    if (times.length === 0) return [];
    const { entry } = entryFor(made.call, [made.asSent]);
    return [
      times.map(({ name, value }) => ({
        setting: { ...entry, key: 'normalize', name, steps: ['age'] },
        evidence: `a time counted from the moment of the call: ${preview(value, 50)}`,
      })),
    ];
  });
}
