import { textAt } from '../../../base/json/paths.js';
import { isObject, type Json, type JsonObject, tryParseJson } from '../../../base/json/value.js';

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

/** How one model API spells its traffic. */
export interface ModelApi {
  path: RegExp;
  /** The reader in @pydantic/genai-prices that understands this API's usage. */
  usage: { providerId: string; flavor: string };
  /** The reply that a stream's events add up to, as far as model, usage and tool calls go. */
  replyOf(events: JsonObject[]): JsonObject;
  callsIn(reply: JsonObject): AskedCall[];
  resultsIn(request: JsonObject): ToolResult[];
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
