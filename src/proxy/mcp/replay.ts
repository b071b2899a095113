import { canonicalJson, type JsonObject } from '../../base/json/value.js';
import { isModern } from '../../traffic/mcp/eras.js';
import { isQuestion, isReply, isRequest, messagesIn, valuesIn } from '../../traffic/mcp/messages.js';
import { asksForInput, mcpResultOf } from '../../traffic/mcp/results.js';
import { inExactForm } from '../../traffic/mcp/rounds.js';
import { explainMiss } from '../../traffic/replay/miss.js';
import { answerOf, type RecordedCall } from '../../traffic/replay/recorded.js';
import type { Exchange } from '../exchange.js';
import { refuseAsMiss, serveRecorded, underRecordedKey } from '../sources/recorded.js';
import { type Conversation, conversationOf } from './conversation.js';
import { Dialogue } from './dialogue.js';
import { isHandshake, replayHandshake } from './handshake.js';
import {
  answerEmptily,
  endSession,
  listen,
  listFromManifest,
  refuseEnded,
  takeAnswer,
  takeNotifications,
} from './housekeeping.js';
import { callWith, inAnyState, recordedAs } from './lookup.js';

/** Clients cache these, so they ask at other moments in every run. */
const DESCRIBES_SERVER = /^(tools|prompts|resources\/templates)\/list$|^resources\/(un)?subscribe$/;
const NEEDS_NO_RECORDING = /^(ping|logging\/setLevel)$/;

/** The answer in another state will do, as long as the recording never shows it changing. */
function unchanging(exchange: Exchange): RecordedCall | undefined {
  const all = recordedAs(exchange, exchange.call);
  const results = new Set(all.map((recorded) => canonicalJson(mcpResultOf(answerOf(recorded)).value)));
  return results.size === 1 ? all.at(-1) : undefined;
}

/** Why this client cannot be given the answer, if so. */
function obstacle(recorded: RecordedCall, requests: readonly JsonObject[]): string | undefined {
  const answer = answerOf(recorded);
  const values = messagesIn(answer).map(({ value }) => value);
  if (answer.status === 202)
    return 'It was recorded over the HTTP+SSE transport, which cannot be replayed: use Streamable HTTP or stdio.';
  if (requests.length > 1 && values.some(isQuestion))
    return 'The server asked the client something during this batch, which cannot be replayed.';
  const isOfOtherEra = values.some(requests.some(isModern) ? isQuestion : asksForInput);
  return isOfOtherEra
    ? 'The server asks the client something during this call, and it was recorded in the other era of MCP.'
    : undefined;
}

function replayRequests(
  exchange: Exchange,
  conversation: Conversation,
  requests: JsonObject[],
): Promise<void> {
  const { session } = exchange;
  const [sent] = requests as [JsonObject];
  const request = requests.length === 1 ? conversation.chains.continued(sent) : sent;
  const call = request === sent ? exchange.call : callWith(exchange, request);
  const recorded =
    session.replay.serve(call) ??
    (DESCRIBES_SERVER.test(String(sent.method)) ? unchanging(exchange) : undefined);
  if (!recorded) return refuseAsMiss(exchange, explainMiss(call, session.replay));
  const message = obstacle(recorded, requests);
  if (message) return refuseAsMiss(exchange, { reason: 'new', message, nearest: null, differences: [] });

  const answer = answerOf(recorded);
  const values = messagesIn(answer).map(({ value }) => value);
  const waitsForClient =
    answer.status === 200 && answer.chunks && (values.some(isQuestion) || !values.some(isReply));
  if (waitsForClient) return new Dialogue(exchange, conversation).run(request, recorded);
  for (const value of values) if (asksForInput(value)) conversation.chains.note(request, value);
  conversation.tellAsides(recorded);
  return serveRecorded(exchange, recorded);
}

function rejectionOf(exchange: Exchange, request: JsonObject): RecordedCall | undefined {
  if (!exchange.session.setup.index.hasRejections) return undefined;
  return inAnyState(exchange, callWith(exchange, inExactForm(request, exchange.call.request.headers)));
}

export function replayMcp(exchange: Exchange): Promise<void> {
  exchange.call = underRecordedKey(exchange.call, exchange);
  const { request: http, body } = exchange.call;
  const conversation = conversationOf(exchange);
  // A tool call is looked up all the same: if the recording lacks it, that must show as a miss.
  if (conversation.hasEnded && exchange.call.kind !== 'tool') return refuseEnded(exchange);
  if (http.method === 'GET') return listen(exchange, conversation);
  if (http.method === 'DELETE') return endSession(exchange, conversation);

  const messages = valuesIn(body.value);
  const requests = messages.filter(isRequest);
  const [request] = requests;
  if (!request) {
    const answer = messages.find(isReply);
    // A tool call with no id is no notification that may be passed over: a server could act on it.
    if (exchange.call.kind === 'tool')
      return refuseAsMiss(exchange, explainMiss(exchange.call, exchange.session.replay));
    return answer
      ? takeAnswer(exchange, conversation, answer)
      : takeNotifications(exchange, conversation, messages);
  }
  const rejection = rejectionOf(exchange, request);
  if (rejection) return serveRecorded(exchange, rejection);
  if (requests.every(({ method }) => NEEDS_NO_RECORDING.test(String(method)))) {
    const recorded = inAnyState(exchange);
    if (recorded) conversation.tellAsides(recorded);
    return recorded ? serveRecorded(exchange, recorded) : answerEmptily(exchange);
  }
  if (messages.length === 1 && isHandshake(request)) return replayHandshake(exchange, request);
  if (messages.length === 1 && request.method === 'subscriptions/listen')
    return listen(exchange, conversation, request);
  const { manifest } = exchange.upstream;
  const isUnrecorded = exchange.session.setup.index.takes.length === 0;
  if (manifest && isUnrecorded && messages.length === 1 && request.method === 'tools/list')
    return listFromManifest(exchange, manifest);
  return replayRequests(exchange, conversation, requests);
}
