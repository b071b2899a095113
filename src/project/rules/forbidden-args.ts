import { unescape as unescapeUrl } from 'node:querystring';
import { isObject, type Json, type JsonObject, valueAt } from '../../base/json/value.js';
import { matches, type Pattern } from './matcher.js';

const hasOperator = (pattern: JsonObject): boolean => Object.keys(pattern).some((key) => key[0] === '$');

function describesList(pattern: Pattern | undefined): boolean {
  if (!isObject(pattern)) return Array.isArray(pattern);
  return '$contains' in pattern || Array.isArray(pattern.$eq) || describesList(pattern.$not);
}

/** As the matcher, but a list also counts as each of its items: `env=dev&env=prod` holds `env: prod`. */
function holds(pattern: Pattern, value: Json | undefined): boolean {
  if (matches(pattern, value, 'text')) return true;
  if (pattern === true && typeof value !== 'object') return /^(?:1|yes|on)$/i.test(String(value));
  if (Array.isArray(value)) return !describesList(pattern) && value.some((item) => holds(pattern, item));
  if (!isObject(pattern) || !isObject(value) || hasOperator(pattern)) return false;
  return Object.entries(pattern).every(([name, inner]) => holds(inner, valueAt(value, name)));
}

/** Whether the pattern names a value that stands in the path, in one segment or in several at its end. */
function isInPath(pattern: Pattern, segments: readonly string[]): boolean {
  if (isObject(pattern) && !('$in' in pattern || '$eq' in pattern)) return false;
  return segments.some((segment, at) =>
    [segment, segments.slice(at).join('/')].some((text) => matches(pattern, unescapeUrl(text), 'text')),
  );
}

/**
 * Whether a rule that forbids these args holds for a call. It errs towards yes. `segments` is the path of a call that
 * is bound to no tool: its path parameters have no names, so any of them may be an arg that the call lacks.
 */
export function hasForbiddenArgs(pattern: Pattern, args: JsonObject, segments: readonly string[]): boolean {
  if (holds(pattern, args)) return true;
  if (segments.length === 0 || !isObject(pattern) || hasOperator(pattern)) return false;
  return Object.entries(pattern).every(
    ([name, inner]) =>
      holds(inner, valueAt(args, name)) || (valueAt(args, name) === undefined && isInPath(inner, segments)),
  );
}
