import { objectsAt, textAt } from '../../../base/json/paths.js';
import { type JsonObject, valueAt } from '../../../base/json/value.js';
import {
  type AskedCall,
  countedAsChat,
  joinedAt,
  type ModelMessage,
  modelApi,
  modelMessage,
  resultValue,
} from './api.js';
import { unnumberedCall, WaitingCalls } from './unnumbered-calls.js';

const askedCall = (call: JsonObject): AskedCall =>
  unnumberedCall(textAt(call, 'function', 'name'), valueAt(call, 'function', 'arguments'));

/** A chat has its words in `message`; a plain generation has them at the top. */
function replyOf(lines: JsonObject[]): JsonObject {
  const message = {
    content: joinedAt(lines, 'message', 'content') + joinedAt(lines, 'response'),
    thinking: joinedAt(lines, 'message', 'thinking') + joinedAt(lines, 'thinking'),
    tool_calls: lines.flatMap((line) => objectsAt(line, 'message', 'tool_calls')),
  };
  return { ...lines.findLast(({ model }) => model), message };
}

function messagesIn(request: JsonObject): ModelMessage[] {
  const waiting = new WaitingCalls();
  const messages = objectsAt(request, 'messages').flatMap((message) => {
    for (const call of objectsAt(message, 'tool_calls')) waiting.add(askedCall(call), textAt(call, 'id'));
    if (message.role !== 'tool') return modelMessage(message.role, message.content);
    const [id, tool] = [textAt(message, 'tool_call_id'), textAt(message.tool_name ?? message.name)];
    return modelMessage(
      'tool',
      '',
      waiting.answer([{ id, tool, value: resultValue(message.content), isError: false }]),
    );
  });
  return [...modelMessage('system', request.system), ...modelMessage('user', request.prompt), ...messages];
}

export const ollama = modelApi({
  path: /\/api\/(chat|generate)$/,
  usage: countedAsChat((reply) => ({ input: reply.prompt_eval_count, output: reply.eval_count })),
  knows: (piece) => typeof piece.done === 'boolean' && ('message' in piece || 'response' in piece),
  replyOf,
  callsIn: (reply) => objectsAt(reply, 'message', 'tool_calls').map(askedCall),
  wordsIn: (reply) => ({
    text: textAt(reply, 'message', 'content') ?? textAt(reply, 'response') ?? '',
    reasoning: textAt(reply, 'message', 'thinking') ?? textAt(reply, 'thinking') ?? '',
  }),
  messagesIn,
});
