import { objectsAt, textAt } from '../../../base/json/paths.js';
import { isObject, type JsonObject } from '../../../base/json/value.js';
import { type AskedCall, argsOf, type ModelApi, resultValue, type ToolResult } from './api.js';

function replyOf(events: JsonObject[]): JsonObject {
  const last = events.map(({ response }) => response).findLast(isObject) ?? {};
  if (objectsAt(last, 'output').length > 0) return last;
  // The stream was cut before its summary.
  const done = events.filter(({ type }) => type === 'response.output_item.done');
  return { ...last, output: done.map(({ item }) => item ?? null) };
}

function resultOf(item: JsonObject): ToolResult {
  return {
    key: textAt(item, 'call_id') ?? '',
    value: resultValue(item.output ?? item.outputs ?? item.results ?? item.error),
    isError: item.status === 'failed' || Boolean(item.error),
  };
}

function askedCall(item: JsonObject): AskedCall {
  const name = textAt(item, 'name') ?? String(item.type).replace(/_call$/, '');
  const key = textAt(item, 'call_id');
  return {
    key: key ?? '',
    tool: item.namespace ? `${item.namespace}.${name}` : name,
    args: argsOf(item.arguments ?? item.input ?? item.action ?? item.operation ?? item.code),
    // Only a call that the agent must answer has a call id.
    ...(key === undefined && { result: resultOf(item) }),
  };
}

function itemsEndingIn(suffix: string, items: JsonObject[]): JsonObject[] {
  return items.filter((item) => textAt(item, 'type')?.endsWith(suffix));
}

export const openAiResponses: ModelApi = {
  path: /\/responses(\/compact)?$/,
  usage: { providerId: 'openai', flavor: 'responses' },
  replyOf,
  callsIn: (reply) => itemsEndingIn('_call', objectsAt(reply, 'output')).map(askedCall),
  resultsIn: (request) => itemsEndingIn('_call_output', objectsAt(request, 'input')).map(resultOf),
};
