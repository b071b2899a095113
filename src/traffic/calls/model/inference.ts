import { objectsAt, textAt } from '../../../base/json/paths.js';
import { isObject, type Json } from '../../../base/json/value.js';
import type { Call, ParsedRequest, Upstream } from '../call.js';
import { pathSaysChange } from '../effect.js';
import { overridingMethods } from '../method-override.js';
import { decodeEscapes } from '../pairs.js';
import { Route, routedPath } from '../routes.js';
import { splitTarget } from '../wire.js';

const endingIn = (...endings: string[]): RegExp => new RegExp(`(?:${endings.join('|')})$`);

/** A POST to one of these runs a model, or counts tokens for it. */
const INFERENCE = endingIn(
  // OpenAI, and the servers that copy it. Cancelling only ends a response that runs in the background.
  '/(?:completions|embeddings|moderations|rerank|tokenize|detokenize)',
  '/responses(?:/compact|/input_tokens|/[^/]+/cancel)?',
  '/audio/(?:speech|transcriptions|translations)|/images/(?:generations|edits|variations)',
  // Anthropic.
  '/messages(?:/count_tokens)?|/v1/complete',
  // Gemini and Vertex AI.
  ':(?:(?:streamG|g)enerateContent|(?:count|compute)Tokens|embedContent|batchEmbedContents)',
  ':(?:predict|(?:streamR|r)awPredict)|/interactions(?:/[^/]+/cancel)?',
  // Bedrock.
  '/model/.+/(?:converse(?:-stream)?|invoke(?:-with-response-stream)?|count-tokens)',
  // Ollama and Cohere.
  '/api/(?:chat|generate|embed|show)|/v[12]/(?:chat|generate|embed|classify|summarize)',
  // llama.cpp, Hugging Face's servers, SageMaker, Databricks and Cloudflare.
  '^/(?:completion|infill|embedding|embed|generate(?:_stream)?)',
  '/(?:serving-)?endpoints/[^/]+/invocations(?:-response-stream)?|/ai/run/@.+',
);

/** What a client reads in order to run a model: which models there are, and how a background response is doing. */
const NEEDED_READ = endingIn(
  '/(?:models|foundation-models|inference-profiles)(?:/.+)?|/model/info',
  '/(?:responses|interactions)/[^/]+(?:/input_items)?',
  '/api/(?:tags|ps|version)|/health|/props',
);

/** What a provider stores or runs on its own. Such a request may hold a model and messages, and is no inference. */
const STORED_THING =
  /\/(?:files|uploads|fine[-_]?tun\w*|tun(?:ed|ing)\w*|batch\w*|\w*jobs|assistants|threads|conversations|vector_stores|cachedContents|evals|datasets|prompts|templates|agents|sessions|memories|skills|videos|train\w*|containers|channels|emails?|organizations?|admin)(?:\/|$)/i;

/** An action on a model, or something under another thing's id: `/surveys/7/responses`. */
const NO_INFERENCE = /\/(?:fine[-_]?tune|train|deploy)$|\/\d+\/(?:messages|responses)$/i;

/** Other APIs have these too, as in `/rooms/lobby/messages`. Anywhere but after a version, the body must be a prompt. */
const COMMON_ENDING = /(?<!^|\/v\d\w*)\/(?:messages|responses|interactions)$/;

export function isPrompt(body: Json): boolean {
  if (!isObject(body)) return false;
  const hasInput = ['prompt', 'input', 'inputs'].some((name) => body[name] !== undefined);
  return (
    objectsAt(body, 'messages').some(({ role }) => role === 'user' || role === 'system') ||
    objectsAt(body, 'contents').some(({ parts }) => parts !== undefined) ||
    (hasInput && textAt(body, 'model') !== undefined)
  );
}

/**
 * Whether a request to a model's API is inference, or a read that inference needs. Only these may go live during a
 * replay, so whatever is not known to be one is not.
 */
export function isForInference(message: ParsedRequest, { inference = [], basePath }: Upstream): boolean {
  const { method } = message.request;
  const path = routedPath(decodeEscapes(message.path));
  if (overridingMethods(message).length > 0 || /[;#?]/.test(path)) return false;
  const isDeclared = (route: string): boolean =>
    ['', basePath].some((base) => new Route(`POST ${route}`, base).match(routedPath(message.path)));
  if (method === 'POST' && inference.some(isDeclared)) return true;
  // A model's own name may spell anything.
  const isStored = STORED_THING.test(path.replace(/\/(?:models?|tunedModels|deployments)\/.*/, ''));
  if (isStored || NO_INFERENCE.test(path)) return false;
  if (method === 'GET' || method === 'HEAD') return NEEDED_READ.test(path) && !pathSaysChange(path);
  if (method !== 'POST') return false;
  return INFERENCE.test(path) && (!COMMON_ENDING.test(path) || isPrompt(message.body.value));
}

/** What a miss should say when a prompt was sent to a live model's API, on a path that is not known to run a model. */
export function inferenceAdvice(
  { kind, request, body }: Call,
  { name, liveInReplay }: Upstream,
): string | undefined {
  if (!liveInReplay || kind !== 'tool' || request.method !== 'POST' || !isPrompt(body.value))
    return undefined;
  const path = JSON.stringify(routedPath(splitTarget(request.target)[0]));
  return (
    'Only inference goes live, and this path is not known to be one. ' +
    `If it only runs a model, add \`inference: [${path}]\` to the upstream "${name}" in toolreel.yaml.`
  );
}

const RUNS_NO_MODEL =
  /(?:count[-_]?tokens|:computeTokens|\/(?:input_tokens|(?:de)?tokenize|token|cancel|api\/show))(?:\?|$)/i;

/** Listing models, counting tokens and logging in are free, and no step of the agent's. */
export function runsNoModel({ method, target }: { method: string; target: string }): boolean {
  return method === 'GET' || RUNS_NO_MODEL.test(target);
}
