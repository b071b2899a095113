import { isUtf8 } from 'node:buffer';
import { STATUS_CODES } from 'node:http';
import packageFile from '../../../../package.json' with { type: 'json' };
import {
  type Header,
  headerValue,
  NO_BYTES,
  splitTarget,
  type WireRequest,
  type WireResponse,
} from '../../calls/wire.js';
import type { Recording, Take } from '../format.js';
import { requestOf, responseOf } from '../stored-call.js';

const NO_ANSWER: WireResponse = { status: 0, headers: [], body: NO_BYTES };

function namedValues(pairs: Iterable<Header>): object[] {
  return Array.from(pairs, ([name, value]) => ({ name, value }));
}

function commonFields({ headers, body }: WireRequest | WireResponse): object {
  return {
    httpVersion: 'HTTP/1.1',
    cookies: [],
    headers: namedValues(headers),
    headersSize: -1,
    bodySize: body.length,
  };
}

/** HAR has `encoding` for answers only; a field of one's own starts with an underscore. */
function contentOf({ headers, body }: WireRequest | WireResponse, encodingField: string): object {
  const mimeType = headerValue(headers, 'content-type') ?? '';
  const isText = isUtf8(body) && !body.includes(0);
  return isText
    ? { mimeType, text: body.toString() }
    : { mimeType, text: body.toString('base64'), [encodingField]: 'base64' };
}

function* entriesOf(take: Take): Generator<object> {
  // A take keeps how long each call took, not when it began.
  let time = Date.parse(take.recordedAt);
  for (const [position, call] of take.calls.entries()) {
    const request = requestOf(call);
    const response = responseOf(take, position) ?? NO_ANSWER;
    const wait = response.ms ?? 0;
    yield {
      pageref: take.id,
      startedDateTime: new Date(time).toISOString(),
      time: wait,
      request: {
        method: request.method,
        url: (take.origins[call.upstream] ?? `http://${call.upstream}.invalid`) + request.target,
        queryString: namedValues(new URLSearchParams(splitTarget(request.target)[1])),
        ...commonFields(request),
        postData: request.body.length > 0 ? contentOf(request, '_encoding') : undefined,
      },
      response: {
        status: response.status,
        statusText: STATUS_CODES[response.status] ?? '',
        ...commonFields(response),
        content: { size: response.body.length, ...contentOf(response, 'encoding') },
        redirectURL: headerValue(response.headers, 'location') ?? '',
        _unfinished: response.unfinished,
      },
      cache: {},
      timings: { send: 0, wait, receive: 0 },
      _take: take.id,
      _overlaps: call.overlaps ?? 0,
    };
    time += wait + 1;
  }
}

/** A recording as HAR 1.2, piece by piece. Each take is a page. */
export function* harText({ takes }: Recording): Generator<string> {
  const pages = takes.map(({ id, recordedAt }) => ({
    id,
    title: `take ${id}`,
    startedDateTime: recordedAt,
    pageTimings: {},
  }));
  const creator = { name: 'Toolreel', version: packageFile.version };
  yield `{"log": {"version": "1.2", "creator": ${JSON.stringify(creator)}, "pages": ${JSON.stringify(pages)}, "entries": [`;
  let separator = '\n';
  for (const take of takes) {
    for (const entry of entriesOf(take)) {
      yield separator + JSON.stringify(entry, null, 2);
      separator = ',\n';
    }
  }
  yield '\n]}}\n';
}
