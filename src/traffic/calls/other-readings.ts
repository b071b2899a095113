import { isDeepStrictEqual } from 'node:util';
import { leavesOf } from '../../base/json/leaves.js';
import { JsonTooDeep } from '../../base/json/value.js';
import type { CallPattern } from '../../project/config/rules.js';
import type { CallName, NamedCall } from '../../project/rules/call-names.js';
import { routeParameters } from '../../project/rules/named-routes.js';
import { FORM_TYPE, looksLikeJson } from './body.js';
import type { Call } from './call.js';
import { mayRepeatKeys, strictFormsOf } from './repeated-keys.js';
import type { Resolver } from './resolver.js';
import { evenEscapes, routedPath } from './routes.js';
import { decodedText } from './text-encodings.js';
import { splitTarget, type WireRequest, withoutHeaders } from './wire.js';

// Servers differ on what an odd request means. Matching needs one reading, but a rule that forbids must see them all.

const CONTENT_TYPE = new Set(['content-type']);
const LOOKS_LIKE_FORM = /^[\w.%[\]$+-]+=[^\n]*\n?$/;

function withTypedBody(request: WireRequest, type: string, text: string): WireRequest {
  const headers = [...withoutHeaders(request.headers, CONTENT_TYPE), ['content-type', type] as const];
  return { ...request, headers, body: Buffer.from(text) };
}

/** The request with its body written plainly, once for each other way to parse it. */
function plainBodies({ request, body }: Call): WireRequest[] {
  if (body.format === 'none' || body.format === 'form') return [];
  const text = decodedText(request.body).text.replace(/^\ufeff/, '');
  if (body.format !== 'json' && LOOKS_LIKE_FORM.test(text))
    return [withTypedBody(request, FORM_TYPE, text.trimEnd())];
  if (!looksLikeJson(text) || (body.format === 'json' && !mayRepeatKeys(text, body.value))) return [];
  return strictFormsOf(text).map((json) => withTypedBody(request, 'application/json', json));
}

/** A rule about the id `7/notes` shows that ids hold slashes here, so that value is read as one segment. */
function joinedPaths({ request }: Call, patterns: readonly CallPattern[]): WireRequest[] {
  const [path] = splitTarget(request.target);
  const values = patterns.flatMap(({ args = null }) => leavesOf(args).map(({ value }) => value));
  return [...new Set(values)].flatMap((value) => {
    if (typeof value !== 'string' || !value.includes('/')) return [];
    const sent = value.split('/').map(encodeURIComponent).join('/');
    const around = `${evenEscapes(path)}/`.split(`/${sent}/`);
    const joined = around.join(`/${encodeURIComponent(value)}/`).slice(0, -1);
    return around.length > 1 ? { ...request, target: joined + request.target.slice(path.length) } : [];
  });
}

/** A call that is a tool's only by its last segment or its args may be another's, with slashes in an id. */
function namesByRoute(call: Call, { tools }: Resolver, patterns: readonly CallPattern[]): CallName[] {
  const { rules, args, request } = call;
  if (rules === tools.unbound || tools.hasOwnRoute(rules)) return [];
  const { method, target, headers } = request;
  const path = routedPath(evenEscapes(splitTarget(target)[0]));
  const guessed = tools
    .guess(method, path, { fields: args, headers })
    .flatMap(({ tool, parameters }) =>
      tool === rules ? [] : { tool: tool.name, args: { ...args, ...parameters } },
    );
  const byPath = { tool: `${method} ${path}`, args };
  const routes = patterns.flatMap(({ tool = null }) => leavesOf(tool).map(({ value }) => String(value)));
  return routes.some((route) => routeParameters(route, byPath, true)) ? [...guessed, byPath] : guessed;
}

function namesAs(request: WireRequest, call: Call, resolver: Resolver): CallName[] {
  try {
    const { tool, args, aliases, body } = resolver.resolve(request);
    if (request.body === call.request.body) return [{ tool, args }];
    if (isDeepStrictEqual(body, call.body)) return [];
    // A text may only look like fields, so it keeps its own args and answers to no rule about "everything else".
    const own =
      call.body.format === 'json'
        ? { tool, args, isSeparate: true }
        : { tool, args: { ...call.args, ...args } };
    return [own, ...aliases];
  } catch (error) {
    if (error instanceof JsonTooDeep) return [];
    throw error;
  }
}

/** Adds what else a server may make of `call` to its names. `forbidding` are the rules that could stop it. */
export function withOtherReadings<Named extends NamedCall>(
  named: Named,
  call: Call,
  resolver: Resolver,
  forbidding: readonly CallPattern[],
): Named {
  if (forbidding.length === 0 || call.kind === 'model' || call.protocol.runsInAgent) return named;
  const requests = [...plainBodies(call), ...joinedPaths(call, forbidding)];
  const others = [
    ...requests.flatMap((request) => namesAs(request, call, resolver)),
    ...namesByRoute(call, resolver, forbidding),
  ];
  return others.length > 0 ? { ...named, aliases: [...(named.aliases ?? []), ...others] } : named;
}
