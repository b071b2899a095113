import { unescape as unescapeUrl } from 'node:querystring';
import { textAt } from '../../../base/json/paths.js';
import { isObject, type Json, type JsonObject } from '../../../base/json/value.js';
import { anthropic } from './anthropic.js';
import type { ModelApi } from './api.js';
import { bedrockConverse } from './bedrock-converse.js';
import { cohere, cohereFirstVersion } from './cohere.js';
import { eventsOf } from './events.js';
import { gemini } from './gemini.js';
import { geminiInteractions } from './gemini-interactions.js';
import { ollama } from './ollama.js';
import { openAiChat } from './openai-chat.js';
import { openAiResponses } from './openai-responses.js';
import { errorAmong } from './reply-error.js';
import { toolless } from './toolless.js';

const APIS = [
  openAiChat,
  openAiResponses,
  anthropic,
  gemini,
  geminiInteractions,
  bedrockConverse,
  ollama,
  cohere,
  cohereFirstVersion,
  toolless,
];
const UNDER_WAY = ['queued', 'in_progress'];
export const UNKNOWN_SHAPE = 'the reply is in no shape that Toolreel knows';

/** One request to a model and its reply, a stream added up. */
export interface ModelTurn {
  api: ModelApi;
  url: string;
  model: string | null;
  request: JsonObject;
  reply: JsonObject;
  isStreamed: boolean;
  /** The id of the earlier reply that this request fetches or cancels. */
  fetches?: string;
  /** The error that the API reported in place of a reply, or in the middle of one. */
  error?: string;
  /** Why the reply may hold tool calls that `callsIn` does not give. */
  unread?: string;
}

function pathOf(url: string): string {
  return unescapeUrl(url.replace(/\/?(\?.*)?$/s, ''));
}

export function modelApiOf(url: string): ModelApi | undefined {
  const path = pathOf(url);
  return APIS.find((api) => api.path.test(path));
}

/** Whether the model is still at work on a reply. */
export function isUnderWay({ reply }: ModelTurn): boolean {
  return UNDER_WAY.includes(textAt(reply, 'status') ?? '');
}

function modelOf(path: string, request: JsonObject, reply: JsonObject): string | null {
  const named = textAt(reply, 'model') ?? textAt(reply, 'modelVersion') ?? textAt(request, 'model');
  // Bedrock's ids hold a colon, and may be the end of an ARN.
  const inPath = /\/model\/(?:.*\/)?([^/]+)\/[^/]+$/.exec(path) ?? /\/models\/([^/:]+)/.exec(path);
  return named ?? inPath?.[1] ?? null;
}

/**
 * Reads a call as a trajectory holds it. Undefined when neither its path nor its reply is that of a known API. The
 * reply's shape outranks the path: a gateway has paths of its own, and Bedrock's `/invoke` serves many shapes.
 */
export function modelTurnOf(url: string, body: Json | undefined, result: Json): ModelTurn | undefined {
  const path = pathOf(url);
  const fetched = APIS.find((api) => api.laterPath?.test(path));
  const byPath = modelApiOf(url) ?? fetched;
  if (!isObject(body) && !fetched && byPath !== toolless) return undefined;
  const stream = eventsOf(result);
  const pieces = stream?.events ?? (isObject(result) ? [result] : []);
  const request = isObject(body) ? body : {};
  const offersTools = ['tools', 'functions', 'toolConfig'].some((name) => name in request);
  function knowsReply(api: ModelApi): boolean {
    // A reply that only looks like plain text may answer an offer of tools in some other field.
    if (api === toolless) return api === byPath || (!offersTools && pieces.some(api.knows));
    const isHandle = api === byPath && api.laterPath && UNDER_WAY.includes(textAt(result, 'status') ?? '');
    return isHandle || pieces.some(api.knows);
  }
  const byShape = byPath && knowsReply(byPath) ? byPath : APIS.find(knowsReply);
  const api = byShape ?? byPath;
  if (!api) return undefined;

  const reply = stream ? api.replyOf(pieces) : (pieces[0] ?? {});
  const error = errorAmong(pieces);
  const isUnknown = !byShape && result !== null && !error;
  const isDamaged = stream?.isDamaged && api !== toolless;
  return {
    api,
    url,
    model: modelOf(path, request, reply),
    request,
    reply,
    isStreamed: stream !== undefined,
    fetches: fetched?.laterPath?.exec(path)?.[1],
    error,
    unread: isDamaged ? 'a part of the stream cannot be decoded' : isUnknown ? UNKNOWN_SHAPE : undefined,
  };
}
