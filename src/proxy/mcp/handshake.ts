import { randomUUID } from 'node:crypto';
import { isObject, type JsonObject, valueAt } from '../../base/json/value.js';
import { headerValue, type WireResponse, withoutHeaders } from '../../traffic/calls/wire.js';
import {
  LEGACY_VERSIONS,
  META,
  MODERN_VERSION,
  NEWEST_LEGACY_VERSION,
  SESSION_HEADER,
} from '../../traffic/mcp/eras.js';
import { answering, type RpcAnswer } from '../../traffic/mcp/made-up.js';
import { isReply, messagesIn, paramsOf } from '../../traffic/mcp/messages.js';
import { readdressMcp } from '../../traffic/mcp/readdress.js';
import { mcpResultOf } from '../../traffic/mcp/results.js';
import { answerOf, type RecordedCall } from '../../traffic/replay/recorded.js';
import { sourceOf } from '../sources/recorded.js';
import type { Answer, PendingCall } from '../sources/source.js';
import type { Conversations } from './conversation.js';
import { hasGoodAnswer, inAnyState } from './lookup.js';

const HANDSHAKES = ['initialize', 'server/discover'];
const SESSION: ReadonlySet<string> = new Set([SESSION_HEADER]);

export const isHandshake = ({ method }: JsonObject): boolean => HANDSHAKES.includes(String(method));

function recordedCalls({ session, upstream }: PendingCall): RecordedCall[] {
  return session.plan.index.takes.flatMap(({ calls }) =>
    calls.filter(({ subject, answered }) => answered && subject.upstream === upstream.name),
  );
}

/** What the server said about itself, in either era. With calls but no handshake recorded, it may have any kind. */
function serverFacts(pending: PendingCall, calls: readonly RecordedCall[]): JsonObject {
  const recorded = calls.findLast((call) => HANDSHAKES.includes(call.subject.tool) && hasGoodAnswer(call));
  const result = recorded && messagesIn(answerOf(recorded)).find(({ value }) => isReply(value))?.value.result;
  const instructions = valueAt(result, 'instructions');
  const assumed: JsonObject = { tools: {}, ...(calls.length > 0 && { prompts: {}, resources: {} }) };
  return {
    capabilities: valueAt(result, 'capabilities') ?? assumed,
    serverInfo: valueAt(result, 'serverInfo') ??
      valueAt(result, '_meta', META.server) ?? { name: pending.upstream.name, version: '0' },
    ...(instructions !== undefined && { instructions }),
  };
}

/** A server's questions have another form in the modern era, so such a recording keeps to the legacy one. */
function needsLegacy(calls: readonly RecordedCall[]): boolean {
  return calls.some((call) => {
    if (call.subject.tool === 'server/discover') return !hasGoodAnswer(call);
    const { isInterim, value } = mcpResultOf(answerOf(call));
    return isInterim && value === null;
  });
}

/** A handshake in one era, from what was recorded in the other. */
function translated(pending: PendingCall, request: JsonObject): RpcAnswer {
  const calls = recordedCalls(pending);
  const { serverInfo = null, ...facts } = serverFacts(pending, calls);
  if (request.method === 'initialize') {
    const asked = String(paramsOf(request).protocolVersion);
    return {
      result: {
        protocolVersion: LEGACY_VERSIONS.includes(asked) ? asked : NEWEST_LEGACY_VERSION,
        serverInfo,
        ...facts,
      },
    };
  }
  if (needsLegacy(calls)) return { error: { code: -32601, message: 'Method not found' } };
  return { result: { supportedVersions: [MODERN_VERSION], ...facts, _meta: { [META.server]: serverInfo } } };
}

function withNewSession(response: WireResponse, isOwn: boolean): WireResponse {
  if (!isOwn && !headerValue(response.headers, SESSION_HEADER)) return response;
  return {
    ...response,
    headers: [...withoutHeaders(response.headers, SESSION), [SESSION_HEADER, randomUUID()]],
  };
}

/** A handshake is never a miss: clients differ in whether, how often and in which era they make one. */
export function replayHandshake(
  pending: PendingCall,
  request: JsonObject,
  conversations: Conversations,
): Answer {
  const { call, session, upstream } = pending;
  const recorded = inAnyState(pending);
  const answer = recorded
    ? readdressMcp(answerOf(recorded), recorded.take.requestAt(recorded.position), call)
    : answering(call, () => translated(pending, request));
  const opensSession = request.method === 'initialize' && isObject(request.params);
  const reply = opensSession ? withNewSession(answer, !recorded) : answer;
  const response = session.redactor.response(call, reply);
  if (opensSession)
    conversations.of(upstream, response.headers).capabilities = paramsOf(request).capabilities;
  return { facts: { outcome: 'replayed', response, source: recorded && sourceOf(recorded) }, reply };
}
