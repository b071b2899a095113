import type { WireResponse } from '../calls/wire.js';
import { headerValue } from '../calls/wire.js';
import type { Take } from '../recordings/format.js';
import { bodyBytes } from '../recordings/stored-body.js';
import { headerList } from '../recordings/stored-call.js';
import { holdsPlaceholder } from '../secrets/placeholder.js';
import { editResponse } from '../values/messages.js';
import { isDistinctive, namesSize } from '../values/vocabulary.js';

const bareTag = (tag: string): string => tag.replace(/^(W\/)?"|"$/g, '');

/** By entity tag: the length of each object that redaction changed. */
export function redactedSizes({ calls }: Take): Map<string, number> {
  const sizes = new Map<string, number>();
  for (const { request, response } of calls) {
    if (request.method !== 'GET' || response?.status !== 200) continue;
    const headers = headerList(response.headers);
    // Only a store that serves ranges has clients that read by the listed size.
    const tag =
      headerValue(headers, 'accept-ranges') === 'bytes' && bareTag(headerValue(headers, 'etag') ?? '');
    const body = tag && isDistinctive(tag) && bodyBytes(response);
    if (tag && body && holdsPlaceholder({ headers: [], body })) sizes.set(tag, body.length);
  }
  return sizes;
}

/** A listing gives such an object the length that a GET of it now has. */
export function withListedSizes(response: WireResponse, sizes: ReadonlyMap<string, number>): WireResponse {
  if (sizes.size === 0 || !/etag/i.test(response.body.toString('latin1'))) return response;
  return editResponse(response, ({ name, form, siblings }) => {
    if (form === 'key' || !namesSize(name)) return undefined;
    return siblings.map(({ value }) => sizes.get(bareTag(value))?.toString()).find(Boolean);
  });
}
