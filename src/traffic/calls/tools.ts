import type { JsonObject } from '../../base/json/value.js';
import { isObject } from '../../base/json/value.js';
import type { Normalizer, ToolConfig } from '../../project/config/proxy.js';
import type { ToolDefinition } from '../../project/manifest/manifest.js';
import { matches, type Pattern } from '../../project/rules/matcher.js';
import { widestValueOf } from '../../project/rules/resemblance.js';
import { type ArgPath, argPaths } from './arg-rules.js';
import { nestedFields } from './brackets.js';
import type { Upstream } from './call.js';
import { Route } from './routes.js';
import type { Header } from './wire.js';
import { headerValue } from './wire.js';

/** What the manifest and the config together say about one tool of one upstream. */
export interface Tool {
  name: string;
  /** Its name is its own `http` binding, so it only says how calls match. Rules go on knowing each by its path. */
  isRouteOnly: boolean;
  definition?: ToolDefinition;
  readOnly?: boolean;
  when?: Pattern;
  /** Undefined when it touches every tool. */
  touches?: ReadonlySet<string>;
  scope: readonly string[];
  ignore: readonly ArgPath[];
  /** The same paths, under the config's entry that gave each. */
  ignoreEntries: readonly { name: string; paths: readonly ArgPath[] }[];
  /** From a header's name in lower case to the config's entry. */
  ignoredHeaders: ReadonlyMap<string, string>;
  normalize: readonly (readonly [ArgPath, readonly Normalizer[]])[];
  /** The paths among those that have `age`. */
  aged: readonly ArgPath[];
  similar: readonly ArgPath[];
  volatile: readonly ArgPath[];
  /** Its upstream shares no state with the others. */
  isIsolated: boolean;
}

export interface Binding {
  tool: Tool;
  route?: Route;
  parameters: JsonObject;
}

function makeTool(name: string, upstream: Upstream, config: ToolConfig, definition?: ToolDefinition): Tool {
  const ignore = [...upstream.ignore, ...(config.ignore ?? [])];
  return {
    name,
    isRouteOnly: config.http === name && !definition,
    definition,
    readOnly: config.readOnly ?? upstream.readOnly ?? definition?.readOnly,
    when: config.when,
    // A write always touches its own tool, or a second refund would be served the first one's answer.
    touches: config.touches && new Set([name, ...config.touches]),
    scope: config.scope ?? [],
    ignore: ignore.flatMap(argPaths),
    ignoreEntries: ignore.map((entry) => ({ name: entry, paths: argPaths(entry) })),
    ignoredHeaders: new Map(ignore.map((entry) => [entry.toLowerCase().replace(/^headers\./, ''), entry])),
    aged: Object.entries(config.normalize ?? {}).flatMap(([path, steps]) =>
      steps.includes('age') ? argPaths(path) : [],
    ),
    similar: (config.similar ?? []).flatMap(argPaths),
    volatile: [...(upstream.volatile ?? []), ...(config.volatile ?? [])].flatMap(argPaths),
    isIsolated: upstream.isolated === true,
    normalize: Object.entries(config.normalize ?? {}).flatMap(([path, normalizers]) =>
      argPaths(path).map((steps) => [steps, normalizers] as const),
    ),
  };
}

interface ToolRoute {
  route: Route;
  tool: Tool;
}

/** What `when` looks at, beside the path's parameters. */
interface SentValues {
  /** The query's and the body's together. */
  fields: JsonObject;
  headers: readonly Header[];
}

/** The headers that a `when` names: under `headers`, as `headers.name`, or bare if the name has a dash. */
function headersNamedIn(when: JsonObject, headers: readonly Header[]): JsonObject {
  const valuesOf = (keys: string[]): JsonObject =>
    Object.fromEntries(
      keys.flatMap((key) => {
        const value = headerValue(headers, key.toLowerCase().replace(/^headers\./, ''));
        return value === undefined ? [] : [[key, value]];
      }),
    );
  const direct = valuesOf(Object.keys(when).filter((key) => /^headers\.|-/.test(key)));
  return isObject(when.headers) ? { ...direct, headers: valuesOf(Object.keys(when.headers)) } : direct;
}

function fits({ when }: Tool, { fields, headers }: SentValues, parameters?: JsonObject): boolean {
  if (when === undefined) return true;
  const inHeaders = isObject(when) ? headersNamedIn(when, headers) : {};
  return matches(
    when,
    { ...inHeaders, ...nestedFields(fields, () => false), ...fields, ...parameters },
    'text',
  );
}

