import { canonicalJson } from '../../base/json/canonical.js';
import type { JsonObject } from '../../base/json/value.js';
import { isModern } from '../../traffic/mcp/eras.js';
import { isQuestion, isReply, isRequest, messagesIn, valuesIn } from '../../traffic/mcp/messages.js';
import { asksForInput, mcpResultOf } from '../../traffic/mcp/results.js';
import { inExactForm } from '../../traffic/mcp/rounds.js';
import { answerOf, type RecordedCall } from '../../traffic/replay/recorded.js';
import type { ServedAnswer } from '../../traffic/replay/session-replay.js';
import { servedAsIs } from '../../traffic/replay/session-replay.js';
import { missed, replayed } from '../sources/recorded.js';
import { unrecorded } from '../sources/refusal.js';
import type { Answer, PendingCall } from '../sources/source.js';
import type { Conversation, Conversations } from './conversation.js';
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
function unchanging(pending: PendingCall): ServedAnswer | undefined {
  const all = recordedAs(pending, pending.call);
  const results = new Set(all.map((recorded) => canonicalJson(mcpResultOf(answerOf(recorded)).value)));
  return results.size === 1 ? servedAsIs(all.at(-1) as RecordedCall) : undefined;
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
  pending: PendingCall,
  conversation: Conversation,
  requests: JsonObject[],
): Promise<Answer> | Answer {
  const { session } = pending;
  const [sent] = requests as [JsonObject];
  const request = requests.length === 1 ? conversation.chains.continued(sent) : sent;
  const call = request === sent ? pending.call : callWith(pending, request);
  const served =
    session.replay.serve(call) ??
    (DESCRIBES_SERVER.test(String(sent.method)) ? unchanging(pending) : undefined);
  if (!served) return missed(pending, call);
  const { recorded } = served;
  const message = obstacle(recorded, requests);
  if (message) return unrecorded(pending.call, { reason: 'new', message, nearest: null, differences: [] });

  const answer = answerOf(recorded);
  const values = messagesIn(answer).map(({ value }) => value);
  const waitsForClient =
    answer.status === 200 && answer.chunks && (values.some(isQuestion) || !values.some(isReply));
  if (waitsForClient) return new Dialogue(pending, conversation, served).answer(request);
  for (const value of values) if (asksForInput(value)) conversation.chains.note(request, value);
  conversation.tellAsides(recorded);
  return replayed(pending, served);
}

function rejectionOf(pending: PendingCall, request: JsonObject): RecordedCall | undefined {
  if (!pending.session.plan.index.hasRejections) return undefined;
  return inAnyState(pending, callWith(pending, inExactForm(request, pending.call.request.headers)));
}

export function replayMcp(pending: PendingCall, conversations: Conversations): Promise<Answer> | Answer {
  const { request: http, body } = pending.call;
  const conversation = conversations.of(pending.upstream, http.headers);
  // A tool call is looked up all the same: if the recording lacks it, that must show as a miss.
  if (conversation.hasEnded && pending.call.kind !== 'tool') return refuseEnded();
  if (http.method === 'GET') return listen(pending, conversation);
  if (http.method === 'DELETE') return endSession(pending, conversation);

  const messages = valuesIn(body.value);
  const requests = messages.filter(isRequest);
  const [request] = requests;
  if (!request) {
    const answer = messages.find(isReply);
    // A tool call with no id is no notification that may be passed over: a server could act on it.
    if (pending.call.kind === 'tool')
      return unrecorded(pending.call, pending.session.replay.explain(pending.call));
    return answer
      ? takeAnswer(pending, conversation, answer)
      : takeNotifications(pending, conversation, messages);
  }
  const rejection = rejectionOf(pending, request);
  if (rejection) return replayed(pending, servedAsIs(rejection));
  if (requests.every(({ method }) => NEEDS_NO_RECORDING.test(String(method)))) {
    const recorded = inAnyState(pending);
    if (recorded) conversation.tellAsides(recorded);
    return recorded ? replayed(pending, servedAsIs(recorded)) : answerEmptily(pending);
  }
  if (messages.length === 1 && isHandshake(request)) return replayHandshake(pending, request, conversations);
  if (messages.length === 1 && request.method === 'subscriptions/listen')
    return listen(pending, conversation, request);
  const { manifest } = pending.upstream;
  const isUnrecorded = pending.session.plan.index.takes.every(({ file }) => file.explored);
  if (manifest && isUnrecorded && messages.length === 1 && request.method === 'tools/list')
    return listFromManifest(pending, manifest);
  return replayRequests(pending, conversation, requests);
}
