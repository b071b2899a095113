import type { Call } from './call.js';
import { isIdempotencyHeader } from './headers.js';
import { keyOf } from './key.js';

/** The headers that count today, and that a version 1 take did not store. */
const NOT_STORED =
  /^(?:(?:.*[-_])?(?:request|req|correlation|trace|span|invocation)[-_]?id|priority|cache-control|x-(?:.*-)?sdk(?:-.*)?|(?:x-)?(?:\w+-)?(?:request-|access-|api-)?timestamp|.*idempoten.*)$/;

/** The call as a take with `partialHeaders` holds it. Undefined when that is the call as it is. */
export function withPartialHeaders(call: Call): Call | undefined {
  const { reusesIdempotencyKey, ...parts } = call.keyed;
  const all = Object.entries(parts.headers);
  const stored = all.filter(([name]) => !NOT_STORED.test(name));
  const reusesByHeader =
    reusesIdempotencyKey && call.request.headers.some(([name]) => isIdempotencyHeader(name));
  if (stored.length === all.length && !reusesByHeader) return undefined;
  const keyed = { ...(reusesByHeader ? parts : call.keyed), headers: Object.fromEntries(stored) };
  return { ...call, keyed, key: keyOf(call.upstream, keyed) };
}
