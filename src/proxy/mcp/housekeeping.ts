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
import { explainMiss } from '../../traffic/replay/miss.js';
import { answerOf, type RecordedCall } from '../../traffic/replay/recorded.js';
import type { Exchange } from '../exchange.js';
import { refuseAsMiss, serveRecorded, sourceOf } from '../sources/recorded.js';
import { addressedTo, type Conversation, type Subscriber } from './conversation.js';
import { hasGoodAnswer, inAnyState } from './lookup.js';

const bare = (status: number): WireResponse => ({ status, headers: [], body: NO_BYTES });

/** Traffic that keeps a connection going tells the agent nothing, so it needs no recording. */
async function acknowledge(exchange: Exchange, given: WireResponse, recorded?: RecordedCall): Promise<void> {
  await exchange.log({ outcome: 'replayed', given, source: recorded && sourceOf(recorded) });
  exchange.client.send(given);
}

/** 404 tells a client to start a new session. */
export function refuseEnded(exchange: Exchange): Promise<void> {
  return acknowledge(exchange, bare(404));
}

export function endSession(exchange: Exchange, conversation: Conversation): Promise<void> {
  conversation.hasEnded = headerValue(exchange.raw.headers, SESSION_HEADER) !== undefined;
  return acknowledge(exchange, bare(200), inAnyState(exchange));
}

export function answerEmptily(exchange: Exchange): Promise<void> {
  return acknowledge(
    exchange,
    answering(exchange.call, () => ({ result: {} })),
  );
}

/** With nothing recorded, as in a case that overrides answer, the manifest is all that the server is. */
export function listFromManifest(exchange: Exchange, { tools, definitions }: Manifest): Promise<void> {
  const { upstream, session, call } = exchange;
  const configs = session.setup.project.config.tools;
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
  return acknowledge(
    exchange,
    answering(call, () => ({ result: { tools: listed } })),
  );
}

export function takeNotifications(
  exchange: Exchange,
  conversation: Conversation,
  messages: readonly JsonObject[],
): Promise<void> {
  for (const message of messages)
    if (message.method === 'notifications/cancelled') conversation.open.get(paramsOf(message).requestId)?.();
  const recorded = inAnyState(exchange);
  if (recorded) conversation.tellAsides(recorded);
  return acknowledge(exchange, bare(202), recorded);
}

/** A call that waits for this answer is the one to miss. Outside any call, the answer itself must be a recorded one. */
export function takeAnswer(
  exchange: Exchange,
  conversation: Conversation,
  answer: JsonObject,
): Promise<void> {
  const asker = conversation.questions.get(answer.id);
  const wasAsked = conversation.questions.delete(answer.id);
  if (asker || !wasAsked) return acknowledge(exchange, bare(202), asker?.(answer));
  if (inAnyState(exchange)) return takeNotifications(exchange, conversation, []);
  return refuseAsMiss(exchange, explainMiss(exchange.call, exchange.session.replay));
}

/** The stream on which a server speaks of its own accord. `request` is a `subscriptions/listen`; a GET has none. */
export async function listen(
  exchange: Exchange,
  conversation: Conversation,
  request?: JsonObject,
): Promise<void> {
  const { client } = exchange;
  const recorded = inAnyState(exchange);
  if (!request && !(recorded && hasGoodAnswer(recorded))) return acknowledge(exchange, bare(405), recorded);
  if (recorded && !hasGoodAnswer(recorded)) return serveRecorded(exchange, recorded);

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
  await exchange.log({ outcome: 'replayed', given, source: recorded && sourceOf(recorded) });
  client.begin(given);
  client.write(given.body);

  const listener: Subscriber = { request, hear: (message) => client.write(eventOf(message)) };
  conversation.listen(listener);
  if (recorded) conversation.tellAsides(recorded);
  const cancelled = new Promise<void>((resolve) => request && conversation.open.set(request.id, resolve));
  await Promise.race([exchange.wait(Number.POSITIVE_INFINITY), cancelled]);
  conversation.listeners.delete(listener);
  client.end();
}
