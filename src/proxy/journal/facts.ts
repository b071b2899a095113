import { parseStoredJson, stringifyJson } from '../../base/json/value.js';
import type { Header } from '../../traffic/calls/wire.js';
import type { CallWithoutArgs, LoggedCall } from './logged-call.js';

/*
 * A session's calls are much alike. So the first of each sort is stored once as the usual one, and a row leaves out
 * what it shares with that. A header that the usual call has is given by its place there:
 *
 *   usual  {"tool":"search","request":{"method":"POST","headers":[["accept","text/csv"],["content-length","83"]]}}
 *   row    {"usual":1,"durationMs":0.3,"request":{"headers":[0,["content-length","91"]]}}
 */

/** Only fields that every call of its sort has, so that a row need never say that it lacks one. */
export function usualFactsOf(call: LoggedCall) {
  const { upstream, protocol, kind, tool, effect, decision, request, response, source } = call;
  return {
    upstream,
    protocol,
    kind,
    tool,
    effect,
    decision,
    request: { method: request.method, target: request.target, headers: request.headers },
    response: response && { status: response.status, headers: response.headers },
    source: source && { recording: source.recording, take: source.take },
  };
}
export type UsualFacts = ReturnType<typeof usualFactsOf>;

const unless = <T>(value: T, usual: T | undefined): T | undefined => (value === usual ? undefined : value);

function placeOf(header: Header, usual: readonly Header[]): Header | number {
  for (let at = 0; at < usual.length; at++) {
    const other = usual[at] as Header;
    if (other[0] === header[0] && other[1] === header[1]) return at;
  }
  return header;
}

/** Each header is compared with all of the usual ones, so there must be few. */
const MOST_HEADERS = 64;

function withPlaces(headers: readonly Header[], usual: readonly Header[] = []): readonly (Header | number)[] {
  return usual.length > MOST_HEADERS ? headers : headers.map((header) => placeOf(header, usual));
}

/** All but the call's args and bodies. `seq` is in the row's id. */
export function factsText(call: LoggedCall, usual: UsualFacts, usualId: number): string {
  const { request, response, given, source } = call;
  const facts: Record<string, unknown> = { ...call };
  facts.seq = facts.args = facts.argsAreBody = undefined;
  facts.upstream = unless(call.upstream, usual.upstream);
  facts.protocol = unless(call.protocol, usual.protocol);
  facts.kind = unless(call.kind, usual.kind);
  facts.tool = unless(call.tool, usual.tool);
  facts.effect = unless(call.effect, usual.effect);
  facts.decision = unless(call.decision, usual.decision);
  facts.request = {
    method: unless(request.method, usual.request.method),
    target: unless(request.target, usual.request.target),
    headers: withPlaces(request.headers, usual.request.headers),
  };
  facts.response = response && {
    ...response,
    status: unless(response.status, usual.response?.status),
    headers: withPlaces(response.headers, usual.response?.headers),
    body: undefined,
  };
  facts.given = given && { ...given, body: undefined };
  facts.source = source && {
    ...source,
    recording: unless(source.recording, usual.source?.recording),
    take: unless(source.take, usual.source?.take),
  };
  return `{"usual":${usualId},${stringifyJson(facts).slice(1)}`;
}

function withUsual<T extends { headers: readonly Header[] }>(
  own: T,
  usual: { headers: readonly Header[] } | undefined,
): T {
  const headers = own.headers.map((header: Header | number) =>
    typeof header === 'number' ? usual?.headers[header] : header,
  );
  return { ...usual, ...own, headers };
}

/** The call, still without its bodies. A row of format 1 names no usual call, and is whole. */
export function callOfFacts(text: string, seq: number, usualAt: (id: number) => UsualFacts): CallWithoutArgs {
  const { usual: id, ...own } = parseStoredJson(text) as unknown as CallWithoutArgs & { usual?: number };
  if (id === undefined) return own;
  const usual = usualAt(id);
  return {
    ...usual,
    ...own,
    seq,
    request: withUsual(own.request, usual.request),
    response: own.response && withUsual(own.response, usual.response),
    source: own.source && { ...usual.source, ...own.source },
  };
}
