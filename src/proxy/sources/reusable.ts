import { mcpResultOf } from '../../traffic/mcp/results.js';
import { answerOf, type RecordedCall } from '../../traffic/replay/recorded.js';
import { holdsPlaceholder } from '../../traffic/secrets/placeholder.js';
import type { Exchange } from '../exchange.js';
import { goLive } from './live.js';
import { serveRecorded } from './recorded.js';

function isReusable(recorded: RecordedCall): boolean {
  const answer = answerOf(recorded);
  // The agent would send a placeholder on to the live API. A 401 or a 503 says nothing about today.
  const isPassing = answer.status >= 500 || [401, 403, 408, 429].includes(answer.status);
  // A live MCP server would get the answer to a question that it never asked.
  if (recorded.take.unfolded.has(recorded.position) && mcpResultOf(answer).isInterim) return false;
  return !recorded.racing && !answer.unfinished && !isPassing && !holdsPlaceholder(answer);
}

/** Under `--reuse`, a read is served from the recording until the first write goes live. */
export function record(exchange: Exchange): Promise<void> {
  const { call, session, upstream } = exchange;
  const mayReuse =
    session.setup.reuse &&
    !session.hasWrittenLive &&
    call.effect === 'read' &&
    call.kind !== 'protocol' &&
    !upstream.liveInReplay;
  const known = mayReuse ? session.replay.peek(call) : [];
  const recorded = known.length > 0 && known.every(isReusable) ? session.replay.serve(call) : undefined;
  return recorded ? serveRecorded(exchange, recorded) : goLive(exchange);
}
