import { effectOfName } from './effect.js';

const VERSION = /^(v|api|oauth)?\d\.\d|^(v|oauth)\d/i;
const COLLECTION = /^[a-z_-]{2,}[^su]s$/i;
/** After a collection, these name a view of it and no member. */
const VIEW = /^(me|self|current|all|latest|recent|mine|default|summary|count|query|export|batch|bulk)$/i;

/**
 * Which segments of a path name one thing, where no route says so: `7` in `/orders/7`, and `ada` in `/users/ada/repos`.
 * A plain word at the end of a POST is more often an action.
 */
export function idSegmentsIn(method: string, segments: readonly string[]): boolean[] {
  const areIds: boolean[] = [];
  for (const [at, segment] of segments.entries()) {
    const isMember =
      COLLECTION.test(segments[at - 1] ?? '') &&
      !areIds[at - 1] &&
      (method !== 'POST' || at < segments.length - 1) &&
      segment !== '' &&
      !COLLECTION.test(segment) &&
      !VIEW.test(segment) &&
      effectOfName(segment) === undefined;
    areIds.push(at >= 2 && !VERSION.test(segment) && (/[\d@%]/.test(segment) || isMember));
  }
  return areIds;
}

/** `POST /orders/7/refund` as `POST /orders/{id}/refund`. A tool with a name of its own keeps it. */
export function toolWithoutIds(tool: string): string {
  const [, method, path] = /^([A-Z]+) (\/\S*)$/.exec(tool) ?? [];
  if (!method || !path) return tool;
  const segments = path.split('/');
  const areIds = idSegmentsIn(method, segments);
  return `${method} ${segments.map((segment, at) => (areIds[at] && !segment.includes('{') ? '{id}' : segment)).join('/')}`;
}

/** One name for calls that plainly differ only in ids: each segment with a digit becomes a star, `v2` too unless it is kept. */
export function withIdsStarred(tool: string, { keepsVersions = false } = {}): string {
  return tool.replace(/\/[^/]*\d[^/]*/g, (segment) =>
    keepsVersions && /^\/v\d+\b/.test(segment) ? segment : '/*',
  );
}
