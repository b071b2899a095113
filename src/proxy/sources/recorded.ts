import type { Miss, TrajectoryEntry } from '../../project/trajectory/entry.js';
import type { Call } from '../../traffic/calls/call.js';
import type { WireResponse } from '../../traffic/calls/wire.js';
import { fixtureKeys } from '../../traffic/replay/fixture-key.js';
import { explainMiss } from '../../traffic/replay/miss.js';
import { answerOf, type RecordedCall } from '../../traffic/replay/recorded.js';
import type { Exchange } from '../exchange.js';

/** Finds the call's recorded key, where a stand-in for a credential hides it or a fixture has its own. */
export function underRecordedKey(call: Call, { session, upstream }: Exchange): Call {
  const { answers, standIns, hasFixtures } = session.setup.index;
  if (answers.has(call.key)) return call;
  const isRecorded = (candidate: string): boolean => answers.has(candidate);
  const key =
    standIns.keyFor(call, session.redactor.vault, isRecorded) ??
    (hasFixtures ? fixtureKeys(call, upstream.manifest).find(isRecorded) : undefined);
  return key ? { ...call, key } : call;
}

async function play(exchange: Exchange, response: WireResponse): Promise<void> {
  const { client, call } = exchange;
  const keepsTime = exchange.session.setup.timing === 'recorded';
  const until = (ms: number): Promise<boolean> | boolean =>
    ms <= exchange.elapsed() || exchange.wait(ms - exchange.elapsed());
  if (keepsTime) await until(response.ms ?? 0);
  if (!response.chunks) return client.send(response);

  client.begin(response);
  let sent = 0;
  for (const [ms, end] of keepsTime ? response.chunks : []) {
    if (!(await until(ms))) break;
    client.write(response.body.subarray(sent, Math.max(sent, end)));
    sent = Math.max(sent, end);
  }
  client.write(response.body.subarray(sent));
  if (!response.unfinished) return client.end();
  // A subscription stays open, as it was. Any other stream breaks off: the recording cannot vouch for its end.
  const isSubscription = call.request.method === 'GET' || call.kind === 'protocol';
  await exchange.wait(isSubscription ? Number.POSITIVE_INFINITY : 1000);
  client.reset();
}

export function sourceOf({ take, position }: RecordedCall): TrajectoryEntry['source'] {
  return { recording: take.file.recording, take: take.file.id, call: position + 1 };
}

export async function serveRecorded(exchange: Exchange, recorded: RecordedCall): Promise<void> {
  const { call, session } = exchange;
  const { take, position } = recorded;
  const answer = answerOf(recorded);
  const response = call.protocol.readdress?.(answer, take.requestAt(position), call) ?? answer;
  const given = exchange.patch(response);
  if (call.effect === 'write') session.tally.addWrite(call.tool);
  await exchange.log({
    outcome: 'replayed',
    response,
    given,
    source: sourceOf(recorded),
    raced: recorded.racing ? true : undefined,
  });
  if (session.setup.timing === 'instant' && !response.chunks) exchange.client.send(given ?? response);
  else await play(exchange, given ?? response);
}

/** The agent hears nothing of what was recorded: that would give away the expected path. */
export function refuseAsMiss(exchange: Exchange, miss: Miss, status = 424, message?: string): Promise<void> {
  const { tool, effect, request } = exchange.call;
  exchange.session.tally.addMiss({
    tool,
    effect,
    reason: miss.reason,
    count: 1,
    request: `${request.method} ${request.target}`,
    fix: miss.fix,
  });
  const told =
    message ??
    `Toolreel has no recorded answer for this call to ${tool}, and does not call live APIs in replay. Do not retry it.`;
  return exchange.refuse({ status, outcome: 'unrecorded', message: told }, { miss });
}

export function replay(exchange: Exchange): Promise<void> {
  exchange.call = underRecordedKey(exchange.call, exchange);
  const { call, session } = exchange;
  const recorded = session.replay.serve(call);
  return recorded
    ? serveRecorded(exchange, recorded)
    : refuseAsMiss(exchange, explainMiss(call, session.replay));
}
