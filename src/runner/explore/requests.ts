import { randomUUID } from 'node:crypto';
import { canonicalJson } from '../../base/json/canonical.js';
import { objectAt, ownField } from '../../base/json/paths.js';
import { asText, isObject, type Json, type JsonObject, stringifyJson } from '../../base/json/value.js';
import type { ToolConfig } from '../../project/config/proxy.js';
import { isPlainValue, matches } from '../../project/rules/matcher.js';
import { FORM_TYPE } from '../../traffic/calls/body.js';
import type { Call, Upstream } from '../../traffic/calls/call.js';
import { isIdempotencyHeader } from '../../traffic/calls/headers.js';
import { parsePairs } from '../../traffic/calls/pairs.js';
import { protocolOfKind } from '../../traffic/calls/protocols.js';
import type { Resolver } from '../../traffic/calls/resolver.js';
import { Route } from '../../traffic/calls/routes.js';
import {
  type Header,
  headerValue,
  NO_BYTES,
  splitTarget,
  type WireRequest,
} from '../../traffic/calls/wire.js';
import { PLACEHOLDER_PREFIX } from '../../traffic/secrets/placeholder.js';
import { editRequest } from '../../traffic/values/messages.js';
import type { PlannedCall } from './guess/clues.js';
import { isUnbound, plannedCallOf } from './planned-calls.js';

/** They belong to one request, and not to the agent's way of asking. */
const OWN_HEADER = /^(content-(type|length|md5)|if-.+|range)$/i;
const WITHOUT_BODY = ['GET', 'HEAD', 'DELETE'];

function pairsOf(name: string, value: Json): [string, string][] {
  if (Array.isArray(value))
    return value.flatMap((item, at) => pairsOf(isObject(item) ? `${name}[${at}]` : name, item));
  if (isObject(value))
    return Object.entries(value).flatMap(([key, item]) => pairsOf(`${name}[${key}]`, item));
  return [[name, asText(value)]];
}

const pairsText = (fields: [string, Json][]): string =>
  new URLSearchParams(fields.flatMap(([name, value]) => pairsOf(name, value))).toString();

function basePathFor({ basePath, manifest }: Upstream, path: string, like: Call | undefined): string {
  const known = [basePath, ...(manifest?.basePaths ?? [])].filter(Boolean);
  const used = like ? known.filter((base) => like.request.target.startsWith(`${base}/`)) : known.slice(0, 1);
  const [longest = ''] = used.sort((a, b) => b.length - a.length);
  return path.startsWith(`${longest}/`) ? '' : longest;
}

/** The other values of a recorded request, in the places of its own. It serves any envelope, such as GraphQL's. */
function withValues(like: Call, args: JsonObject): WireRequest {
  const { body, request } = like;
  const replaced = (value: Json): Json => {
    if (canonicalJson(value) === canonicalJson(like.args)) return args;
    return isObject(value)
      ? Object.fromEntries(Object.entries(value).map(([name, inner]) => [name, replaced(inner)]))
      : value;
  };
  const whole =
    body.format === 'json' && Object.keys(like.args).length > 0 ? replaced(body.value) : body.value;
  if (canonicalJson(whole) !== canonicalJson(body.value))
    return { ...request, body: Buffer.from(stringifyJson(whole)) };
  const swaps = new Map(
    Object.entries(like.args).map(([name, value]) => [asText(value), asText(args[name] ?? value)]),
  );
  return { ...editRequest(request, ({ value }) => swaps.get(value)), headers: request.headers };
}

/** `ids=1,2` reads back as one text. */
function withListsSplit(args: JsonObject, wanted: JsonObject, { rules }: Call): JsonObject {
  const lists = Object.entries(rules.definition?.sentAs?.separators ?? {}).flatMap(([name, separator]) =>
    Array.isArray(wanted[name])
      ? [[name, [args[name] ?? []].flat().flatMap((item) => asText(item).split(separator))]]
      : [],
  );
  return { ...args, ...Object.fromEntries(lists) };
}

type ToolName = Pick<PlannedCall, 'upstream' | 'tool'>;

/** Such as `GET /orders/{id}`, where the config, the manifest or the tool's own name gives one. */
export function routeOfTool(
  tool: string,
  { manifest }: Upstream,
  configs: Readonly<Record<string, ToolConfig>>,
): string | undefined {
  const definition = manifest?.tools.find(({ name }) => name === tool);
  return configs[tool]?.http ?? definition?.http ?? (/^[A-Z]+ \/\S*$/.test(tool) ? tool : undefined);
}

/** Builds the request that the agent would send for a call, so that the two have one key. */
export class RequestBuilder {
  /** By upstream, the nearest first. */
  private readonly recorded = new Map<string, Map<string, Call>>();

  /** `examples` are recorded tool calls. The first of each tool counts. */
  constructor(
    private readonly resolvers: ReadonlyMap<string, Resolver>,
    private readonly configs: Readonly<Record<string, ToolConfig>>,
    examples: Iterable<Call>,
  ) {
    for (const call of examples) {
      const { upstream, tool } = plannedCallOf(call);
      const byTool = this.recorded.get(upstream) ?? new Map<string, Call>();
      if (!byTool.has(tool)) this.recorded.set(upstream, byTool.set(tool, call));
    }
  }

  hasExample({ upstream, tool }: ToolName): boolean {
    return this.recorded.get(upstream)?.has(tool) === true;
  }

  /** Upstreams may share a manifest. A tool that one of them is known to serve is not tried on the others. */
  serves(name: ToolName): boolean {
    const isAnothers = [...this.recorded].some(([upstream]) => this.hasExample({ ...name, upstream }));
    return this.resolvers.has(name.upstream) && (this.hasExample(name) || !isAnothers);
  }

