import type { TrajectoryEntry } from '../../project/trajectory/entry.js';
import type { Call } from '../../traffic/calls/call.js';
import { inferenceAdvice } from '../../traffic/calls/model/inference.js';
import type { WireResponse } from '../../traffic/calls/wire.js';
import type { RecordedCall } from '../../traffic/replay/recorded.js';
import type { ServedAnswer } from '../../traffic/replay/session-replay.js';
import { unrecorded } from './refusal.js';
import type { Answer, OfflineSource, PendingCall, StreamStep } from './source.js';
import { patchedFor } from './source.js';

/** How long a stream that was recorded without its end stays open before it breaks off. */
const UNFINISHED_STREAM_MS = 1000;

/** Says whether the moment came, rather than the end of the session. */
function waitUntil(pending: PendingCall, ms: number): Promise<boolean> | boolean {
  return ms <= pending.elapsed() || pending.wait(ms - pending.elapsed());
}

async function* streamOf(
  pending: PendingCall,
  { body, chunks = [], unfinished }: WireResponse,
): AsyncGenerator<StreamStep> {
  const { call, session } = pending;
  let sent = 0;
  for (const [ms, end] of session.plan.timing === 'recorded' ? chunks : []) {
    if (!(await waitUntil(pending, ms))) break;
    yield body.subarray(sent, Math.max(sent, end));
    sent = Math.max(sent, end);
  }
  yield body.subarray(sent);
  if (!unfinished) return;
  // A subscription stays open, as it was. Any other stream breaks off: the recording cannot vouch for its end.
  const isSubscription = call.request.method === 'GET' || call.kind === 'protocol';
  await pending.wait(isSubscription ? Number.POSITIVE_INFINITY : UNFINISHED_STREAM_MS);
  yield 'reset';
}

export function sourceOf({ take, position }: RecordedCall): TrajectoryEntry['source'] {
  return { recording: take.file.recording, take: take.file.id, call: position + 1 };
}

/** A recorded answer, fitted to the call that asks for it. */
export function replayed(pending: PendingCall, served: ServedAnswer): Promise<Answer> | Answer {
  const { call, session } = pending;
  const { recorded, response: stored, approximate, renamed } = served;
  const response =
    call.protocol.readdress?.(stored, recorded.take.requestAt(recorded.position), call) ?? stored;
  const given = patchedFor(pending, response);
  const reply = given ?? response;
  const answer: Answer = {
    facts: {
      outcome: 'replayed',
      response,
      given,
      source: sourceOf(recorded),
      raced: recorded.racing && true,
      approximate,
      explored: recorded.take.file.explored ? true : undefined,
      renamed,
    },
    reply,
    stream: reply.chunks && streamOf(pending, reply),
  };
  if (session.plan.timing === 'instant') return answer;
  return Promise.resolve(waitUntil(pending, reply.ms ?? 0)).then(() => answer);
}

/** The refusal of a call that `serve` had no answer to. `call` is the form in which it was looked up. */
export function missed(pending: PendingCall, call: Call): Promise<Answer> | Answer {
  const { replay } = pending.session;
  const explained = replay.explain(call);
  const advice = inferenceAdvice(call, pending.upstream);
  const miss = advice ? { ...explained, message: `${explained.message} ${advice}` } : explained;
  const refuse = (fix?: string): Answer => unrecorded(pending.call, fix ? { ...miss, fix } : miss);
  return replay.fixFor(call)?.then(refuse) ?? refuse();
}

/** The answer that the recording vouches for, or a miss. It never passes a call on. */
export const recordedSource: OfflineSource = {
  kind: 'recorded',
  answer(pending) {
    const call = pending.session.idempotencyKeys.note(pending.call);
    const served = pending.session.replay.serve(call);
    return served ? replayed(pending, served) : missed(pending, call);
  },
};
