import escapeRegExp from 'escape-string-regexp';
import { wordsOf } from '../../base/text/words.js';

const UNBOUND_CALL = /^([A-Z]+) (\/.*)$/;
const REMOVING = ['delete', 'remove', 'drop', 'destroy'];
const METHOD_VERBS: Record<string, string[]> = {
  POST: ['create', 'add', 'post', 'send'],
  PUT: ['update', 'set', 'put', 'replace'],
  PATCH: ['update', 'edit', 'patch'],
  DELETE: REMOVING,
};

/** In the singular, crudely: both sides are cut alike. */
function stemsOf(name: string): string[] {
  return wordsOf(name).map((word) => word.replace(/(ies|es|s|e|y)$/, ''));
}

const NAMED_BY_PATH = new Set(
  stemsOf(
    'ref branch tag path filepath file filename content dir directory folder key object blob prefix secret ' +
      'resource url uri wildcard proxy rest package pkg image',
  ),
);

/** Whether this is a thing whose own name often holds slashes, as a git ref, a file or an object's key does. */
function isNamedByPath(thing: string): boolean {
  const stems = stemsOf(thing);
  return NAMED_BY_PATH.has(stems.at(stems.length > 1 && stems.at(-1) === 'nam' ? -2 : -1) ?? '');
}

/** After a number, a UUID or an id such as `ord_7`, a word names a part of the thing: `7/items`. */
const ID_AND_PART = '(?:\\d+|[\\da-f]{8}-[\\da-f-]{27}|[a-z]+_[a-zA-Z]*\\d[a-zA-Z\\d]*)/[a-zA-Z_-]+(?:/|$)';

/** The source of a pattern for all that a server might take for one parameter of a route. Most may hold slashes. */
export function widestValueOf(parameter: string, route: string): string {
  if (isNamedByPath(parameter) || wordsOf(parameter).at(-1) === 'name') return '.+';
  // `{owner}/{repo}` has spelled its slash out.
  const isOneOfSeveral = route.includes(`}/{${parameter}}`) || route.includes(`{${parameter}}/{`);
  return isOneOfSeveral && !/id$/i.test(parameter) ? '[^/]+' : `(?:[^/]+|(?!${ID_AND_PART}).+)`;
}

/** The path of a call that is bound to no tool, in segments. Any other call has none. */
export function segmentsOfUnbound(tool: string): string[] {
  // OData writes `/orders/7` as `/Orders(7)`.
  return (
    UNBOUND_CALL.exec(tool)?.[2]
      ?.replace(/\('?([^/()']+)'?\)(?=\/|$)/g, '/$1')
      .split('/')
      .filter(Boolean) ?? []
  );
}

/** `delete_item`, `deleteItem` and `DeleteItem` are one name. */
export function isSpellingOf(name: string, tool: string): boolean {
  const plain = (text: string): string => text.replace(/[_-]/g, '').toLowerCase();
  return !tool.includes(' ') && plain(name) === plain(tool);
}

/** Whether a name such as `DELETE /orders/{id}` is a route that the call's method and path fit. */
export function fitsRoute(route: string, unboundCall: string, isWidest = false): boolean {
  if (!route.includes('{') || !UNBOUND_CALL.test(route)) return false;
  const patternFor = (parameter: string): string =>
    /[+*]/.test(parameter) ? '.+' : isWidest ? widestValueOf(parameter, route) : '[^/]+';
  const pieces = route
    .split(/\{([^}]+)\}/)
    .map((piece, at) => (at % 2 === 0 ? escapeRegExp(piece) : patternFor(piece)));
  return new RegExp(`^${pieces.join('')}$`).test(unboundCall);
}

/**
 * Whether a call that is bound to no tool plainly does what this tool's name says: `DELETE /v1/orders/7` or
 * `GET /orders/7/delete` for `delete_order`, and `POST /services/web/restart` for `restart_service`.
 */
export function resemblesTool(name: string, unboundCall: string, isWrite: boolean): boolean {
  const segments = segmentsOfUnbound(unboundCall).map((segment) => segment.replace(/^\d+:/, ''));
  const method = unboundCall.slice(0, unboundCall.indexOf(' '));
  const lastWords = wordsOf(segments.slice(-2).join(' '));
  const verbs = METHOD_VERBS[method];
  // `GET /orders/7/refunds` only lists them, so a read must spell out the name's verb.
  if (!verbs && !isWrite && !lastWords.includes(wordsOf(name)[0] ?? '')) return false;

  const implied = [...(verbs ?? []), ...(lastWords.some((word) => REMOVING.includes(word)) ? REMOVING : [])];
  const wanted = stemsOf(name);
  const isPartOfName = (segment = ''): boolean =>
    !/\d/.test(segment) &&
    (stemsOf(segment).some((word) => wanted.includes(word)) ||
      (REMOVING.includes(segment) && REMOVING.includes(wordsOf(name)[0] ?? '')));
  const [beforeLast, last] = [segments.at(-2), segments.at(-1)];
  // A POST goes to a collection or an action. The other methods may end in an id, which may hold slashes.
  const endsThere =
    isPartOfName(last) ||
    (method === 'POST'
      ? REMOVING.includes(beforeLast ?? '') && isPartOfName(beforeLast)
      : isPartOfName(beforeLast) ||
        segments.some((segment) => isPartOfName(segment) && isNamedByPath(segment)));
  const said = new Set(stemsOf([...implied, ...segments].join(' ')));
  return endsThere && wanted.every((word) => said.has(word));
}
