import { wordsOf } from '../../base/text/words.js';

const UNBOUND_WRITE = /^(POST|PUT|PATCH|DELETE) (\/.*)$/;
const METHOD_VERBS: Record<string, string[]> = {
  POST: ['create', 'add', 'post', 'send'],
  PUT: ['update', 'set', 'put', 'replace'],
  PATCH: ['update', 'edit', 'patch'],
  DELETE: ['delete', 'remove', 'drop', 'destroy'],
};

/** In the singular, crudely: both sides are cut alike. */
function stemsOf(name: string): string[] {
  return wordsOf(name).map((word) => word.replace(/(ies|es|s|e|y)$/, ''));
}

/**
 * Whether a call that is bound to no tool plainly does what this tool's name says: `DELETE /v1/orders/7` for
 * `delete_order`, or `POST /services/web/restart` for `restart_service`.
 */
export function resemblesTool(name: string, unboundCall: string): boolean {
  const [, method = '', path] = UNBOUND_WRITE.exec(unboundCall) ?? [];
  if (!path) return false;
  const wanted = stemsOf(name);
  const segments = path.split('/').filter(Boolean);
  const isPartOfName = (segment = ''): boolean =>
    !/\d/.test(segment) && stemsOf(segment).some((word) => wanted.includes(word));
  // A POST goes to a collection or an action; the other methods may end in an id.
  const endsThere = isPartOfName(segments.at(-1)) || (method !== 'POST' && isPartOfName(segments.at(-2)));
  const said = new Set(stemsOf([...(METHOD_VERBS[method] ?? []), ...segments].join(' ')));
  return endsThere && wanted.every((word) => said.has(word));
}
