import { type JsonObject, stringifyJson } from '../../base/json/value.js';
import type { Call } from '../../traffic/calls/call.js';
import type { Resolver } from '../../traffic/calls/resolver.js';
import { mcpResultOf } from '../../traffic/mcp/results.js';
import { answerOf, type RecordedCall } from '../../traffic/replay/recorded.js';
import type { PendingCall } from '../sources/source.js';

/** The call as it would be with this message for its body. */
export function callWith(pending: PendingCall, message: JsonObject): Call {
  const { call, session } = pending;
  const resolver = session.plan.resolvers.get(call.upstream) as Resolver;
  return resolver.resolve({ ...call.request, body: Buffer.from(stringifyJson(message)) });
}

export function hasGoodAnswer(recorded: RecordedCall): boolean {
  const answer = answerOf(recorded);
  return answer.status < 400 && !mcpResultOf(answer).isError;
}

export function recordedAs(pending: PendingCall, call: Call): readonly RecordedCall[] {
  return pending.session.plan.index.answers.get(pending.session.replay.asRecorded(call).key)?.all ?? [];
}

/** For a call whose answer no write can change: the newest, and a good one if there is any. */
export function inAnyState(pending: PendingCall, call: Call = pending.call): RecordedCall | undefined {
  const all = recordedAs(pending, call);
  return all.findLast(hasGoodAnswer) ?? all.at(-1);
}
