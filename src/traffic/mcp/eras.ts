import { isObject, type Json, type JsonObject, valueAt } from '../../base/json/value.js';
import type { Header } from '../calls/wire.js';
import { paramsOf } from './messages.js';

/** The revisions with a handshake and sessions, oldest first. */
export const LEGACY_VERSIONS = ['2024-11-05', '2025-03-26', '2025-06-18', '2025-11-25'];
export const NEWEST_LEGACY_VERSION = '2025-11-25';
export const MODERN_VERSION = '2026-07-28';

export const SESSION_HEADER = 'mcp-session-id';
export const MCP_VERSION_HEADER = 'mcp-protocol-version';

export const META = {
  version: 'io.modelcontextprotocol/protocolVersion',
  capabilities: 'io.modelcontextprotocol/clientCapabilities',
  server: 'io.modelcontextprotocol/serverInfo',
  subscription: 'io.modelcontextprotocol/subscriptionId',
};

export const POST_HEADERS: readonly Header[] = [
  ['content-type', 'application/json'],
  ['accept', 'application/json, text/event-stream'],
];

const CACHEABLE = /^(server\/discover|(tools|prompts|resources|resources\/templates)\/list|resources\/read)$/;
const NAMED = /^(tools\/call|prompts\/get|resources\/read)$/;

export function metaOf(message: JsonObject): JsonObject {
  const { _meta: meta } = paramsOf(message);
  return isObject(meta) ? meta : {};
}

export function isModern(request: JsonObject): boolean {
  return metaOf(request)[META.version] !== undefined;
}

/** What the client says it can do, where the request says so. */
export function capabilitiesIn(request: JsonObject): JsonObject | undefined {
  const found =
    request.method === 'initialize' ? paramsOf(request).capabilities : metaOf(request)[META.capabilities];
  return isObject(found) ? found : undefined;
}

/** A result without the fields that only the modern era has. */
export function legacyResult(result: JsonObject): JsonObject {
  if (result.resultType !== 'complete') return result;
  const { resultType: _type, ttlMs: _ttl, cacheScope: _scope, _meta: meta, ...rest } = result;
  const { [META.server]: _server, ...otherMeta } = isObject(meta) ? meta : {};
  return Object.keys(otherMeta).length > 0 ? { ...rest, _meta: otherMeta } : rest;
}

/** The result as the era of this request spells it; the same object when it already is. */
export function resultFor(request: JsonObject, result: JsonObject): JsonObject {
  if (!isModern(request)) return legacyResult(result);
  if (result.resultType !== undefined) return result;
  const caching: JsonObject = CACHEABLE.test(String(request.method))
    ? { ttlMs: 0, cacheScope: 'private' }
    : {};
  return { resultType: 'complete', ...caching, ...result };
}

function headerText(value: Json): string {
  const text = String(value);
  const isSafe = /^[\x21-\x7e]([\x20-\x7e]*[\x21-\x7e])?$/.test(text) && !text.startsWith('=?base64?');
  return isSafe ? text : `=?base64?${Buffer.from(text).toString('base64')}?=`;
}

function argumentHeaders(schema: Json | undefined, value: Json | undefined): Header[] {
  if (value === undefined || value === null) return [];
  const name = valueAt(schema, 'x-mcp-header');
  if (typeof name === 'string' && /^[\w-]+$/.test(name)) return [[`mcp-param-${name}`, headerText(value)]];
  if (!isObject(value)) return [];
  return Object.entries(value).flatMap(([key, field]) =>
    argumentHeaders(valueAt(schema, 'properties', key), field),
  );
}

/** The headers in which a modern request repeats its body. `inputSchema` is the called tool's. */
export function modernHeaders(request: JsonObject, inputSchema?: Json): Header[] {
  const params = paramsOf(request);
  const name = NAMED.test(String(request.method)) ? (params.name ?? params.uri) : undefined;
  return [
    [MCP_VERSION_HEADER, headerText(metaOf(request)[META.version] ?? MODERN_VERSION)],
    ['mcp-method', headerText(request.method ?? '')],
    ...(name === undefined ? [] : [['mcp-name', headerText(name)] as const]),
    ...argumentHeaders(inputSchema, params.arguments),
  ];
}
