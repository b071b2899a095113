import { Copies } from '../secrets/copies.js';
import type { HiddenValue } from '../secrets/hidden.js';
import { replacePlaceholders } from '../secrets/placeholder.js';
import type { StoredCall } from './format.js';
import { placeholderTextOf } from './stored-body.js';

/**
 * Describes the placeholders in these requests that `described` lacks, by all that is known of them: their order.
 * They come from a version 1 take, or from an imported file that Toolreel once exported.
 */
export function hiddenByOrder(
  requests: Iterable<[upstream: string, text: string]>,
  described: readonly HiddenValue[] = [],
): HiddenValue[] {
  const known = new Set(described.map(({ placeholder }) => placeholder));
  const found = new Map<string, HiddenValue>();
  for (const [upstream, request] of requests) {
    replacePlaceholders(request, ({ text: placeholder, ordinal: order }) => {
      if (order && !known.has(placeholder))
        found.set(`${upstream} ${placeholder}`, { placeholder, upstream, role: 'caller', order });
      return '';
    });
  }
  return [...found.values()];
}

/** Of all that a session said about its secrets, the last word on each that these calls sent. */
export function hiddenIn(
  calls: readonly StoredCall[],
  described: readonly HiddenValue[],
): HiddenValue[] | undefined {
  const latest = [
    ...new Map(described.map((entry) => [`${entry.upstream} ${entry.placeholder}`, entry])).values(),
  ];
  const requests = calls.map(({ upstream, request }): [string, string] => [
    upstream,
    placeholderTextOf(request),
  ]);
  // It finds a placeholder in base64 too.
  const copies = new Copies();
  for (const { placeholder } of latest) copies.add(placeholder, placeholder);
  for (const [, text] of requests) copies.scrub(text);
  const hidden = [
    ...latest.filter(({ placeholder }) => copies.found.has(placeholder)),
    ...hiddenByOrder(requests, latest),
  ];
  return hidden.length > 0 ? hidden : undefined;
}
