import { asText } from '../../../base/json/value.js';
import type { Call } from '../../calls/call.js';
import type { WireResponse } from '../../calls/wire.js';
import type { MessageField } from '../../values/fields.js';
import { editResponse } from '../../values/messages.js';
import { DAY_MS, dayIn, momentIn, movedBy } from '../../values/times.js';
import { idNameOf, namesPointInTime, plainName } from '../../values/vocabulary.js';
import type { RecordedCall } from '../recorded.js';
import { agedValues } from './ages.js';

/*
 * "The last hour" was recorded at 10:00, and is asked for at 15:30. Its points are served five and a half hours later,
 * so that they lie in the hour that was asked for:
 *
 *   recorded   start=09:00 end=10:00   ->   [[09:00, 40], [09:30, 7], [10:00, 7]]
 *   sent       start=14:30 end=15:30   ->   [[14:30, 40], [15:00, 7], [15:30, 7]]
 */

/** A point may fall on a whole step, a little outside the range that was asked for. */
const MARGIN_MS = DAY_MS;

const timeIn = (text: string): number => momentIn(text) ?? (dayIn(text) ?? Number.NaN) * DAY_MS;

export function readsSeries({ effect, rules }: Pick<Call, 'effect' | 'rules'>): boolean {
  return effect === 'read' && rules.aged.length > 0;
}

/** A thing with an id keeps its times, since other answers give them too. */
export function isSeriesPoint({ form, name, path, siblings }: MessageField): boolean {
  if (form !== 'number' && form !== 'text') return false;
  const isListed = typeof path.at(-1) === 'number' && typeof path.at(-2) === 'number';
  return (
    path.at(-1) === 0 || isListed || (namesPointInTime(name) && !siblings.some((one) => idNameOf(one.name)))
  );
}

/** The answer with its points, and the times that it was asked with, moved to the session's clock. */
export function withSeriesMoved(response: WireResponse, recorded: RecordedCall, sent: Call): WireResponse {
  const { take, position } = recorded;
  const sentValues = agedValues(sent);
  const asked = agedValues(take.resolve(recorded))
    .map(({ field, value }, at) => ({
      field,
      from: asText(value),
      to: asText(sentValues[at]?.value ?? value),
    }))
    .filter(({ from }) => !Number.isNaN(timeIn(from)));
  const [first] = asked;
  if (!first || asked.every(({ from, to }) => from === to)) return response;
  const laterMs = Math.round(timeIn(first.to) - timeIn(first.from)) || 0;
  const times = [...asked.map(({ from }) => timeIn(from)), take.played.clock.sentAt(position)];
  const [earliest, latest] = [Math.min(...times) - MARGIN_MS, Math.max(...times) + MARGIN_MS];
  const moved = editResponse(response, (field) => {
    const { value, name } = field;
    const repeated = asked.find((one) => one.from === value && plainName(one.field) === plainName(name));
    if (repeated) return repeated.to;
    const time = isSeriesPoint(field) ? timeIn(value) : Number.NaN;
    if (time >= earliest && time <= latest) return movedBy(value, laterMs);
    return dayIn(value) === undefined ? asked.find(({ from }) => from === value)?.to : undefined;
  });
  return moved.body === response.body ? response : moved;
}
