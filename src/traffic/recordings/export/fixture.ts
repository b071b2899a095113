import { canonicalJson } from '../../../base/json/canonical.js';
import { type JsonObject, stringifyJson } from '../../../base/json/value.js';
import { resultOf } from '../../calls/protocols.js';
import type { Resolver } from '../../calls/resolver.js';
import type { Recording } from '../format.js';
import { requestOf, responseOf } from '../stored-call.js';

/** A recording's tool calls as a plain fixture, which has room for one answer a call: the newest take's first. */
export function fixtureOf(
  { head, takes }: Recording,
  resolvers: ReadonlyMap<string, Resolver>,
): { text: string; calls: number; leftOut: string[] } {
  const responses = new Map<string, JsonObject>();
  const leftOut: string[] = [];
  for (const take of takes.toReversed()) {
    for (const [position, stored] of take.calls.entries()) {
      const call = resolvers.get(stored.upstream)?.resolve(requestOf(stored));
      const response = responseOf(take, position);
      const place = `take ${take.id}, call ${position + 1} (${call?.tool})`;
      if (call?.kind !== 'tool' || !response) {
        leftOut.push(`${place}: it is no answered tool call`);
        continue;
      }
      const pairs = Object.entries(call.args).sort(([a], [b]) => (a < b ? -1 : 1));
      const key = `${(take.fixture && stored.tool) || call.tool}:${stringifyJson(pairs)}`;
      const answer = { status: response.status, body: resultOf(call.protocol, response).value };
      const kept = responses.get(key) ?? answer;
      responses.set(key, kept);
      if (canonicalJson(kept) !== canonicalJson(answer))
        leftOut.push(`${place}: the same call has another answer`);
    }
  }
  const fixture = {
    manifestHash: head.pins[0]?.manifest.hash ?? null,
    responses: Object.fromEntries(responses),
  };
  return { text: `${stringifyJson(fixture, 2)}\n`, calls: responses.size, leftOut };
}
