import { type JsonObject, stringifyJson } from '../../base/json/value.js';
import type { Call } from '../../traffic/calls/call.js';
import type { Resolver } from '../../traffic/calls/resolver.js';
import { mcpResultOf } from '../../traffic/mcp/results.js';
import { answerOf, type RecordedCall } from '../../traffic/replay/recorded.js';
import type { Exchange } from '../exchange.js';
import { underRecordedKey } from '../sources/recorded.js';

/** The call as it would be with this message for its body. */
export function callWith(exchange: Exchange, message: JsonObject): Call {
  const { call, session } = exchange;
  const resolver = session.setup.resolvers.get(call.upstream) as Resolver;
  return underRecordedKey(
    resolver.resolve({ ...call.request, body: Buffer.from(stringifyJson(message)) }),
    exchange,
  );
}

export function hasGoodAnswer(recorded: RecordedCall): boolean {
  const answer = answerOf(recorded);
  return answer.status < 400 && !mcpResultOf(answer).isError;
}

export function recordedAs({ session }: Exchange, { key }: Call): readonly RecordedCall[] {
  return session.setup.index.answers.get(key)?.all ?? [];
}

/** For a call whose answer no write can change: the newest, and a good one if there is any. */
export function inAnyState(exchange: Exchange, call: Call = exchange.call): RecordedCall | undefined {
  const all = recordedAs(exchange, call);
  return all.findLast(hasGoodAnswer) ?? all.at(-1);
}
