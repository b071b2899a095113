import { objectsAt, textAt } from '../../../base/json/paths.js';
import { canonicalJson, isObject, type JsonObject, valueAt } from '../../../base/json/value.js';
import { type AskedCall, argsOf, type ModelApi, type ToolResult } from './api.js';

function partsOf(reply: JsonObject): JsonObject[] {
  const first = objectsAt(reply, 'candidates').find(({ index }) => !index);
  return objectsAt(first, 'content', 'parts');
}

function replyOf(chunks: JsonObject[]): JsonObject {
  // Counts are running totals.
  const counted = chunks.findLast((chunk) => valueAt(chunk, 'usageMetadata', 'promptTokenCount'));
  return {
    modelVersion: chunks.findLast((chunk) => chunk.modelVersion)?.modelVersion ?? null,
    usageMetadata: counted?.usageMetadata ?? null,
    candidates: [{ content: { parts: chunks.flatMap(partsOf) } }],
  };
}

/** Ids are optional and clients invent their own, so a call is known by its name and args. */
function callsAmong(parts: JsonObject[]): AskedCall[] {
  const calls = parts.map((part) => part.functionCall ?? part.function_call).filter(isObject);
  return calls.map((call) => {
    const [tool, args] = [textAt(call, 'name') ?? '', argsOf(call.args)];
    return { key: canonicalJson([tool, args]), tool, args };
  });
}

function resultsIn(request: JsonObject): ToolResult[] {
  const results: ToolResult[] = [];
  const waiting: AskedCall[] = [];
  for (const part of objectsAt(request, 'contents').flatMap((content) => objectsAt(content, 'parts'))) {
    waiting.push(...callsAmong([part]));
    const answer = part.functionResponse ?? part.function_response;
    const index = waiting.findIndex(({ tool }) => tool === textAt(answer, 'name'));
    const [call] = index === -1 ? [] : waiting.splice(index, 1);
    const value = valueAt(answer, 'response') ?? null;
    if (call) results.push({ key: call.key, value, isError: Boolean(valueAt(value, 'error')) });
  }
  return results;
}

export const gemini: ModelApi = {
  path: /:(streamG|g)enerateContent$/,
  usage: { providerId: 'google', flavor: 'default' },
  replyOf,
  callsIn: (reply) => callsAmong(partsOf(reply)),
  resultsIn,
};
