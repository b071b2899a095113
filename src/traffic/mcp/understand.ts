import { isObject, type Json, type JsonObject, valueAt } from '../../base/json/value.js';
import type { Operation, ParsedRequest, Understanding, Upstream } from '../calls/call.js';
import { type Effect, effectOfNames } from '../calls/effect.js';
import { type Header, headerValue, type WireRequest } from '../calls/wire.js';
import { EVENT_STREAM, isReply, isRequest, paramsOf, valuesIn } from './messages.js';

/** What calls that are no JSON-RPC request are named in a trajectory. */
const ANSWER = 'answer';
const LISTEN = 'listen';
const END_SESSION = 'end session';

const ONLY_MCP =
  /^(tools\/(call|list)|(resources|prompts|notifications)\/.+|server\/discover|subscriptions\/listen)$/;
const ALSO_ELSEWHERE = /^(ping|logging\/setLevel|completion\/complete)$/;
const CHANGES_NOTHING =
  /^(initialize|ping|answer|(server|subscriptions|logging|completion|notifications)\/.+|.+\/(list|read|get|result|(un)?subscribe))$/;
/** Their parameters describe the client, not what it asks for. */
const PARAMS_UNKEYED = /^(initialize|ping|server\/discover|notifications\/.+)$/;
const PROTOCOL_HEADER = /^(mcp-|(accept|content-type|last-event-id)$)/i;

const accepts = ({ headers }: WireRequest, type: string): boolean =>
  headerValue(headers, 'accept')?.includes(type) ?? false;
const isMcpHeader = ([name]: Header): boolean => name[3] === '-' && name.slice(0, 3).toLowerCase() === 'mcp';

/** An upstream need not be declared: these signs tell MCP from other JSON-RPC. */
function looksLikeMcp(first: JsonObject, request: WireRequest): boolean {
  const method = String(first.method);
  if (ONLY_MCP.test(method) || request.headers.some(isMcpHeader)) return true;
  if (method === 'initialize') return paramsOf(first).protocolVersion !== undefined;
  return (ALSO_ELSEWHERE.test(method) || isReply(first)) && accepts(request, EVENT_STREAM);
}

/** One message as policy and the key see it. `input` is what counts beside the args. */
interface Part extends Operation {
  method: string;
  keyedArgs: Json;
  input?: JsonObject;
  effect: Effect;
  isTool: boolean;
}

function partOf(message: JsonObject): Part {
  const { _meta, ...params } = paramsOf(message);
  const method = message.method === undefined ? ANSWER : String(message.method);
  if (method === 'tools/call' && typeof params.name === 'string') {
    const { name, arguments: given, ...input } = params;
    const keyedArgs = given ?? {};
    const args = isObject(keyedArgs) ? keyedArgs : { arguments: keyedArgs };
    return { method, name, args, keyedArgs, input, effect: effectOfNames([name]), isTool: true };
  }
  const args = method === ANSWER ? { clientAnswer: answerIn(message) } : params;
  const keyedArgs = PARAMS_UNKEYED.test(method) ? ownFields(params) : args;
  const effect = CHANGES_NOTHING.test(method) ? 'read' : 'write';
  return { method, name: method, args, keyedArgs, effect, isTool: false };
}

/** What replay adds to a request counts in every key. */
function ownFields(params: JsonObject): JsonObject {
  return Object.fromEntries(Object.entries(params).filter(([name]) => name.startsWith('toolreel/')));
}

/** What a client answered. Two refusals are the same, however they are worded. */
export function answerIn({ result, error }: JsonObject): JsonObject {
  if (!isObject(result)) return { error: valueAt(error, 'code') ?? null };
  const { _meta, ...answer } = result;
  return answer;
}

/** The usual endpoint has one name, so that a recording serves either transport. */
function endpointOf(path: string, { origin, basePath }: Upstream): string[] {
  const rest = path.startsWith(basePath) ? path.slice(basePath.length) : path;
  return !origin || /^(\/mcp)?\/?$/.test(rest) ? [] : rest.split('/');
}

function understandMessages(values: JsonObject[], endpoint: string[]): Understanding {
  const parts = values.map(partOf);
  const [{ method, name, keyedArgs, input, isTool }] = parts as [Part];
  const isBatch = parts.length > 1;
  const hasInput = input && Object.keys(input).length > 0;
  return {
    operations: parts.toSorted((a, b) => Number(b.isTool) - Number(a.isTool)),
    isBatch,
    kind: parts.some((part) => part.isTool) ? 'tool' : 'protocol',
    // In a batch no tool's `readOnlyHint` is looked up, so its name alone must not make it a read.
    effect: parts.some((part) => part.effect === 'write' || (isBatch && part.isTool)) ? 'write' : 'read',
    keyed: isBatch
      ? {
          path: endpoint,
          body: parts.map((part, at) => [
            part.name,
            part.keyedArgs,
            part.input ?? {},
            isRequest(values[at] as JsonObject),
          ]),
        }
      : {
          path: [...endpoint, method, ...(isTool ? [name] : [])],
          body: keyedArgs,
          ...(hasInput && { input }),
        },
  };
}

function understandPost(
  { request, path, body }: ParsedRequest,
  upstream: Upstream,
): Understanding | undefined {
  // Most lists are no batch, and a large one must not be copied to find that out.
  const items = Array.isArray(body.value) ? body.value : [body.value];
  const first = items.find(isObject);
  // A lenient server runs a tool call in any envelope, so the policy must see it in any.
  const isMcp =
    items.some((item) => isObject(item) && item.method === 'tools/call') ||
    (first?.jsonrpc !== undefined && (upstream.kind === 'mcp' || looksLikeMcp(first, request)));
  return isMcp ? understandMessages(valuesIn(body.value), endpointOf(path, upstream)) : undefined;
}

function understandBodiless({ request, path }: ParsedRequest, upstream: Upstream): Understanding | undefined {
  const isEndpoint = upstream.kind === 'mcp' && endpointOf(path, upstream).length === 0;
  if (!isEndpoint && !request.headers.some(isMcpHeader)) return undefined;
  const listens = request.method === 'GET' && accepts(request, EVENT_STREAM);
  if (!listens && request.method !== 'DELETE') return undefined;
  return {
    operations: [{ name: listens ? LISTEN : END_SESSION, args: {} }],
    kind: 'protocol',
    effect: 'read',
    keyed: { path: endpointOf(path, upstream) },
  };
}

export function understandMcp(message: ParsedRequest, upstream: Upstream): Understanding | undefined {
  const { method, headers } = message.request;
  const found = method === 'POST' ? understandPost(message, upstream) : understandBodiless(message, upstream);
  return (
    found && { ...found, alwaysNamed: true, headers: headers.filter(([name]) => !PROTOCOL_HEADER.test(name)) }
  );
}
