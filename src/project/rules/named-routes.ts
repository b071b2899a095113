import { unescape as unescapeUrl } from 'node:querystring';
import escapeRegExp from 'escape-string-regexp';
import type { JsonObject } from '../../base/json/value.js';
import type { CallName } from './call-names.js';
import { isKnownRoute, widestValueOf } from './resemblance.js';

// A rule may name a route, such as `DELETE /orders/{id}`, in place of a tool.

const ROUTE = /^[A-Z]+ \/.*\{/;

/** Stands for a slash that may as well lie inside one value. */
const SOFT_SLASH = '\0';

/** In `/repos/a/b/hooks` with the args `a` and `b`, the slash between those two is soft. */
function withSoftSlashes({ tool, args }: CallName): string {
  const values = Object.values(args).flatMap((value) =>
    typeof value === 'object' ? [] : `${value}`.split('/'),
  );
  const isValue = (segment = ''): boolean =>
    segment.startsWith('{') ||
    unescapeUrl(segment)
      .split('/')
      .every((part) => values.includes(part));
  return tool
    .split('/')
    .map(
      (segment, at, all) =>
        (at === 0 ? '' : isValue(all[at - 1]) && isValue(segment) ? SOFT_SLASH : '/') + segment,
    )
    .join('');
}

/**
 * The route's parameters, if the call's method and path fit it. At its widest, case does not count and a parameter takes
 * any segments, unless the path is bound to a tool whose route shows them to be no values.
 */
export function routeParameters(route: string, name: CallName, isWidest: boolean): JsonObject | undefined {
  if (!ROUTE.test(route) || !name.tool.includes(' /')) return undefined;
  const isKnown = isKnownRoute(name);
  const patternFor = (parameter: string): string =>
    /[+*]/.test(parameter) ? '.+' : isWidest && !isKnown ? widestValueOf(parameter, route) : '[^/]+';
  const pieces = route.split(/\{([^}]+)\}/);
  const source = pieces.map((piece, at) =>
    at % 2 === 0 ? escapeRegExp(piece).replaceAll('/', `[/${SOFT_SLASH}]`) : `(${patternFor(piece)})`,
  );
  const found = new RegExp(`^${source.join('')}$`, isWidest ? 'i' : '').exec(
    isWidest && isKnown ? withSoftSlashes(name) : name.tool,
  );
  if (!found) return undefined;
  // A tool that is named after its route has the values among its own args.
  if (name.tool.includes('{')) return {};
  return Object.fromEntries(
    found
      .slice(1)
      .map((value, at) => [
        (pieces[2 * at + 1] as string).replace(/[+*]/g, ''),
        unescapeUrl(value.replaceAll(SOFT_SLASH, '/')),
      ]),
  );
}
