import type { WireRequest } from '../../calls/wire.js';
import { requestFields } from '../../values/messages.js';
import { isSerial, UNCLEAR } from '../../values/serial-ids.js';
import type { ValuePair } from '../../values/value-pair.js';
import { travellingName } from '../../values/vocabulary.js';

/** For each text of a renamed request that has an unclear number, such as "see #8": the pair that leaves it as it was. */
export function unclearTextsIn(request: WireRequest): ValuePair[] {
  if (
    !request.body.includes(UNCLEAR) &&
    !(request.target + request.body).includes(encodeURIComponent(UNCLEAR))
  )
    return [];
  return requestFields(request).flatMap(({ name, value }) => {
    const text = value.replaceAll(UNCLEAR, '');
    const isUnclearText = text !== value && !isSerial(text);
    return isUnclearText ? { from: text, to: text, name: travellingName(name), isAnywhere: () => false } : [];
  });
}
