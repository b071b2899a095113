import { isObject, type Json, type JsonObject, valueAt } from '../../base/json/value.js';
import { undisguisedText } from '../secrets/disguises.js';
import { hiddenByOrder } from './hidden-values.js';

/** Today a request has a bare placeholder where it sends back, in base64, what the API handed out. */
function withBareRequest(call: Json): Json {
  if (!isObject(call) || !isObject(call.request)) return call;
  const text = JSON.stringify(call.request);
  const bare = undisguisedText(text);
  return bare === text ? call : { ...call, request: JSON.parse(bare) };
}

/**
 * From version 1 to 2. Version 1 has no fingerprints, so its callers keep the order in which they came. It also left out
 * some request headers that count today.
 */
export function namingCallersByOrder({ variables, ...take }: JsonObject): JsonObject {
  if (!Array.isArray(take.calls)) return take;
  const calls = take.calls.map(withBareRequest);
  const requests = calls.map((call): [string, string] => [
    String(valueAt(call, 'upstream')),
    JSON.stringify(valueAt(call, 'request') ?? null),
  ]);
  const hidden = hiddenByOrder(requests).map((entry) => {
    const variable = valueAt(variables, entry.upstream ?? '', entry.placeholder);
    return variable === undefined ? entry : { ...entry, variable };
  });
  return { ...take, calls, partialHeaders: true, ...(hidden.length > 0 && { hidden }) } as JsonObject;
}
