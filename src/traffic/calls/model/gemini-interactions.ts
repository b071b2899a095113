import { sum } from '../../../base/arithmetic.js';
import { objectAt, objectsAt, textAt } from '../../../base/json/paths.js';
import { isObject, type Json, type JsonObject } from '../../../base/json/value.js';
import {
  type AskedCall,
  argsOf,
  countedAsChat,
  type ModelMessage,
  modelApi,
  modelMessage,
  resultValue,
  type ToolResult,
  textInBlocks,
} from './api.js';

const typeOf = (step: JsonObject): string => textAt(step, 'type') ?? '';
/** The API's first form has `outputs`, and streams them as `content` events. */
const stepsOf = (reply: JsonObject): JsonObject[] => objectsAt(reply, reply.steps ? 'steps' : 'outputs');

function extended(step: JsonObject, delta: JsonObject): JsonObject {
  const added = (field: string, piece: Json | undefined): JsonObject => ({
    ...step,
    [field]:
      (field === 'arguments' ? (textAt(step, field) ?? '') : textInBlocks(step[field])) + textInBlocks(piece),
  });
  if (delta.type === 'arguments_delta') return added('arguments', delta.arguments);
  if (delta.type === 'text') return added('content', delta.text);
  if (delta.type === 'thought_summary') return added('summary', delta.content);
  return /_(call|result)$/.test(typeOf(delta)) ? { ...step, ...delta } : step;
}

function replyOf(events: JsonObject[]): JsonObject {
  const summary: JsonObject = Object.assign({}, ...events.map((event) => objectAt(event, 'interaction')));
  const steps = new Map<Json | undefined, JsonObject>();
  for (const { index, step, content, delta } of events) {
    const start = step ?? content;
    if (isObject(start)) steps.set(index, start);
    if (isObject(delta)) steps.set(index, extended(steps.get(index) ?? {}, delta));
  }
  return steps.size > 0 ? { ...summary, steps: [...steps.values()] } : summary;
}

function resultsAmong(steps: JsonObject[]): ToolResult[] {
  return steps
    .filter((step) => typeOf(step).endsWith('_result'))
    .map((step) => ({
      key: textAt(step, 'call_id') ?? '',
      value: resultValue(step.result),
      isError: step.is_error === true,
    }));
}

function callsIn(reply: JsonObject): AskedCall[] {
  // A stored interaction starts with its input, which may hold the calls of earlier replies.
  const all = stepsOf(reply);
  const steps = all.slice(
    all.findLastIndex(({ type }) => type === 'user_input' || type === 'function_result') + 1,
  );
  const ranByProvider = new Map(resultsAmong(steps).map((result) => [result.key, result]));
  return steps
    .filter((step) => typeOf(step).endsWith('_call'))
    .map((step) => {
      const key = textAt(step, 'id') ?? '';
      const tool = textAt(step, 'name') ?? typeOf(step).replace(/_call$/, '');
      return { key, tool, args: argsOf(step.arguments), result: ranByProvider.get(key) };
    });
}

function messageOf(step: Json): ModelMessage[] {
  if (!isObject(step)) return modelMessage('user', step);
  const role = step.role ?? (step.type === 'model_output' ? 'model' : 'user');
  return modelMessage(role, step.content ?? step.text, resultsAmong([step, ...objectsAt(step, 'content')]));
}

export const geminiInteractions = modelApi({
  path: /\/interactions$/,
  laterPath: /\/interactions\/([^/]+)(?:\/cancel)?$/,
  usage: countedAsChat((reply) => {
    const usage = objectAt(reply, 'usage');
    const total = (...kinds: string[]): number =>
      sum(kinds.map((kind) => Number(usage[`total_${kind}_tokens`] ?? 0)));
    if (usage.total_input_tokens === undefined) return {};
    return { input: total('input', 'tool_use'), output: total('output', 'thought'), cached: total('cached') };
  }),
  knows: (piece) =>
    (piece.status !== undefined && stepsOf(piece).some(({ type }) => type)) ||
    piece.object === 'interaction' ||
    /^(interaction|step|content)\./.test(textAt(piece, 'event_type') ?? ''),
  replyOf,
  callsIn,
  wordsIn(reply) {
    const steps = stepsOf(reply);
    const said = steps.filter(({ type }) => type === 'model_output' || type === 'text');
    return {
      text: textInBlocks(said.flatMap((step) => step.content ?? step.text ?? [])),
      reasoning: textInBlocks(steps.flatMap((step) => step.summary ?? [])),
    };
  },
  messagesIn: (request) => [
    ...modelMessage('system', request.system_instruction),
    ...[request.input ?? []].flat().flatMap(messageOf),
  ],
});
