import type { MessageField } from './fields.js';
import { namesMeasurement, plainName } from './vocabulary.js';

/** A meeting or a film has one of these too. */
const MAY_BE_DATA = /(^|_)(duration|run_time)(_|$)/;
const OF_THE_CALL =
  /(^|_)(meta|stats|timings?|debug|request|response|query|search|exec(ution)?|processing|eval|load|lease)(_|$)/;
const FINE_UNIT = /_(ms|us|ns|millis|milliseconds|micros)$/;

/** What people plan is in whole seconds at the finest: `1800000` ms, `1.5` hours, `PT30M`. */
function isFinelyTimed({ name, value }: MessageField): boolean {
  if (/\.(?!(25|50|75|00)0*(?!\d))\d\d|\d ?[mµun]s$/.test(value)) return true;
  const isFineCount = FINE_UNIT.test(plainName(name)) || /^\d{7,}$/.test(value);
  return isFineCount && !/000$/.test(value);
}

/** Whether a field measures the call that it answers. `names` lead to it. A meeting's `duration: 30` does not. */
export function measuresCall(field: MessageField, names: readonly string[]): boolean {
  const measuring = names.filter(namesMeasurement);
  if (measuring.length === 0) return false;
  return (
    measuring.some((name) => !MAY_BE_DATA.test(plainName(name))) ||
    names.some((name) => OF_THE_CALL.test(plainName(name))) ||
    isFinelyTimed(field)
  );
}
