import { objectAt, objectsAt, textAt } from '../../../base/json/paths.js';
import { isObject, type Json, type JsonObject, setField, valueAt } from '../../../base/json/value.js';
import { type AskedCall, joinedAt, lastAt, type ModelMessage, modelApi, modelMessage } from './api.js';
import { type LooseResult, unnumberedCall, WaitingCalls } from './unnumbered-calls.js';

const partsOf = (candidate: Json | undefined): JsonObject[] => objectsAt(candidate, 'content', 'parts');

/** Vertex AI can stream args as pieces, each with a path such as `$.items[0].name`. */
function addPiece(args: JsonObject, piece: JsonObject): void {
  const steps = [
    ...(textAt(piece, 'jsonPath') ?? '').matchAll(/\.([^.[]+)|\[(\d{1,4})\]|\[['"](.*?)['"]\]/g),
  ];
  let holder = args;
  for (const [at, [, name, index, quoted]] of steps.entries()) {
    const [key, next] = [name ?? index ?? quoted ?? '', steps[at + 1]];
    if (Array.isArray(holder) && index === undefined) return;
    const old = valueAt(holder, key);
    const text = typeof piece.stringValue === 'string' ? (textAt(old) ?? '') + piece.stringValue : undefined;
    const inner = isObject(old) || Array.isArray(old) ? old : next?.[2] ? [] : {};
    setField(holder, key, next ? inner : (text ?? piece.numberValue ?? piece.boolValue ?? null));
    holder = inner as JsonObject;
  }
}

/** A part with a name starts a call, and those without one continue it. */
function withWholeCalls(parts: JsonObject[]): JsonObject[] {
  let args: JsonObject = {};
  return parts.flatMap((part) => {
    const call = part.functionCall;
    if (!isObject(call)) return [part];
    if (call.name) args = { ...objectAt(call, 'args') };
    for (const piece of objectsAt(call, 'partialArgs')) addPiece(args, piece);
    return call.name ? [{ functionCall: { ...call, args } }] : [];
  });
}

function replyOf(chunks: JsonObject[]): JsonObject {
  // Counts are running totals.
  const counted = chunks.findLast((chunk) => valueAt(chunk, 'usageMetadata', 'promptTokenCount'));
  const pieces = chunks.flatMap((chunk) => objectsAt(chunk, 'candidates'));
  const candidates = [...new Set(pieces.map(({ index }) => index ?? 0))].map((one) => {
    const own = pieces.filter(({ index }) => (index ?? 0) === one);
    const merged = (name: string): JsonObject =>
      Object.assign({}, ...own.map((piece) => objectAt(piece, name)));
    return {
      content: { parts: withWholeCalls(own.flatMap(partsOf)) },
      groundingMetadata: merged('groundingMetadata'),
      urlContextMetadata: merged('urlContextMetadata'),
    };
  });
  return {
    modelVersion: lastAt(chunks, 'modelVersion'),
    usageMetadata: counted?.usageMetadata ?? null,
    candidates,
  };
}

function hostedCall(
  tool: string,
  args: Json | undefined,
  value: Json | undefined,
  isError = false,
): AskedCall {
  const call = unnumberedCall(tool, args);
  return { ...call, result: { key: call.key, value: value ?? null, isError } };
}

function functionCallIn(part: JsonObject): JsonObject | undefined {
  return [part.functionCall, part.function_call].find(isObject);
}

function callsAmong(parts: JsonObject[]): AskedCall[] {
  const runs = parts.map(({ codeExecutionResult }) => codeExecutionResult).filter(isObject);
  return parts.flatMap((part) => {
    const [call, { executableCode, toolCall }] = [functionCallIn(part), part];
    if (call) return [unnumberedCall(textAt(call, 'name'), call.args)];
    if (isObject(executableCode)) {
      const [{ code = null, language = null }, run] = [executableCode, runs.shift()];
      const hasFailed = run?.outcome !== 'OUTCOME_OK';
      return [hostedCall('code_execution', { code, language }, run?.output, hasFailed)];
    }
    if (!isObject(toolCall)) return [];
    const tool = (textAt(toolCall, 'toolType') ?? '').toLowerCase().replace(/^(google_search)_.*/, '$1');
    const answer = parts.find(
      ({ toolResponse }) => isObject(toolResponse) && toolResponse.id === toolCall.id,
    );
    return [hostedCall(tool, toolCall.args, valueAt(answer, 'toolResponse', 'response'))];
  });
}

/** Unless the request asks for them as parts, searches and fetched pages show only in the metadata. */
function groundingCalls({ groundingMetadata: grounding, urlContextMetadata }: JsonObject): AskedCall[] {
  const pages = objectsAt(urlContextMetadata, 'urlMetadata');
  const found = objectsAt(grounding, 'groundingChunks');
  const queriesAt = (...names: string[]): Json[] => names.flatMap((name) => valueAt(grounding, name) ?? []);
  const searches = {
    google_search: queriesAt('webSearchQueries', 'imageSearchQueries'),
    retrieval: queriesAt('retrievalQueries'),
  };
  const urls = pages.map(({ retrievedUrl }) => retrievedUrl ?? null);
  return [
    ...Object.entries(searches).flatMap(([tool, queries]) =>
      queries.length > 0 ? [hostedCall(tool, { queries }, found)] : [],
    ),
    ...(urls.length > 0 ? [hostedCall('url_context', { urls }, pages)] : []),
  ];
}

function callsIn(reply: JsonObject): AskedCall[] {
  return objectsAt(reply, 'candidates').flatMap((candidate) => {
    const calls = callsAmong(partsOf(candidate));
    const isInParts = ({ tool }: AskedCall): boolean =>
      calls.some((call) => call.result && call.tool === tool);
    return [...groundingCalls(candidate).filter((call) => !isInParts(call)), ...calls];
  });
}

function looseResult(answer: JsonObject): LooseResult {
  const value = answer.response ?? null;
  return {
    id: textAt(answer, 'id'),
    tool: textAt(answer, 'name'),
    value,
    isError: Boolean(valueAt(value, 'error')),
  };
}

const spoken = (parts: JsonObject[]): JsonObject[] => parts.filter(({ thought }) => !thought);

function messagesIn(request: JsonObject): ModelMessage[] {
  const waiting = new WaitingCalls();
  const listed = (value: Json | undefined): JsonObject[] => [value ?? []].flat().filter(isObject);
  const messages = listed(request.contents).flatMap((content) => {
    const parts = listed(content.parts);
    for (const call of parts.map(functionCallIn).filter(isObject))
      waiting.add(unnumberedCall(textAt(call, 'name'), call.args), textAt(call, 'id'));
    const answers = parts.map((part) => part.functionResponse ?? part.function_response).filter(isObject);
    return modelMessage(content.role, spoken(parts), waiting.answer(answers.map(looseResult)));
  });
  const instruction = valueAt(request.systemInstruction ?? request.system_instruction, 'parts');
  return [...modelMessage('system', instruction), ...messages];
}

export const gemini = modelApi({
  path: /:(streamG|g)enerateContent$/,
  usage: { providerId: 'google', flavor: 'default' },
  knows: (piece) => ['candidates', 'promptFeedback', 'usageMetadata'].some((name) => name in piece),
  replyOf,
  callsIn,
  wordsIn(reply) {
    const parts = partsOf(valueAt(reply, 'candidates', 0));
    const thoughts = parts.filter(({ thought }) => thought);
    return { text: joinedAt(spoken(parts), 'text'), reasoning: joinedAt(thoughts, 'text') };
  },
  messagesIn,
});
