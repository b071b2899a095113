import { asText, type JsonObject, valueAt } from '../../base/json/value.js';
import type { CallName } from '../../project/rules/call-names.js';
import type { Operation, ParsedRequest } from './call.js';
import { batchedRequests, changeAskedIn, innerOperations, mayHoldInnerCalls } from './inner-calls.js';
import { routedPath } from './routes.js';
import type { ToolTable } from './tools.js';

/** The operations of a request other than the one that names it. */
export function operationAliases(
  operations: readonly Operation[],
  naming: Operation | undefined,
  tools: ToolTable,
): CallName[] {
  // A label that is a known tool stands for the operations under it. Any other label is only a name.
  const standsAlone = ({ name, isLabel, label }: Operation): boolean =>
    isLabel ? tools.named(name) !== undefined : label === undefined || !tools.named(label);
  return operations
    .filter((other) => other !== naming)
    .map((other) => ({
      tool: other.name,
      args: other.args,
      ...(naming && standsAlone(other) && { isSeparate: true }),
    }));
}

/** The path as servers read it that decode `%2F`, and drop a `;parameter` or a format such as `.json`. */
function loosestPath(path: string): string {
  if (!/[%;.]/.test(path)) return path;
  const decoded = path.replace(/%2F|%5C/g, '/').replace(/;[^/]*/g, '');
  return routedPath(decoded).replace(/\.(?:json|xml)$/, '');
}

/** How a request was read, and what else is known that could make a server read it otherwise. */
export interface RouteReading extends CallName {
  message: ParsedRequest;
  /** Its path as a lenient server would route it. */
  routed: string;
  /** Its query and body fields together. */
  fields: JsonObject;
  isBound: boolean;
  /** The values in its path, where it is bound to a route. */
  parameters: JsonObject | undefined;
  overridingMethods: readonly string[];
  /** What a field such as `action=delete` asks for. */
  action: string | undefined;
}

/** The operations that a request names, other than those that its protocol has found. */
export function innerAliases(
  { message, fields, tool }: RouteReading,
  found: readonly Operation[],
): CallName[] {
  if (found.length === 0 && !mayHoldInnerCalls(fields)) return [];
  return innerOperations(message, fields).filter(
    (inner) => inner.tool !== tool && !found.some(({ name }) => name === inner.tool),
  );
}

/** The other calls that a server may take this request for. Policy sees them all, so that none slips past it. */
export function routeAliases(reading: RouteReading, tools: ToolTable): CallName[] {
  const { message, routed, fields, args, overridingMethods } = reading;
  const { method } = message.request;
  const sent = { fields, headers: message.request.headers };
  const aliases: CallName[] = [];
  const add = (tool: string, ownArgs: JsonObject, isSeparate = false): void => {
    aliases.push({ tool, args: ownArgs, ...(isSeparate && { isSeparate }) });
  };
  const addGuesses = (asMethod: string, path: string, ownArgs = args): void => {
    for (const { tool, parameters } of tools.guess(asMethod, path, sent))
      add(tool.name, { ...ownArgs, ...parameters });
  };
  const addRoute = (asMethod: string, path: string, isSeparate = false): void => {
    const binding = tools.bind(asMethod, path, sent);
    if (binding) add(binding.tool.name, { ...args, ...binding.parameters }, isSeparate);
    else add(`${asMethod} ${path}`, args, isSeparate);
    if (!binding) addGuesses(asMethod, path);
  };

  if (routed !== message.path)
    aliases.push({ tool: `${method} ${routed}`, args, ...(reading.isBound && { isBound: true }) });
  if (!reading.isBound) addGuesses(method, routed);
  const loosest = loosestPath(routed);
  if (loosest !== routed) addRoute(method, loosest);
  for (const other of overridingMethods) {
    addRoute(other, routed, true);
    if (loosest !== routed) addRoute(other, loosest);
  }
  // A server answers HEAD by running what GET runs.
  if (method === 'HEAD' && !reading.isBound)
    (tools.bind('GET', routed, sent) ? addRoute : addGuesses)('GET', routed);
  const isTelling = mayHoldInnerCalls(fields);
  for (const inner of isTelling ? batchedRequests(fields) : []) {
    const binding = tools.bind(inner.method, routedPath(inner.path), { ...sent, fields: inner.args });
    add(binding?.tool.name ?? `${inner.method} ${inner.path}`, { ...inner.args, ...binding?.parameters });
    if (!binding) addGuesses(inner.method, routedPath(inner.path), inner.args);
  }
  const isPlain = isTelling && reading.tool.includes(' /') && message.body.format !== 'none';
  const action = reading.action ?? (isPlain ? changeAskedIn(fields) : undefined);
  if (action) add(`${method} ${routed.replace(/\/$/, '')}/${action}`, args);
  // The args hold a path's parameter, and a server may take a field of the same name.
  for (const name in reading.parameters) {
    const field = valueAt(fields, name) ?? null;
    if (field !== null && asText(field) !== reading.parameters[name])
      add(reading.tool, { ...args, [name]: field });
  }
  if (message.body.format === 'json' && !message.request.target.includes('?')) return aliases;
  // Where the query and the body give the same field, the args hold the body's, and a server may take the query's.
  const hidden = Object.entries(message.query).filter(([name, value]) => fields[name] !== value);
  if (hidden.length > 0) add(reading.tool, { ...args, ...Object.fromEntries(hidden) }, true);
  // A rule may spell a nested field as it is sent: `metadata[order]`.
  const bracketed = message.body.format === 'json' ? message.query : fields;
  if (Object.keys(bracketed).some((name) => name.endsWith(']') && !Object.hasOwn(args, name)))
    add(reading.tool, { ...bracketed, ...args });
  return aliases;
}
