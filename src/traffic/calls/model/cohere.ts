import { objectAt, objectsAt, textAt } from '../../../base/json/paths.js';
import { isObject, type Json, type JsonObject, valueAt } from '../../../base/json/value.js';
import {
  type AskedCall,
  countedAsChat,
  joinedAt,
  lastAt,
  type ModelMessage,
  modelApi,
  modelMessage,
  textInBlocks,
} from './api.js';
import { chatMessagesIn, chatToolCall, joinedToolCalls } from './openai-chat.js';
import { unnumberedCall } from './unnumbered-calls.js';

/** Cohere does not charge for the tokens that its own template adds, so the billed ones count. */
const usage = countedAsChat((reply) => {
  const counts = reply.usage ?? reply.meta;
  const billed = valueAt(counts, 'billed_units') ?? valueAt(counts, 'tokens');
  return { input: valueAt(billed, 'input_tokens'), output: valueAt(billed, 'output_tokens') };
});

function replyOf(events: JsonObject[]): JsonObject {
  const deltas = events.map((event) => objectAt(event, 'delta', 'message'));
  const pieces = events.flatMap(({ index = null, delta }) => {
    const piece = valueAt(delta, 'message', 'tool_calls');
    return isObject(piece) ? [{ ...piece, index }] : [];
  });
  const message = {
    content: [
      { text: joinedAt(deltas, 'content', 'text'), thinking: joinedAt(deltas, 'content', 'thinking') },
    ],
    tool_plan: joinedAt(deltas, 'tool_plan'),
    tool_calls: joinedToolCalls(pieces),
  };
  return { message, usage: lastAt(events, 'delta', 'usage') };
}

export const cohere = modelApi({
  path: /\/v2\/chat$/,
  usage,
  knows: (piece) =>
    (isObject(piece.message) && 'finish_reason' in piece) ||
    /^(message|content|tool-call)-(start|delta|end)$/.test(textAt(piece, 'type') ?? ''),
  replyOf,
  callsIn: (reply) => objectsAt(reply, 'message', 'tool_calls').map(chatToolCall),
  wordsIn(reply) {
    const { content, tool_plan } = objectAt(reply, 'message');
    return {
      text: textInBlocks(content),
      reasoning: textInBlocks([...objectsAt(content), tool_plan ?? ''], 'thinking'),
    };
  },
  messagesIn: chatMessagesIn,
});

const firstVersionCall = (call: Json | undefined): AskedCall =>
  unnumberedCall(textAt(call, 'name'), valueAt(call, 'parameters'));

function firstVersionMessage(role: Json | undefined, message: JsonObject): ModelMessage[] {
  const results = objectsAt(message, 'tool_results').map(({ call, outputs = null }) => ({
    key: firstVersionCall(call).key,
    value: Array.isArray(outputs) && outputs.length === 1 ? (outputs[0] ?? null) : outputs,
    isError: false,
  }));
  return modelMessage(role, message.message, results);
}

export const cohereFirstVersion = modelApi({
  path: /\/v1\/chat$/,
  usage,
  knows: (piece) => 'generation_id' in piece || ('event_type' in piece && 'is_finished' in piece),
  replyOf(events) {
    const summary = lastAt(events, 'response');
    if (isObject(summary)) return summary;
    return { text: joinedAt(events, 'text'), tool_calls: lastAt(events, 'tool_calls') };
  },
  callsIn: (reply) => objectsAt(reply, 'tool_calls').map(firstVersionCall),
  wordsIn: (reply) => ({ text: textInBlocks(reply), reasoning: '' }),
  messagesIn: (request) => [
    ...modelMessage('system', request.preamble),
    ...objectsAt(request, 'chat_history').flatMap((message) => firstVersionMessage(message.role, message)),
    ...firstVersionMessage('user', request),
  ],
});
