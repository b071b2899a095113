import type { WireRequest } from '../../calls/wire.js';
import { requestFields } from '../../values/messages.js';
import { isSerial, UNCLEAR } from '../../values/serial-ids.js';
import type { ValuePair } from '../../values/value-pair.js';
import { idNameOf, isRelation, nounIn, travellingName } from '../../values/vocabulary.js';

/** For each text of a renamed request that has an unclear number, such as "see #8" or `zoom: 8`: the pair that leaves it. */
export function unclearTextsIn(request: WireRequest): ValuePair[] {
  if (
    !request.body.includes(UNCLEAR) &&
    !(request.target + request.body).includes(encodeURIComponent(UNCLEAR))
  )
    return [];
  return requestFields(request).flatMap(({ name, value, form }) => {
    const text = value.replaceAll(UNCLEAR, '');
    const mayBeNoId = form !== 'segment' && !idNameOf(name) && !isRelation(nounIn(name));
    const isUnclearText = text !== value && (!isSerial(text) || mayBeNoId);
    return isUnclearText ? { from: text, to: text, name: travellingName(name), isAnywhere: () => false } : [];
  });
}
