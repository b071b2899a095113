import type { Call } from '../../calls/call.js';
import type { WireResponse } from '../../calls/wire.js';
import { headerValue } from '../../calls/wire.js';
import type { MessageField } from '../../values/fields.js';
import { UNCLEAR } from '../../values/serial-ids.js';
import { dayIn, momentIn, WRITTEN_TIME } from '../../values/times.js';
import { namesExpiry, namesTimeOfChange } from '../../values/vocabulary.js';
import type { PlayedTake } from '../played-take.js';

/** A recorded call with its answer, as two of them are compared. */
export interface AnsweredInTake {
  take: PlayedTake;
  position: number;
  call: Call;
  response: WireResponse;
}

/** Two answers to the same call: one of the take that is being renamed, and one whose values stay. */
export interface AnswerPair {
  mine: AnsweredInTake;
  theirs: AnsweredInTake;
}

/** The same field in both answers. */
export type FieldPair = [mine: MessageField, theirs: MessageField];

/** The pieces of a text that can differ by themselves: times, measured spans, and words. */
const TOKEN = new RegExp(
  `${WRITTEN_TIME}|\\d+(?:\\.\\d+)? ?[mµn]s\\b|${UNCLEAR}?[\\w-]+(?:\\.\\d+)?|\\S`,
  'g',
);
/** How far two times may be from the same distance to their takes' clocks, when those count whole seconds. */
const SAME_DISTANCE_MS = 3000;
/** A series is asked for from a moment counted back from now, and its points fall on whole steps. */
const SAME_AGE_MS = 90_000;

export function tokensOf(text: string): string[] {
  return text.match(TOKEN) ?? [];
}

export function fieldPlaceOf({ path }: MessageField): string {
  return JSON.stringify(path);
}

/** The fields that both answers have. */
export function pairedFields(mine: readonly MessageField[], theirs: readonly MessageField[]): FieldPair[] {
  let byPlace: Map<string, MessageField> | undefined;
  const find = (place: string): MessageField | undefined => {
    byPlace ??= new Map(theirs.map((field) => [fieldPlaceOf(field), field]));
    return byPlace.get(place);
  };
  return mine.flatMap((field, at): FieldPair[] => {
    // Two answers mostly have their fields in the same order.
    const beside = theirs[at];
    const isSamePlace =
      beside?.path.length === field.path.length &&
      field.path.every((step, depth) => step === beside.path[depth]);
    const other = isSamePlace ? beside : find(fieldPlaceOf(field));
    return other ? [[field, other]] : [];
  });
}

/** Whether both are times that the API read off its clock. An appointment's is not. */
export function areMintedTimes(
  name: string,
  [own, other]: [string, string],
  { mine, theirs }: AnswerPair,
): boolean {
  const [myClock, theirClock] = [mine.take.clock, theirs.take.clock];
  const [myDay, theirDay] = [dayIn(own), dayIn(other)];
  if (myDay !== undefined && theirDay !== undefined)
    return (
      namesTimeOfChange(name) &&
      (myClock.isOnDay(myDay) || theirClock.isOnDay(myDay)) &&
      theirClock.isOnDay(theirDay)
    );
  const [myTime, theirTime] = [momentIn(own), momentIn(other)];
  if (myTime === undefined || theirTime === undefined) return false;
  // Mine may have been renamed already, and so be on their clock.
  if ((myClock.isNear(myTime) || theirClock.isNear(myTime)) && theirClock.isNear(theirTime)) return true;
  const apart = Math.abs(
    myTime - myClock.answeredAt(mine.position) - (theirTime - theirClock.answeredAt(theirs.position)),
  );
  return (
    (namesExpiry(name) && apart <= SAME_DISTANCE_MS) ||
    (mine.call.rules.aged.length > 0 && apart <= SAME_AGE_MS)
  );
}

export function hasSameContent(one: WireResponse, other: WireResponse): boolean {
  const locationOf = ({ headers }: WireResponse): string | undefined => headerValue(headers, 'location');
  return one.status === other.status && one.body.equals(other.body) && locationOf(one) === locationOf(other);
}
