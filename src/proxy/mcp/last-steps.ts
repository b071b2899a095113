import { eventOf, isReply, messagesIn } from '../../traffic/mcp/messages.js';
import type { Answer, StreamStep } from '../sources/source.js';

/** A whole answer as the end of a stream that has already begun. */
export function lastSteps({ facts, reply }: Answer): StreamStep[] {
  const replies = (reply ? messagesIn(reply) : []).filter(({ value }) => isReply(value));
  return [facts, ...replies.map(eventOf)];
}
