import { firstAbove } from '../../base/bisect.js';
import { changesWithEveryAnswer, mayCarryMeaning } from '../calls/headers.js';
import type { Header, WireRequest, WireResponse } from '../calls/wire.js';
import { headerValue } from '../calls/wire.js';
import { namesMeasurement } from '../values/vocabulary.js';
import type { Moment, StoredCall, StoredHeaders, TakeFile } from './format.js';
import { bodyBytes, storeBody } from './stored-body.js';

/** One redacted request with the API's answer, on its way into a take. */
export interface AnsweredCall {
  upstream: string;
  tool: string;
  request: WireRequest;
  /** Undefined for a write that was sent and never answered. */
  response: WireResponse | undefined;
  overlaps?: number;
  protocol?: string;
  at?: number;
  time?: number;
}

function storeHeaders(headers: readonly Header[]): StoredHeaders | undefined {
  if (headers.length === 0) return undefined;
  const grouped = new Map<string, string | string[]>();
  for (const [name, value] of headers) {
    const earlier = grouped.get(name);
    grouped.set(name, earlier === undefined ? value : [earlier, value].flat());
  }
  return Object.fromEntries(grouped);
}

export function headerList(stored: StoredHeaders | undefined): Header[] {
  const headers: Header[] = [];
  for (const name in stored) {
    const value = stored[name] as string | string[];
    if (typeof value === 'string') headers.push([name, value]);
    else for (const repeat of value) headers.push([name, repeat]);
  }
  return headers;
}

function echoedIds({ headers }: WireRequest, response: WireResponse | undefined): Header[] {
  const comesBack = (value: string): boolean =>
    response !== undefined &&
    (response.headers.some((header) => header[1] === value) || response.body.includes(value));
  return headers.filter(
    (header) =>
      namesMeasurement(header[0]) && !mayCarryMeaning(header) && header[1] !== '' && comesBack(header[1]),
  );
}

export function storeCall({
  upstream,
  tool,
  request,
  response,
  overlaps,
  at,
  time,
}: AnsweredCall): [StoredCall, Moment] {
  const sent = request.headers.filter(mayCarryMeaning);
  const steady = response?.headers.filter(([name]) => !changesWithEveryAnswer(name)) ?? [];
  const changing = response?.headers.filter(([name]) => changesWithEveryAnswer(name)) ?? [];
  const call: StoredCall = {
    upstream,
    tool,
    overlaps: overlaps || undefined,
    request: {
      method: request.method,
      url: request.target,
      headers: storeHeaders(sent),
      ...storeBody(request.body, headerValue(request.headers, 'content-type')),
    },
    response: response
      ? {
          status: response.status,
          headers: storeHeaders(steady),
          unfinished: response.unfinished,
          ...storeBody(response.body, headerValue(response.headers, 'content-type')),
        }
      : null,
  };
  return [
    call,
    {
      at,
      time,
      echoed: storeHeaders(echoedIds(request, response)),
      ms: response?.ms,
      chunks: response?.chunks?.map(([ms, end]) => [ms, end]),
      headers: storeHeaders(changing),
    },
  ];
}

export function requestOf({ request }: StoredCall): WireRequest {
  return {
    method: request.method,
    target: request.url,
    headers: headerList(request.headers),
    body: bodyBytes(request),
  };
}

/** After a call is added or removed by hand, the moments no longer line up, and none is given. */
export function momentAt(
  { calls, moments }: Pick<TakeFile, 'calls' | 'moments'>,
  position: number,
): Moment | undefined {
  return moments?.length === calls.length ? moments[position] : undefined;
}

export function responseOf(take: TakeFile, position: number): WireResponse | undefined {
  const response = take.calls[position]?.response;
  if (!response) return undefined;
  const moment = momentAt(take, position);
  return {
    status: response.status,
    headers: [...headerList(response.headers), ...headerList(moment?.headers)],
    body: bodyBytes(response),
    ms: moment?.ms,
    chunks: moment?.chunks,
    unfinished: response.unfinished,
  };
}

/** Recounts `overlaps` for the calls that stay. `position` is a call's place among all that arrived. */
export function recountOverlaps(kept: readonly { position: number; overlaps: number }[]): number[] {
  return kept.map(
    ({ position, overlaps }, index) =>
      firstAbove(kept, position + overlaps, (call) => call.position) - 1 - index,
  );
}
