import { isObject, type JsonObject, tryParseJson } from '../../base/json/value.js';
import type { Call } from '../calls/call.js';
import type { RpcMessage } from '../calls/rpc-message.js';
import type { WireRequest, WireResponse } from '../calls/wire.js';
import { LEGACY_VERSIONS, metaOf, resultFor } from './eras.js';
import {
  isReply,
  isRequest,
  messagesIn,
  paramsOf,
  rpcMessage,
  valuesIn,
  withId,
  withMessages,
  withParams,
} from './messages.js';

/** A recorded request, and the live one that stands in its place. */
type Pair = [recorded: JsonObject, live: JsonObject];

/** A client that is offered a later revision than it asked for hangs up. */
function negotiated(result: JsonObject, [recorded, live]: Pair): JsonObject {
  const asked = paramsOf(live).protocolVersion;
  if (live.method !== 'initialize' || asked === paramsOf(recorded).protocolVersion) return result;
  const isOlder =
    typeof asked === 'string' && LEGACY_VERSIONS.includes(asked) && asked < String(result.protocolVersion);
  return isOlder ? { ...result, protocolVersion: asked } : result;
}

function replyFor(message: RpcMessage, pair: Pair): RpcMessage {
  const { value, ms } = message;
  const id = pair[1].id ?? null;
  const result = isObject(value.result) ? negotiated(resultFor(pair[1], value.result), pair) : undefined;
  return result && result !== value.result ? rpcMessage({ ...value, id, result }, ms) : withId(message, id);
}

function forLive(message: RpcMessage, pairs: readonly Pair[]): RpcMessage[] {
  const { value } = message;
  if (isReply(value)) {
    const pair = pairs.find(([recorded]) => isRequest(recorded) && String(recorded.id) === String(value.id));
    return [pair ? replyFor(message, pair) : message];
  }
  if (value.method !== 'notifications/progress') return value.method === 'ping' ? [] : [message];
  const pair = pairs.find(([recorded]) => metaOf(recorded).progressToken === paramsOf(value).progressToken);
  const progressToken = pair && metaOf(pair[1]).progressToken;
  return progressToken === undefined ? [] : [withParams(message, { progressToken })];
}

/** A recorded answer under the live request's ids, progress tokens and era. Event ids go: nothing here can be resumed. */
export function readdressMcp(response: WireResponse, recorded: WireRequest, call: Call): WireResponse {
  const messages = messagesIn(response);
  if (messages.length === 0) return response;
  const live = valuesIn(call.body.value);
  const pairs = valuesIn(tryParseJson(recorded.body.toString())).map(
    (value, at): Pair => [value, live[at] ?? {}],
  );
  const fitted = messages.flatMap((message) => forLive(message, pairs));
  return withMessages(response, fitted, Array.isArray(call.body.value) && response.status === 200);
}
