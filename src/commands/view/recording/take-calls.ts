import { isUtf8 } from 'node:buffer';
import { STATUS_CODES } from 'node:http';
import { isDeepStrictEqual } from 'node:util';
import { sourceBytesOf } from '../../../base/json/source-bytes.js';
import { type Json, stringifyJson } from '../../../base/json/value.js';
import { bodyText } from '../../../base/processes/memory.js';
import { bodyView, callsView, headText } from '../../../evaluation/report/html/call-views.js';
import type { Shower } from '../../../evaluation/report/html/packs.js';
import type { BodyView, Calls, CallView } from '../../../evaluation/report/html/page.js';
import type { TrajectoryEntry } from '../../../project/trajectory/entry.js';
import { mediaTypeOf, type WireRequest, type WireResponse } from '../../../traffic/calls/wire.js';
import type { StoredCall, Take } from '../../../traffic/recordings/format.js';
import type { StoredBody } from '../../../traffic/recordings/stored-body.js';
import { headerList, momentAt, requestOf, responseOf } from '../../../traffic/recordings/stored-call.js';

/** A body as the file holds it. Undefined when it is empty, or `shown` says all of it. */
function storedBodyView(
  body: StoredBody,
  { body: bytes, headers }: WireRequest | WireResponse,
  shown: Json,
  shower: Shower,
): BodyView | undefined {
  if (body.json !== undefined)
    return isDeepStrictEqual(body.json, shown) ? undefined : shower.show(stringifyJson(body.json, 2));
  if (!isUtf8(bytes) || bytes.includes(0))
    return shower.showBytes(bodyText(bytes, 'base64'), mediaTypeOf(headers) || undefined);
  if (sourceBytesOf(shown)?.equals(bytes)) return undefined;
  const text = bodyText(bytes);
  return text === '' || text === shown ? undefined : shower.show(text);
}

/** Adds all that the take stores of a call and a trajectory leaves out. */
function withStored(view: CallView, entry: TrajectoryEntry, take: Take, shower: Shower): CallView {
  const position = (entry.source?.call ?? 0) - 1;
  const stored = take.calls[position] as StoredCall;
  const asked = requestOf(stored);
  const { method, target, headers } = asked;
  const sent = [...headers, ...headerList(momentAt(take, position)?.echoed)];
  const request = {
    head: shower.show(headText(`${method} ${target}`, sent)),
    body:
      entry.kind === 'model' ? view.request?.body : storedBodyView(stored.request, asked, entry.args, shower),
  };
  const answer = responseOf(take, position);
  if (!answer || !stored.response) return { ...view, request };
  const result = bodyView(entry.result, mediaTypeOf(answer.headers), shower);
  const body = storedBodyView(stored.response, answer, entry.result, shower);
  const status = `${answer.status} ${STATUS_CODES[answer.status] ?? ''}${answer.unfinished ? ' (cut short)' : ''}`;
  const head = shower.show(headText(status, answer.headers));
  return {
    ...view,
    request,
    result,
    response: { head, body: isDeepStrictEqual(body, result) ? undefined : body },
  };
}

/** The file without its calls. Of the timings, only those that no longer line up with a call are left. */
function restOf(take: Take): Json {
  const { calls: _calls, moments, recording: _recording, id: _id, explored: _explored, ...rest } = take;
  return { ...rest, ...(moments && !momentAt(take, 0) && { moments }) } as Json;
}

export function takeCalls(
  take: Take,
  entries: readonly TrajectoryEntry[],
  shower: Shower,
  remarkOn: (seq: number, stored: StoredCall | undefined) => string | undefined,
): Calls {
  function amend(view: CallView, entry: TrajectoryEntry): CallView {
    const stored = entry.source && take.calls[entry.source.call - 1];
    return {
      ...(stored ? withStored(view, entry, take, shower) : view),
      // All of a take was live once, under the policy of its day.
      outcome: entry.outcome === 'live' ? undefined : entry.outcome,
      decision: undefined,
      storedAs: stored?.tool === entry.tool ? undefined : stored?.tool,
      remark: remarkOn(entry.seq, stored),
    };
  }
  const rest = [{ name: 'The rest of the file', text: shower.show(restOf(take)) }];
  return { ...callsView(entries, shower, { amend }), rest };
}
