import type { Call } from '../../calls/call.js';
import { resultOf } from '../../calls/mcp/results.js';
import type { Resolver } from '../../calls/resolver.js';
import { type JsonObject, stringifyJson } from '../../json/value.js';
import { answerOf, type RecordedCall } from '../../replay/recorded.js';
import type { Exchange } from '../exchange.js';
import { underRecordedKey } from '../modes/replay.js';

/** The call as it would be with this message for its body. */
export function callWith(exchange: Exchange, message: JsonObject): Call {
  const { call, session } = exchange;
  const resolver = session.setup.resolvers.get(call.upstream) as Resolver;
  return underRecordedKey(
    resolver.resolve({ ...call.request, body: Buffer.from(stringifyJson(message)) }),
    exchange,
  );
}

export function succeeded(recorded: RecordedCall): boolean {
  const answer = answerOf(recorded);
  return answer.status < 400 && !resultOf(answer).isError;
}

export function recordedAs({ session }: Exchange, { key }: Call): readonly RecordedCall[] {
  return session.setup.index.answers.get(key)?.all ?? [];
}

/** For a call whose answer no write can change: the newest, and a good one if there is any. */
export function inAnyState(exchange: Exchange, call: Call = exchange.call): RecordedCall | undefined {
  const all = recordedAs(exchange, call);
  return all.findLast(succeeded) ?? all.at(-1);
}
