import { wordsOf } from '../../base/text/words.js';
import type { CallName } from './call-names.js';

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

/** Whether a field is named after what a call acts on: `order` for `update_order` and for `PATCH /orders/7`. */
export function isThingOf(field: string, tool: string): boolean {
  const [said, wanted] = [stemsOf(tool.replace(/^[A-Z]+ \S*\/(?=[a-z])/, '')), stemsOf(field)];
  return wanted.length > 0 && wanted.every((word) => said.includes(word));
}

/** People name these, and file them under a year or a number. */
const DOCUMENTS = new Set(stemsOf('doc document report page note paper record asset attachment artifact'));
const YEAR = '(?:19|20)\\d\\d';
/** A plural, or a part or an action that many things have. */
const USUAL_PART =
  '(?:[a-zA-Z_-]+s|lock|star|pin|like|favorite|share|owner|content|metadata|history|profile|copy|move|cancel|archive|restore|publish)';
const ANY_WORD = '[a-zA-Z_-]+';
const MINTED_ID = '(?:[\\da-f]{8}-[\\da-f-]{27}|[a-z]+_[a-zA-Z]*\\d[a-zA-Z\\d]*)';

/**
 * After a UUID or an id such as `ord_7`, a word names a part of the thing. So it does after a number, as in `7/items`,
 * unless two of three signs say that both are one id: the thing is a document, the number a year, the word no usual part.
 */
function idAndPartOf(thing: string): string {
  const [noYear, isDocument] = [`(?!${YEAR}/)\\d+`, DOCUMENTS.has(stemsOf(thing).at(-1) ?? '')];
  const numbered = isDocument ? `${noYear}/${USUAL_PART}` : `${noYear}/${ANY_WORD}|\\d+/${USUAL_PART}`;
  return `(?:${MINTED_ID}/${ANY_WORD}|${numbered})(?:/|$)`;
}

/** The source of a pattern for all that a server might take for one parameter of a route. */
export function widestValueOf(parameter: string, route: string): string {
  // Of parameters in a row, the last takes the slashes. If each could, a long path would fit in countless ways.
  const isBeforeAnother = route.includes(`{${parameter}}/{`) && !isNamedByPath(parameter);
  // A forge's `{owner}/{repo}` has spelled its one slash out.
  return isBeforeAnother || (parameter === 'repo' && route.includes('{owner}/{repo}')) ? '[^/]+' : '.+';
}

/** Whether the segments after a thing's name may be one id, as `acme/tools` and `2024/report` may. */
function isIdWithSlash([thing = '', ...rest]: readonly string[]): boolean {
  const id = rest.join('/');
  if (rest.length < 2 || new RegExp(`^${idAndPartOf(thing)}`).test(id)) return false;
  const afterName = rest.slice(/^repo/i.test(thing) ? 2 : 1);
  return /^\d+\//.test(id) || !afterName.some((segment) => new RegExp(`^${USUAL_PART}$`).test(segment));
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

/** A tool may be named after its route, as `DELETE /orders/{id}/notes`. In a path, a brace is escaped. */
export const isKnownRoute = ({ tool, isBound }: CallName): boolean => isBound === true || tool.includes('{');

/**
 * Whether a call that is bound to no tool plainly does what this tool's name says: `DELETE /v1/orders/7` or
 * `GET /orders/7/delete` for `delete_order`, and `POST /services/web/restart` for `restart_service`.
 */
export function resemblesTool(name: string, call: CallName, isWrite: boolean): boolean {
  if (call.isBound) return false;
  const unboundCall = call.tool;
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
        (!isKnownRoute(call) &&
          segments.some(
            (segment, at) =>
              isPartOfName(segment) && (isNamedByPath(segment) || isIdWithSlash(segments.slice(at))),
          )));
  const said = new Set(stemsOf([...implied, ...segments].join(' ')));
  return endsThere && wanted.every((word) => said.has(word));
}
