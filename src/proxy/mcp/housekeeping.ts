import type { JsonObject } from '../../base/json/value.js';
import type { Manifest } from '../../project/manifest/manifest.js';
import { headerValue, NO_BYTES, type WireResponse } from '../../traffic/calls/wire.js';
import { SESSION_HEADER } from '../../traffic/mcp/eras.js';
import { answering } from '../../traffic/mcp/made-up.js';
import {
  eventOf,
  messagesIn,
  paramsOf,
  rpcMessage,
  STREAM_HEADERS,
  withMessages,
} from '../../traffic/mcp/messages.js';
import { ACKNOWLEDGED } from '../../traffic/mcp/threads.js';
import { answerOf, type RecordedCall } from '../../traffic/replay/recorded.js';
import { servedAsIs } from '../../traffic/replay/session-replay.js';
import { replayed, sourceOf } from '../sources/recorded.js';
import { unrecorded } from '../sources/refusal.js';
import type { Answer, PendingCall } from '../sources/source.js';
import { stepQueue } from '../sources/source.js';
import { addressedTo, type Conversation, type Subscriber } from './conversation.js';
import { hasGoodAnswer, inAnyState } from './lookup.js';

const bare = (status: number): WireResponse => ({ status, headers: [], body: NO_BYTES });

/** Traffic that keeps a connection going tells the agent nothing, so it needs no recording. */
function acknowledge(given: WireResponse, recorded?: RecordedCall): Answer {
  return { facts: { outcome: 'replayed', given, source: recorded && sourceOf(recorded) }, reply: given };
}

/** 404 tells a client to start a new session. */
export function refuseEnded(): Answer {
  return acknowledge(bare(404));
}

export function endSession(pending: PendingCall, conversation: Conversation): Answer {
  conversation.hasEnded = headerValue(pending.call.request.headers, SESSION_HEADER) !== undefined;
  return acknowledge(bare(200), inAnyState(pending));
}

export function answerEmptily(pending: PendingCall): Answer {
  return acknowledge(answering(pending.call, () => ({ result: {} })));
}

/** With nothing recorded, as in a case that overrides answer, the manifest is all that the server is. */
export function listFromManifest(pending: PendingCall, { tools, definitions }: Manifest): Answer {
  const { upstream, session, call } = pending;
  const configs = session.plan.project.config.tools;
  const whole = (schema: JsonObject): JsonObject =>
    definitions ? { ...schema, $defs: definitions } : schema;
  const listed = tools
    .filter(({ name }) => (configs[name]?.upstream ?? upstream.name) === upstream.name)
    .map(({ name, description, inputSchema, outputSchema, readOnly }) => ({
      name,
      description,
      inputSchema: whole(inputSchema),
      ...(outputSchema?.type === 'object' && { outputSchema: whole(outputSchema) }),
      ...(readOnly !== undefined && { annotations: { readOnlyHint: readOnly } }),
    }));
  return acknowledge(answering(call, () => ({ result: { tools: listed } })));
}

export function takeNotifications(
  pending: PendingCall,
  conversation: Conversation,
  messages: readonly JsonObject[],
): Answer {
  for (const message of messages)
    if (message.method === 'notifications/cancelled') conversation.open.get(paramsOf(message).requestId)?.();
  const recorded = inAnyState(pending);
  if (recorded) conversation.tellAsides(recorded);
  return acknowledge(bare(202), recorded);
}

/** A call that waits for this answer is the one to miss. Outside any call, the answer itself must be a recorded one. */
export function takeAnswer(pending: PendingCall, conversation: Conversation, answer: JsonObject): Answer {
  const asker = conversation.questions.get(answer.id);
  const wasAsked = conversation.questions.delete(answer.id);
  if (asker || !wasAsked) return acknowledge(bare(202), asker?.(answer));
  if (inAnyState(pending)) return takeNotifications(pending, conversation, []);
  return unrecorded(pending.call, pending.session.replay.explain(pending.call));
}

/** The stream on which a server speaks of its own accord. `request` is a `subscriptions/listen`; a GET has none. */
export function listen(
  pending: PendingCall,
  conversation: Conversation,
  request?: JsonObject,
): Promise<Answer> | Answer {
  const recorded = inAnyState(pending);
  if (!request && !(recorded && hasGoodAnswer(recorded))) return acknowledge(bare(405), recorded);
  if (recorded && !hasGoodAnswer(recorded)) return replayed(pending, servedAsIs(recorded));

  const [
    greeting = rpcMessage({
      method: ACKNOWLEDGED,
      params: { notifications: paramsOf(request ?? {}).notifications ?? {} },
    }),
  ] = recorded ? messagesIn(answerOf(recorded)) : [];
  const given = withMessages(
    { ...bare(200), headers: STREAM_HEADERS },
    request ? [addressedTo(request, greeting)] : [],
  );
  const stream = stepQueue();
  stream.push(given.body);
  const subscriber: Subscriber = { request, hear: (message) => stream.push(eventOf(message)) };
  conversation.listen(subscriber);
  if (recorded) conversation.tellAsides(recorded);
  const cancelled = new Promise<void>((resolve) => request && conversation.open.set(request.id, resolve));
  void Promise.race([pending.wait(Number.POSITIVE_INFINITY), cancelled]).then(() => {
    conversation.listeners.delete(subscriber);
    stream.push(null);
  });
  return { ...acknowledge(given, recorded), stream };
}
