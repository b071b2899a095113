import { objectAt, objectsAt, textAt } from '../../../base/json/paths.js';
import {
  asText,
  isObject,
  type Json,
  type JsonObject,
  oncePerItem,
  valueAt,
} from '../../../base/json/value.js';
import {
  type AskedCall,
  argsOf,
  joinedAt,
  lastAt,
  type ModelMessage,
  modelApi,
  modelMessage,
  resultValue,
  textInBlocks,
} from './api.js';

type StreamedCall = { id: string; function: { name: string; arguments: string } };

/** Joins the pieces in which a stream sends tool calls. */
export function joinedToolCalls(pieces: JsonObject[]): StreamedCall[] {
  const calls: StreamedCall[] = [];
  const open = new Map<unknown, StreamedCall>();
  for (const piece of pieces) {
    const id = textAt(piece, 'id');
    const body = piece.function ?? piece.custom;
    const name = textAt(body, 'name');
    let call = open.get(piece.index);
    // Some compatible servers give every call the same index, and some give no id.
    const isAnother = id ? id !== call?.id : name && call?.function.name && name !== call.function.name;
    if (!call || isAnother) {
      call = { id: id ?? '', function: { name: '', arguments: '' } };
      open.set(piece.index, call);
      calls.push(call);
    }
    call.function.name ||= name ?? '';
    const args = valueAt(body, 'arguments') ?? valueAt(body, 'input') ?? '';
    call.function.arguments += asText(args);
  }
  return calls;
}

/** The older `function_call` has no id: its result names the function. */
function toolCallsOf(message: JsonObject): JsonObject[] {
  const single = message.function_call;
  const older = isObject(single) ? [{ id: single.name ?? null, function: single }] : [];
  return [...objectsAt(message, 'tool_calls'), ...older];
}

const reasoningOf = (message: JsonObject): string =>
  textAt(message, 'reasoning_content') ?? textAt(message, 'reasoning') ?? '';
const textOf = (message: JsonObject): string =>
  textInBlocks(message.content) || textInBlocks(message.refusal);

function joinedChoice(pieces: JsonObject[]): JsonObject {
  const deltas = pieces.map((piece) => objectAt(piece, isObject(piece.delta) ? 'delta' : 'message'));
  // Groq sends a tool that it runs twice: as it starts, and with its output.
  const executed = deltas.flatMap((delta) => objectsAt(delta, 'executed_tools'));
  const message = {
    content: deltas.map(textOf).join(''),
    reasoning: deltas.map(reasoningOf).join(''),
    tool_calls: joinedToolCalls(deltas.flatMap(toolCallsOf)),
    executed_tools: [...new Map(executed.map((tool) => [tool.index, tool])).values()],
  };
  return { message, text: joinedAt(pieces, 'text') };
}

function replyOf(chunks: JsonObject[]): JsonObject {
  const pieces = chunks.flatMap((chunk) => objectsAt(chunk, 'choices'));
  const indexes = new Set(pieces.map(({ index }) => index ?? 0));
  return {
    model: lastAt(chunks, 'model'),
    service_tier: lastAt(chunks, 'service_tier'),
    usage: lastAt(chunks, 'usage') ?? lastAt(chunks, 'x_groq', 'usage'),
    choices: [...indexes].map((one) => joinedChoice(pieces.filter(({ index }) => (index ?? 0) === one))),
  };
}

export function chatToolCall(call: JsonObject): AskedCall {
  const body = call.function ?? call.custom;
  return {
    key: textAt(call, 'id') ?? '',
    tool: textAt(body, 'name') ?? '',
    args: argsOf(valueAt(body, 'arguments') ?? valueAt(body, 'input')),
  };
}

function executedCall(tool: JsonObject): AskedCall {
  const value = resultValue(tool.output ?? tool.search_results ?? tool.code_results ?? tool.browser_results);
  return {
    key: '',
    tool: textAt(tool, 'name') ?? textAt(tool, 'type') ?? '',
    args: argsOf(tool.arguments),
    result: { key: '', value, isError: false },
  };
}

/** The agent may act on any choice, so the calls of all count. */
function callsIn(reply: JsonObject): AskedCall[] {
  return objectsAt(reply, 'choices').flatMap((choice) => [
    ...objectsAt(choice, 'message', 'executed_tools').map(executedCall),
    ...toolCallsOf(objectAt(choice, 'message')).map(chatToolCall),
  ]);
}

const chatMessage = oncePerItem(({ role, content, tool_call_id, name }: JsonObject) => {
  if (role !== 'tool' && role !== 'function') return modelMessage(role, content);
  const key = textAt(role === 'tool' ? tool_call_id : name) ?? '';
  return modelMessage(role, '', [{ key, value: resultValue(content), isError: false }]);
});

export function chatMessagesIn(request: JsonObject): ModelMessage[] {
  const messages = objectsAt(request, 'messages').flatMap(chatMessage);
  return [...modelMessage('user', request.prompt), ...messages];
}

const countOf = (value: Json | undefined): number => (typeof value === 'number' ? value : 0);

/** Some compatible servers count reasoning apart from the output. Then the total is more than the sum of its parts. */
export function withAllOutput(reply: JsonObject, input: string, output: string): JsonObject[] {
  const usage = objectAt(reply, 'usage');
  if (typeof usage[input] !== 'number') return [];
  const counted = countOf(usage[output]);
  const reasoning = countOf(
    valueAt(usage, `${output}_details`, 'reasoning_tokens') ?? usage.reasoning_tokens,
  );
  const byTotal = countOf(usage.total_tokens) - usage[input];
  const all = Math.max(byTotal, reasoning > counted ? counted + reasoning : counted);
  return [{ usage: { ...usage, [output]: all } }];
}

export const openAiChat = modelApi({
  path: /\/completions$/,
  usage: {
    providerId: 'openai',
    flavor: 'chat',
    chargesIn: (reply) => withAllOutput(reply, 'prompt_tokens', 'completion_tokens'),
  },
  knows: (piece) => Array.isArray(piece.choices),
  replyOf,
  callsIn,
  wordsIn(reply) {
    const message = objectAt(reply, 'choices', 0, 'message');
    return {
      text: textOf(message) || textInBlocks(valueAt(reply, 'choices', 0)),
      reasoning: reasoningOf(message),
    };
  },
  messagesIn: chatMessagesIn,
});
