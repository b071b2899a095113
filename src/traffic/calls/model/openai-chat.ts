import { objectsAt, textAt } from '../../../base/json/paths.js';
import { type JsonObject, valueAt } from '../../../base/json/value.js';
import { type AskedCall, argsOf, type ModelApi, resultValue } from './api.js';

type StreamedCall = { id: string; function: { name: string; arguments: string } };

function replyOf(chunks: JsonObject[]): JsonObject {
  const calls: StreamedCall[] = [];
  const open = new Map<unknown, StreamedCall>();
  const firstChoices = chunks.flatMap((chunk) => objectsAt(chunk, 'choices')).filter(({ index }) => !index);
  for (const piece of firstChoices.flatMap((choice) => objectsAt(choice, 'delta', 'tool_calls'))) {
    const id = textAt(piece, 'id');
    let call = open.get(piece.index);
    // Some compatible servers give every call the same index.
    if (!call || (id && id !== call.id)) {
      call = { id: id ?? '', function: { name: '', arguments: '' } };
      open.set(piece.index, call);
      calls.push(call);
    }
    const body = piece.function ?? piece.custom;
    call.function.name ||= textAt(body, 'name') ?? '';
    call.function.arguments += textAt(body, 'arguments') ?? textAt(body, 'input') ?? '';
  }
  return {
    model: chunks.findLast((chunk) => chunk.model)?.model ?? null,
    usage: chunks.findLast((chunk) => chunk.usage)?.usage ?? null,
    choices: [{ message: { tool_calls: calls } }],
  };
}

function askedCall(call: JsonObject): AskedCall {
  const body = call.function ?? call.custom;
  return {
    key: textAt(call, 'id') ?? '',
    tool: textAt(body, 'name') ?? '',
    args: argsOf(valueAt(body, 'arguments') ?? valueAt(body, 'input')),
  };
}

export const openAiChat: ModelApi = {
  path: /\/completions$/,
  usage: { providerId: 'openai', flavor: 'chat' },
  replyOf,
  callsIn: (reply) => objectsAt(reply, 'choices', 0, 'message', 'tool_calls').map(askedCall),
  resultsIn: (request) =>
    objectsAt(request, 'messages')
      .filter(({ role }) => role === 'tool')
      .map((message) => ({
        key: textAt(message, 'tool_call_id') ?? '',
        value: resultValue(message.content),
        isError: false,
      })),
};

export const openAiEmbeddings: ModelApi = {
  ...openAiChat,
  path: /\/embeddings$/,
  usage: { providerId: 'openai', flavor: 'embeddings' },
};
