import { textAt } from '../../../base/json/paths.js';
import { type Json, type JsonObject, valueAt } from '../../../base/json/value.js';
import { countedAsChat, modelApi, modelMessage } from './api.js';

// Replies that have no place for a tool call: embeddings, rankings, pictures and plain completions.

type Place = (string | number)[];

const TEXTS: Place[] = [
  ['completion'],
  ['generation'],
  ['generated_text'],
  ['outputText'],
  ['results', 0, 'outputText'],
  ['outputs', 0, 'text'],
  ['generations', 0, 'text'],
];
const OTHER_OUTPUTS: Place[] = [
  ['embedding'],
  ['embeddings'],
  ['data', 0, 'embedding'],
  ['predictions', 0, 'embeddings'],
  ['predictions', 0, 'bytesBase64Encoded'],
  ['images'],
];
const INPUT_COUNTS: Place[] = [
  ['usage', 'prompt_tokens'],
  ['meta', 'billed_units', 'input_tokens'],
  ['amazon-bedrock-invocationMetrics', 'inputTokenCount'],
  ['prompt_eval_count'],
  ['prompt_token_count'],
  ['inputTextTokenCount'],
];
const OUTPUT_COUNTS: Place[] = [
  ['meta', 'billed_units', 'output_tokens'],
  ['amazon-bedrock-invocationMetrics', 'outputTokenCount'],
  ['generation_token_count'],
  ['results', 0, 'tokenCount'],
];

function firstAt(reply: JsonObject, places: Place[]): Json | undefined {
  return places
    .map((place) => valueAt(reply, ...place))
    .find((value) => value !== undefined && value !== null);
}

const textOf = (reply: JsonObject): string => textAt(firstAt(reply, TEXTS)) ?? '';

export const toolless = modelApi({
  path: /\/(embed(dings)?|moderations|rerank|classify|summarize|(audio|images)\/\w+)$|:(batchE|e)mbedContents?$/,
  usage: countedAsChat((reply) => ({
    input: firstAt(reply, INPUT_COUNTS),
    output: firstAt(reply, OUTPUT_COUNTS),
  })),
  knows: (piece) => firstAt(piece, [...TEXTS, ...OTHER_OUTPUTS]) !== undefined,
  replyOf: (events) => ({ ...events.at(-1), completion: events.map(textOf).join('') }),
  callsIn: () => [],
  wordsIn: (reply) => ({ text: textOf(reply), reasoning: '' }),
  messagesIn: (request) => modelMessage('user', request.prompt ?? request.inputText),
});
