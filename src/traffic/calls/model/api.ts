import { objectsAt, textAt } from '../../../base/json/paths.js';
import {
  isObject,
  type Json,
  type JsonObject,
  oncePerItem,
  tryParseJson,
  valueAt,
} from '../../../base/json/value.js';

export interface ToolResult {
  /** Pairs the result with its call: the call's id, where the API has one. */
  key: string;
  value: Json;
  isError: boolean;
}

/** A tool call that a model asked for. */
export interface AskedCall {
  key: string;
  tool: string;
  args: JsonObject;
  /** Present when the provider ran the tool itself, within the same reply. */
  result?: ToolResult;
}

/** What a model said in a reply. `reasoning` is as much of its thinking as the API shows. */
export interface ModelWords {
  text: string;
  reasoning: string;
}

/** One message of a request. One that only carries tool results has the role `tool`, whatever its API calls it. */
export interface ModelMessage {
  role: 'system' | 'user' | 'assistant' | 'tool';
  text: string;
  results: ToolResult[];
}

/** How one model API spells its traffic. */
export interface ModelApi {
  path: RegExp;
  /** Where a reply that was left to run in the background is fetched later. */
  laterPath?: RegExp;
  usage: {
    /** The reader in @pydantic/genai-prices that understands this API's usage. */
    providerId: string;
    flavor: string;
    /** What was charged for, each as a reply that the reader understands. By default that is the reply itself. */
    chargesIn?(reply: JsonObject): JsonObject[];
  };
  /** Whether a whole reply, or one event of a stream, is in this API's shape. */
  knows(piece: JsonObject): boolean;
  /** The reply that a stream's events add up to. */
  replyOf(events: JsonObject[]): JsonObject;
  callsIn(reply: JsonObject): AskedCall[];
  wordsIn(reply: JsonObject): ModelWords;
  /** The request's messages in order, its instructions first. */
  messagesIn(request: JsonObject): ModelMessage[];
  resultsIn(request: JsonObject): ToolResult[];
}

/** Completes an API's reader: the results in a request are those of its messages. */
export function modelApi(reader: Omit<ModelApi, 'resultsIn'>): ModelApi {
  return { ...reader, resultsIn: (request) => reader.messagesIn(request).flatMap(({ results }) => results) };
}

/** Args from an object or its JSON text. Anything else, such as JSON cut short, is kept under `input`. */
export function argsOf(value: Json | undefined): JsonObject {
  if (value === undefined || value === null || value === '') return {};
  const parsed = typeof value === 'string' ? tryParseJson(value) : value;
  return isObject(parsed) ? parsed : { input: value };
}

/** A result as the tool gave it: text blocks joined, and JSON text parsed. */
export function resultValue(content: Json | undefined): Json {
  const isText = (block: Json): boolean => /^(input_)?text$/.test(textAt(block, 'type') ?? '');
  const isBlocks = Array.isArray(content) && content.length > 0 && content.every(isText);
  const text = isBlocks ? content.map((block) => textAt(block, 'text') ?? '').join('\n') : content;
  return (typeof text === 'string' ? tryParseJson(text) : undefined) ?? text ?? null;
}

/** The words in a text, a block or a list of either. A block holds its words under `field`. */
export function textInBlocks(content: Json | undefined, field = 'text'): string {
  const pieces = [content ?? []].flat().map((block) => textAt(block) ?? textAt(block, field));
  return pieces.filter(Boolean).join('\n');
}

/** The pieces of one text, which a stream spreads over its events. */
export function joinedAt(events: JsonObject[], ...path: string[]): string {
  return events.map((event) => textAt(event, ...path) ?? '').join('');
}

/** The last value that a stream gives for a field. Counts are running totals, so a later one replaces an earlier one. */
export function lastAt(events: JsonObject[], ...path: string[]): Json {
  return events.map((event) => valueAt(event, ...path)).findLast(Boolean) ?? null;
}

const ROLES: [RegExp, ModelMessage['role']][] = [
  [/^(system|developer)$/i, 'system'],
  [/^(assistant|model|chatbot)$/i, 'assistant'],
];

/** A message as a list, which is empty when it holds neither words nor results. */
export function modelMessage(
  role: Json | undefined,
  content: Json | undefined,
  results: ToolResult[] = [],
): ModelMessage[] {
  const text = textInBlocks(content);
  if (text === '') return results.length > 0 ? [{ role: 'tool', text, results }] : [];
  return [{ role: ROLES.find(([names]) => names.test(textAt(role) ?? ''))?.[1] ?? 'user', text, results }];
}

/** Reads a message whose `content` is blocks, with the results of tools among them. */
export function blockMessageReader(
  resultsAmong: (blocks: JsonObject[]) => ToolResult[],
): (message: JsonObject) => ModelMessage[] {
  return oncePerItem((message: JsonObject) =>
    modelMessage(message.role, message.content, resultsAmong(objectsAt(message, 'content'))),
  );
}

/** Token counts in the shape of OpenAI Chat, for an API that the price library has no reader for. */
export function countedAsChat(
  countsIn: (reply: JsonObject) => { input?: Json; output?: Json; cached?: Json },
): ModelApi['usage'] {
  function chargesIn(reply: JsonObject): JsonObject[] {
    const { input, output, cached } = countsIn(reply);
    if (input === undefined && output === undefined) return [];
    const prompt_tokens_details = { cached_tokens: cached ?? 0 };
    return [{ usage: { prompt_tokens: input ?? 0, completion_tokens: output ?? 0, prompt_tokens_details } }];
  }
  return { providerId: 'openai', flavor: 'chat', chargesIn };
}
