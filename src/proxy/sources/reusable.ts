import type { Call } from '../../traffic/calls/call.js';
import { isPassingFault } from '../../traffic/calls/wire.js';
import type { RecordedCall } from '../../traffic/replay/recorded.js';
import { answerOf } from '../../traffic/replay/recorded.js';
import { writeEvidence } from '../../traffic/replay/write-evidence.js';
import { holdsPlaceholder } from '../../traffic/secrets/placeholder.js';
import { replayed } from './recorded.js';
import type { OfflineSource } from './source.js';

function isReusable(recorded: RecordedCall, { protocol }: Call): boolean {
  const answer = answerOf(recorded);
  // The agent would send a placeholder on to the live API. A 401 or a 503 says nothing about today.
  const isPassing = isPassingFault(answer) || answer.status === 401 || answer.status === 403;
  // A live server would get the answer to a question that it never asked.
  if (protocol.resultOf?.(answer).isInterim) return false;
  return !recorded.racing && !answer.unfinished && !isPassing && !holdsPlaceholder(answer);
}

/** Under `--reuse`, a read is served from the recording until the first write goes live. */
export const reusableSource: OfflineSource = {
  kind: 'reusable',
  answer(pending) {
    const { call, session } = pending;
    if (session.hasWrittenLive || call.effect === 'write' || call.kind === 'protocol') return undefined;
    const { index } = session.plan;
    // Where a `setup` gives every take new ids, the agent would carry an old one to the live API.
    const known = index.world.isRebuilt ? [] : session.replay.peek(call);
    const mayReuse =
      known.length > 0 &&
      known.every((one) => isReusable(one, call)) &&
      !writeEvidence(index, known[0] as RecordedCall);
    const served = mayReuse ? session.replay.serve(call) : undefined;
    return served && replayed(pending, served);
  },
};
