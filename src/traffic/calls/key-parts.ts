import { isObject, type Json, type JsonObject } from '../../base/json/value.js';
import type { Manifest } from '../../project/manifest/manifest.js';
import { changeAt } from './arg-rules.js';
import type { ParsedBody } from './body.js';
import type { KeyParts, LoosenedValue, ParsedRequest, Understanding } from './call.js';
import type { Convention } from './conventions/recognise.js';
import { removeNoise } from './conventions/recognise.js';
import { keyedHeaders } from './headers.js';
import { evenOut, keyedArgs, keyOf, nestedFor } from './key.js';
import type { Binding, Tool } from './tools.js';

/** All that a call's key is made from. */
export interface KeySource {
  message: ParsedRequest;
  understanding: Understanding;
  conventions: readonly Convention[];
  binding: Binding | undefined;
  manifest: Manifest | undefined;
  tool: Tool;
}

/** The rules for a body that is the arg `body`. */
function forWholeBody(tool: Tool, isList: boolean): Tool {
  // In a list, `body` alone is a field of its items: to drop the whole list would be a guess.
  const ignoreEntries = tool.ignoreEntries.map(({ name, paths }) => ({
    name,
    paths: paths.filter((path) => path[0] === 'body' && !(isList && path.length === 1)),
  }));
  return { ...tool, ignoreEntries, normalize: tool.normalize.filter(([path]) => path[0] === 'body') };
}

function keyedBody(
  body: Json,
  format: ParsedBody['format'],
  { understanding: { argsAt }, manifest, tool }: KeySource,
  loosened: LoosenedValue[] | undefined,
): Json {
  if (argsAt) {
    const inner = changeAt(body, argsAt, (args) => keyedArgs(args, 'json', tool, manifest, loosened));
    return evenOut(inner ?? null, tool, loosened);
  }
  const evened = keyedArgs(body, format === 'form' ? 'text' : 'json', tool, manifest, loosened);
  const hasFields = isObject(body) && format !== 'bytes';
  if (hasFields || format === 'none' || tool.ignoreEntries.length + tool.normalize.length === 0)
    return evened;
  const whole = evenOut({ body: evened }, forWholeBody(tool, Array.isArray(body)), loosened);
  return (whole as JsonObject).body ?? null;
}

function keyedPath({ message, binding, tool }: KeySource, loosened: LoosenedValue[] | undefined): string {
  if (!binding?.route) return message.path;
  const parameters = evenOut(binding.parameters, tool, loosened);
  return isObject(parameters) && parameters !== binding.parameters
    ? binding.route.fill(parameters)
    : message.path;
}

function withoutIgnoredHeaders(
  headers: JsonObject,
  tool: Tool,
  loosened: LoosenedValue[] | undefined,
): JsonObject {
  if (tool.ignoredHeaders.size === 0) return headers;
  const kept = Object.entries(headers).filter(([field, value]) => {
    const name = tool.ignoredHeaders.get(field);
    if (name !== undefined) loosened?.push({ name, field, value });
    return name === undefined;
  });
  return Object.fromEntries(kept);
}

function bracketedListsIn(keyed: Json, asSent: Json): string[] {
  if (!isObject(keyed) || !isObject(asSent)) return [];
  return Object.keys(keyed).filter((name) => Array.isArray(keyed[name]) && !Object.hasOwn(asSent, name));
}

/** `loosened` collects the values that `ignore` takes out. */
export function keyPartsOf(source: KeySource, loosened?: LoosenedValue[]): KeyParts {
  const { message, understanding, conventions, manifest, tool } = source;
  const { request, query, body } = message;
  const keyed: KeyParts = {
    method: request.method,
    path: keyedPath(source, loosened).split('/'),
    query,
    headers: keyedHeaders(understanding.headers ?? request.headers, body.format !== 'none'),
    format: body.format,
    body: body.value,
  };
  if (understanding.keyed) Object.assign(keyed, understanding.keyed);
  removeNoise(keyed, conventions, loosened);
  keyed.headers = withoutIgnoredHeaders(keyed.headers, tool, loosened);
  const hasQuery = request.target.includes('?');
  if (hasQuery)
    keyed.query = keyedArgs(
      nestedFor(keyed.query, tool, manifest),
      'text',
      tool,
      manifest,
      loosened,
    ) as JsonObject;
  if (keyed.input)
    keyed.input = changeAt(keyed.input, ['*', '*'], (round) => evenOut(round, tool, loosened)) as JsonObject;
  const isForm = body.format === 'form' && !understanding.argsAt;
  if (isForm) keyed.body = nestedFor(keyed.body as JsonObject, tool, manifest);
  keyed.body = keyedBody(keyed.body, body.format, source, loosened);
  if (!hasQuery && !isForm) return keyed;
  const lists = [
    ...bracketedListsIn(keyed.query, query),
    ...(isForm ? bracketedListsIn(keyed.body, body.value) : []),
  ];
  if (lists.length > 0) keyed.bracketedLists = lists.sort();
  return keyed;
}

export function loosenedValuesOf(source: KeySource): LoosenedValue[] {
  const loosened: LoosenedValue[] = [];
  keyPartsOf(source, loosened);
  return loosened;
}

/** The key with the config's `ignore` and `normalize` not applied. */
export function exactKeyOf(upstream: string, source: KeySource): string {
  const tool = { ...source.tool, ignore: [], ignoreEntries: [], ignoredHeaders: new Map(), normalize: [] };
  return keyOf(upstream, keyPartsOf({ ...source, tool }));
}
