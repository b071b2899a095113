import { isDeepStrictEqual } from 'node:util';
import { mergedFields } from '../../base/json/rewrite.js';
import { isObject, type JsonObject, valueAt } from '../../base/json/value.js';
import type { Normalizer, ToolConfig } from '../../project/config/proxy.js';
import { withListedTools } from '../../project/manifest/listing.js';
import type { Manifest, ToolDefinition } from '../../project/manifest/manifest.js';
import type { RouteReading } from './aliases.js';
import { innerAliases, operationAliases, routeAliases } from './aliases.js';
import { argPaths, normalize } from './arg-rules.js';
import { bodyFields, parseRequestBody } from './body.js';
import type { Call, ParsedRequest, Protocol, Understanding, Upstream } from './call.js';
import { conventionsOf } from './conventions/recognise.js';
import type { Effect } from './effect.js';
import { effectOfRequest, READ_METHODS } from './effect.js';
import { idempotencyKeyIn } from './idempotency.js';
import { changeAskedIn } from './inner-calls.js';
import { keyedArgs, keyOf, nestedFor, typedFields } from './key.js';
import type { KeySource } from './key-parts.js';
import { exactKeyOf, keyPartsOf, loosenedValuesOf } from './key-parts.js';
import { overridingMethods } from './method-override.js';
import { parsePairs } from './pairs.js';
import { PROTOCOLS } from './protocols.js';
import { evenEscapes, routedPath } from './routes.js';
import { type Binding, type Tool, ToolTable } from './tools.js';
import { splitTarget, type WireRequest } from './wire.js';

const NO_SCOPES: ReadonlyMap<string, string> = new Map();
const NOTHING_LOOSENED: Call['loosened'] = [];

function withLoosenedValues(call: Call, source: KeySource): Call {
  let loosened: Call['loosened'] | undefined;
  return Object.defineProperty(call, 'loosened', { get: () => (loosened ??= loosenedValuesOf(source)) });
}

function understand(message: ParsedRequest, upstream: Upstream): [Protocol, Understanding] {
  for (const protocol of PROTOCOLS) {
    const understanding = protocol.understand(message, upstream);
    if (understanding) return [protocol, understanding];
  }
  throw new Error('no protocol understood the request');
}

function effectOf(
  { tool: rules, understanding, conventions, binding }: KeySource,
  reading: RouteReading,
): Effect {
  if (understanding.kind === 'model') return 'read';
  // What is declared about tools says nothing about a handshake, nor about the call that another method would make.
  if (understanding.kind === 'protocol' && understanding.effect && !binding) return understanding.effect;
  if (reading.overridingMethods.some((method) => !READ_METHODS.has(method))) return 'write';
  if (rules.readOnly !== undefined) return rules.readOnly ? 'read' : 'write';
  const known = understanding.effect ?? conventions.find(({ effect }) => effect)?.effect;
  if (known) return known;
  if (reading.action) return 'write';
  const names = rules.name && !rules.name.includes(' /') ? [rules.name] : [];
  return effectOfRequest(reading.message.request.method, binding?.route?.template ?? reading.routed, names);
}

/** Turns the redacted requests of one upstream into calls. */
export class Resolver {
  tools: ToolTable;
  private readonly given: Manifest | undefined;
  private readonly listed = new Map<string, ToolDefinition>();
  /** Each scope argument, with every normalizer that any tool gives it: equal scopes must compare equal. */
  private readonly scopeNames = new Map<string, Normalizer[]>();

  constructor(
    readonly upstream: Upstream,
    readonly configs: Readonly<Record<string, ToolConfig>>,
  ) {
    this.given = upstream.manifest;
    this.tools = new ToolTable(upstream, configs);
    const all = Object.values(configs);
    for (const name of all.flatMap(({ scope }) => scope ?? [])) {
      this.scopeNames.set(
        name,
        all.flatMap((config) => config.normalize?.[name] ?? []),
      );
    }
  }

  /** Takes in the tools that a server lists itself; they join the upstream's manifest. */
  learnTools(tools: readonly ToolDefinition[]): void {
    if (tools.every((tool) => isDeepStrictEqual(tool, this.listed.get(tool.name)))) return;
    for (const tool of tools) this.listed.set(tool.name, tool);
    this.upstream.manifest = withListedTools(this.given, this.listed);
    this.tools = new ToolTable(this.upstream, this.configs);
  }