function firstFitting(
  routes: readonly ToolRoute[],
  method: string,
  path: string,
  sent: SentValues,
): Binding | undefined {
  for (const { route, tool } of routes) {
    const parameters = route.method === method ? route.match(path) : undefined;
    if (parameters && fits(tool, sent, parameters)) return { tool, route, parameters };
  }
  return undefined;
}

const shapeOf = (method: string, path: string): string => `${method} ${path.split('/').length}`;

/** The tools of one upstream, and the ways in which a request names one. */
export class ToolTable {
  /** The rules for a call that is no known tool. */
  readonly unbound: Tool;
  private readonly byName = new Map<string, Tool>();
  private readonly routes = new Map<string, ToolRoute[]>();
  /** Routes with a parameter that is declared to hold slashes, and all routes with parameters, read as if any might. */
  private readonly spanning: ToolRoute[] = [];
  private readonly perhapsSpanning: ToolRoute[] = [];
  private readonly routed = new Set<Tool>();
  private readonly byArgsAlone: Tool[] = [];

  constructor(upstream: Upstream, configs: Readonly<Record<string, ToolConfig>>) {
    this.unbound = makeTool('', upstream, {});
    const own = new Map(
      Object.entries(configs).filter(([, config]) => (config.upstream ?? upstream.name) === upstream.name),
    );
    const definitions = new Map(upstream.manifest?.tools.map((definition) => [definition.name, definition]));
    const basePaths = new Set(['', upstream.basePath, ...(upstream.manifest?.basePaths ?? [])]);

    // A tool that only a `touches` list names must be known too, or the write would pass it by.
    const touched = [...own.values()].flatMap(({ touches }) => touches ?? []);
    for (const name of new Set([...own.keys(), ...definitions.keys(), ...touched])) {
      const tool = makeTool(name, upstream, own.get(name) ?? {}, definitions.get(name));
      this.byName.set(name, tool);
      const binding =
        own.get(name)?.http ?? tool.definition?.http ?? (/^[A-Z]+ \/\S*$/.test(name) ? name : undefined);
      if (binding) for (const basePath of basePaths) this.addRoute(binding, basePath, tool);
      else if (tool.when !== undefined) this.byArgsAlone.push(tool);
    }
    for (const routes of this.routes.values()) {
      routes.sort(
        (a, b) => a.route.looseness - b.route.looseness || Number(!a.tool.when) - Number(!b.tool.when),
      );
    }
    // `/branches/{branch}/protection` wins over `/branches/{branch}`.
    this.spanning.sort((a, b) => b.route.template.split('/').length - a.route.template.split('/').length);
  }

  private addRoute(binding: string, basePath: string, tool: Tool): void {
    const isDeclared = (name: string): boolean => tool.definition?.multiSegment?.includes(name) ?? false;
    const route = new Route(binding, basePath, isDeclared);
    const shape = shapeOf(route.method, route.template);
    this.routes.set(shape, [...(this.routes.get(shape) ?? []), { route, tool }]);
    this.routed.add(tool);
    if (route.spansSegments) this.spanning.push({ route, tool });
    if (route.template.includes('{'))
      this.perhapsSpanning.push({ route: new Route(binding, basePath, isDeclared, widestValueOf), tool });
  }

  named(name: string): Tool | undefined {
    return this.byName.get(name);
  }

  /** Whether a route says which requests are this tool's, and rules know them by its name. */
  hasOwnRoute(tool: Tool): boolean {
    return this.routed.has(tool) && !tool.isRouteOnly;
  }

  /** By route, then by `when` alone, then by a last path segment that is a tool's name. */
  bind(method: string, path: string, sent: SentValues): Binding | undefined {
    if (this.byName.size === 0) return undefined;
    const routed =
      firstFitting(this.routes.get(shapeOf(method, path)) ?? [], method, path, sent) ??
      firstFitting(this.spanning, method, path, sent);
    if (routed) return routed;
    const lastSegment = this.byName.get(path.slice(path.lastIndexOf('/') + 1));
    const candidates =
      lastSegment && !this.routed.has(lastSegment) ? [...this.byArgsAlone, lastSegment] : this.byArgsAlone;
    const tool = candidates.find((candidate) => fits(candidate, sent));
    return tool && { tool, parameters: {} };
  }

  /** Every tool that a request could be if parameters hold slashes. That is enough to guard, not to match. */
  guess(method: string, path: string, sent: SentValues): Binding[] {
    return this.perhapsSpanning.flatMap((one) =>
      one.route.method === method ? (firstFitting([one], method, path, sent) ?? []) : [],
    );
  }
}