  /** With no route, a tool is called as the others are: by its name at the end of the path, or by its `when`. */
  private routeLike(tool: string, like: Call | undefined): string {
    if (!like) return `POST /${encodeURIComponent(tool)}`;
    const [path] = splitTarget(like.request.target);
    const isNamed = path.endsWith(`/${like.tool}`);
    return `${like.request.method} ${isNamed ? path.slice(0, -like.tool.length) + tool : path}`;
  }

  private overHttp(
    planned: PlannedCall,
    upstream: Upstream,
    same: Call | undefined,
    others: Call[],
  ): WireRequest {
    const { tool } = planned;
    const bound = routeOfTool(tool, upstream, this.configs);
    const binding =
      bound ??
      this.routeLike(tool, same ?? others.find((call) => !routeOfTool(call.tool, upstream, this.configs)));
    const [method = '', path = ''] = binding.trim().split(/\s+/);
    const like = same ?? others.find(({ request }) => request.method === method) ?? others[0];
    const route = new Route(binding, same && isUnbound(same) ? '' : basePathFor(upstream, path, like));
    const likeQuery = parsePairs(splitTarget(like?.request.target ?? '')[1]);
    const credentials = Object.entries({ ...likeQuery, ...objectAt(like?.body.value) }).filter(
      ([, value]) => !same && typeof value === 'string' && value.startsWith(PLACEHOLDER_PREFIX),
    );
    const { headers: _headers, ...when } = objectAt(this.configs[tool]?.when);
    const args = { ...Object.fromEntries(credentials), ...(isPlainValue(when) && when), ...planned.args };
    const rest = Object.entries(args).filter(([name]) => !route.template.includes(`{${name}}`));
    const sentAs = upstream.manifest?.tools.find(({ name }) => name === tool)?.sentAs ?? {};
    const hasFields = rest.some(([name]) => !sentAs.query?.includes(name));
    const takesBody = sentAs.body !== undefined || !WITHOUT_BODY.includes(route.method);
    const hasBody = same ? same.body.format !== 'none' : takesBody && (!bound || hasFields);
    const isInQuery = ([name, value]: [string, Json]): boolean =>
      !hasBody ||
      (sentAs.query?.includes(name) === true && !Object.hasOwn(objectAt(same?.body.value), name)) ||
      (Object.hasOwn(likeQuery, name) && (same !== undefined || likeQuery[name] === value));
    const joined = ([name, value]: [string, Json]): [string, Json] => {
      const separator = ownField(sentAs.separators, name);
      const isJoined = separator && Array.isArray(value) && !Array.isArray(likeQuery[name]);
      return [name, isJoined ? value.map(asText).join(separator) : value];
    };
    const query = pairsText(rest.filter(isInQuery).map(joined));
    const fields = rest.filter((field) => !isInQuery(field));
    const target = route.fill(args) + (query && `?${query}`);
    const headers = (like?.request.headers ?? [])
      .filter(([name]) => !OWN_HEADER.test(name) && !(isIdempotencyHeader(name) && !hasBody))
      .map(([name, value]): Header => [name, isIdempotencyHeader(name) ? randomUUID() : value]);
    if (!hasBody) return { method: route.method, target, headers, body: NO_BYTES };

    const sender = [like, ...others].find(
      (call) => call?.body.format === 'json' || call?.body.format === 'form',
    );
    const isForm = sender?.body.format === 'form' || (!same && sentAs.body === 'form');
    const type = isForm
      ? FORM_TYPE
      : sender
        ? headerValue(sender.request.headers, 'content-type')
        : 'application/json';
    const isWhole = fields.length === 1 && Array.isArray(args.body) && !isObject(same?.body.value);
    const text = isForm ? pairsText(fields) : stringifyJson(isWhole ? args.body : Object.fromEntries(fields));
    return {
      method: route.method,
      target,
      headers: type ? [...headers, ['content-type', type]] : headers,
      body: Buffer.from(text),
    };
  }

  /** Undefined where no request can be made that reads back as this call. */
  build(planned: PlannedCall): Call | undefined {
    const resolver = this.resolvers.get(planned.upstream);
    if (!resolver) return undefined;
    const { upstream } = resolver;
    const known = this.recorded.get(upstream.name);
    const [same, all] = [known?.get(planned.tool), [...(known?.values() ?? [])]];
    const like = same ?? all[0];
    const { requestFor } = like?.protocol ?? protocolOfKind(upstream.kind);
    const isPlain = (call: Call): boolean =>
      call.protocol.name === 'http' && /^(none|json|form)$/.test(call.body.format);
    const request =
      requestFor?.(planned, upstream, like?.request) ??
      (same && !isPlain(same)
        ? withValues(same, planned.args)
        : this.overHttp(planned, upstream, same, all.filter(isPlain)));
    // A parameter of the path got no value.
    if (/\{[^/]*\}/.test(splitTarget(request.target)[0])) return undefined;
    // A server would read these as another path.
    if (/\/\.\.?(\/|$)/.test(splitTarget(request.target)[0])) return undefined;
    const call = resolver.resolve(request);
    const readings = [call, plannedCallOf(call)];
    const isSame = readings.some(
      ({ tool, args }) =>
        tool === planned.tool && matches(planned.args, withListsSplit(args, planned.args, call), 'text'),
    );
    // With no manifest, an id may be spelt unlike the recorded one.
    return isSame || (same && isUnbound(same) && isUnbound(call)) ? call : undefined;
  }
}