  /** Throws JsonTooDeep. */
  resolve(request: WireRequest): Call {
    const { upstream, tools } = this;
    const [sentPath, queryText] = splitTarget(request.target);
    const path = evenEscapes(sentPath);
    const message = {
      request,
      path,
      query: parsePairs(queryText),
      body: parseRequestBody(request.body, request.headers),
    };
    const [protocol, understanding] = understand(message, upstream);

    const { operations = [], alwaysNamed, namedUnlessBound, isBatch, kind = 'tool' } = understanding;
    const listed = alwaysNamed ? operations[0] : operations.find(({ name }) => tools.named(name));
    const known = namedUnlessBound ? undefined : listed;
    const fields = queryText
      ? mergedFields(message.query, bodyFields(message.body))
      : bodyFields(message.body);
    const routed = routedPath(path);
    const bound = known
      ? undefined
      : tools.bind(request.method, routed, { fields, headers: request.headers });
    // A route under `tools:` says how to match a model's call, and does not make it a tool's.
    const binding = kind === 'model' && !bound?.route ? undefined : bound;
    const operation = known ?? (namedUnlessBound && !binding ? operations[0] : undefined);
    const narrower = understanding.narrowerNames?.findLast((name) => tools.named(name));
    const named = (operation ? tools.named(narrower ?? operation.name) : binding?.tool) ?? tools.unbound;
    const rules =
      operation && isBatch ? { ...named, readOnly: upstream.readOnly, scope: [], touches: undefined } : named;
    const tool =
      narrower ??
      operation?.name ??
      ((kind !== 'model' && !rules.isRouteOnly && rules.name) || `${request.method} ${path}`);

    const args = operation?.args ?? this.typedArgs(message, binding);
    const conventions = conventionsOf({
      method: request.method,
      path: routed,
      format: message.body.format,
      fields,
      protocol: protocol.name,
      kind,
    });
    const source: KeySource = {
      message,
      understanding,
      conventions,
      binding,
      manifest: upstream.manifest,
      tool: rules,
    };
    const keyed = keyPartsOf(source);
    // Two subcommands stay apart, whatever is ignored.
    if (narrower) keyed.path.push(narrower);
    const reading: RouteReading = {
      tool,
      args,
      message,
      routed,
      fields,
      isBound: binding !== undefined,
      parameters: binding?.parameters,
      overridingMethods: overridingMethods(message),
      action: queryText && !operation ? changeAskedIn(message.query) : undefined,
    };
    const aliases = routeAliases(reading, tools);
    if (operations.length > 0) aliases.unshift(...operationAliases(operations, operation, tools));
    if (operation && namedUnlessBound) aliases.push({ tool: `${request.method} ${path}`, args: fields });
    if (kind === 'tool' && !alwaysNamed) aliases.push(...innerAliases(reading, operations));
    const effect = effectOf(source, reading);
    const call: Call = {
      upstream: upstream.name,
      tool,
      args,
      kind: binding && kind !== 'model' ? 'tool' : kind,
      effect,
      readsWith201: conventions.some(({ readsWith201 }) => readsWith201),
      idempotencyKey:
        effect === 'write' && !protocol.keepsConnection ? idempotencyKeyIn(request.headers, args) : undefined,
      key: keyOf(upstream.name, keyed),
      keyed,
      loosened: NOTHING_LOOSENED,
      exactKey: () => exactKeyOf(upstream.name, source),
      scopes: isBatch ? NO_SCOPES : this.scopes(args, rules),
      rules,
      configName: narrower ?? understanding.narrowerNames?.[0] ?? (rules.name || operations[0]?.name || tool),
      aliases,
      protocol,
      request,
      body: message.body,
    };
    const isLoosened = rules.ignoreEntries.length > 0 || conventions.some(({ ownValuesIn }) => ownValuesIn);
    return isLoosened ? withLoosenedValues(call, source) : call;
  }

  private typedArgs({ request, query, body }: ParsedRequest, binding: Binding | undefined): JsonObject {
    const { manifest } = this.upstream;
    const tool = binding?.tool ?? this.tools.unbound;
    const typed = (values: JsonObject): JsonObject =>
      typedFields(nestedFor(values, tool, manifest), tool, manifest);
    const inBody = body.format === 'form' ? typed(bodyFields(body)) : bodyFields(body);
    if (!binding && !request.target.includes('?')) return inBody;
    const parameters = typedFields(binding?.parameters ?? {}, tool, manifest);
    // Path parameters come first, and no field of the same name hides one.
    return mergedFields({ ...parameters, ...typed(query) }, inBody, parameters);
  }

  private scopes(args: JsonObject, tool: Tool): ReadonlyMap<string, string> {
    if (this.scopeNames.size === 0) return NO_SCOPES;
    const counted = keyedArgs(args, 'json', tool, this.upstream.manifest);
    const scopes = new Map<string, string>();
    for (const [name, normalizers] of this.scopeNames) {
      const value = valueAt(counted, name) ?? valueAt(counted, ...(argPaths(name).at(-1) ?? []));
      // A list of ids may overlap another list, so only a single value confines a call.
      if (value === undefined || value === null || value === '' || Array.isArray(value) || isObject(value))
        continue;
      scopes.set(name, String(normalize(value, normalizers)));
    }
    return scopes;
  }
}
