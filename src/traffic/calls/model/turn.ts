import { unescape as unescapeUrl } from 'node:querystring';
import { createParser } from 'eventsource-parser';
import { textAt } from '../../../base/json/paths.js';
import { isObject, type Json, type JsonObject, tryParseJson } from '../../../base/json/value.js';
import { anthropic } from './anthropic.js';
import type { ModelApi } from './api.js';
import { gemini } from './gemini.js';
import { openAiChat, openAiEmbeddings } from './openai-chat.js';
import { openAiResponses } from './openai-responses.js';

const APIS = [openAiChat, openAiEmbeddings, openAiResponses, anthropic, gemini];

/** One request to a model and its reply, a stream added up. */
export interface ModelTurn {
  api: ModelApi;
  url: string;
  model: string | null;
  request: JsonObject;
  reply: JsonObject;
}

function pathOf(url: string): string {
  return unescapeUrl(url.replace(/\/?(\?.*)?$/s, ''));
}

export function modelApiOf(url: string): ModelApi | undefined {
  const path = pathOf(url);
  return APIS.find((api) => api.path.test(path));
}

function serverSentData(text: string): string[] {
  const data: string[] = [];
  createParser({ onEvent: (event) => data.push(event.data) }).feed(`${text}\n\n`);
  return data;
}

/** Bedrock wraps each event in base64, then JSON, then a binary frame. */
function bedrockData(base64: string): string[] {
  const frames = Buffer.from(base64, 'base64').toString('latin1');
  const payloads = [...frames.matchAll(/"bytes":"([^"]*)"/g)];
  return payloads.map(([, payload = '']) => Buffer.from(payload, 'base64').toString());
}

function eventsOf(result: Json): JsonObject[] | undefined {
  if (Array.isArray(result)) return result.filter(isObject);
  const base64 = textAt(result, 'base64');
  const data = typeof result === 'string' ? serverSentData(result) : base64 && bedrockData(base64);
  return data ? data.map((text) => tryParseJson(text)).filter(isObject) : undefined;
}

/** Reads a call as a trajectory holds it. Undefined when it is no turn of a known API, as a model list is not. */
export function modelTurnOf(url: string, body: Json | undefined, result: Json): ModelTurn | undefined {
  const api = modelApiOf(url);
  if (!api || !isObject(body)) return undefined;
  const events = eventsOf(result);
  const reply = events ? api.replyOf(events) : isObject(result) ? result : {};
  const named = textAt(reply, 'model') ?? textAt(reply, 'modelVersion') ?? textAt(body, 'model');
  const inPath = /\/models?\/([^/:]+)/.exec(pathOf(url))?.[1];
  return { api, url, model: named ?? inPath ?? null, request: body, reply };
}
