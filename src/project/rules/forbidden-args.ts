import { unescape as unescapeUrl } from 'node:querystring';
import { isObject, type Json, type JsonObject, valueAt } from '../../base/json/value.js';
import type { CallName } from './call-names.js';
import { matches, type Pattern } from './matcher.js';
import { isThingOf, segmentsOfUnbound } from './resemblance.js';

/** These only wrap a call's args, as `input` does in `deleteOrder(input: { id: 7 })`. */
const WRAPPER =
  /^(?:\w*inputs?|data|attributes|param(?:eter)?s|arg(?:ument)?s|payload|request|body|fields|where|patch|_?set|objects?|(?:\w+_)?columns)$/i;

const hasOperator = (pattern: JsonObject): boolean => Object.keys(pattern).some((key) => key[0] === '$');

function describesList(pattern: Pattern | undefined): boolean {
  if (!isObject(pattern)) return Array.isArray(pattern);
  return '$contains' in pattern || Array.isArray(pattern.$eq) || describesList(pattern.$not);
}

/** Servers written in Go or C# take `Amount` for `amount`. */
function valuesNamed(name: string, fields: JsonObject): Json[] {
  const wanted = name.toLowerCase();
  return Object.entries(fields).flatMap(([key, value]) => (key.toLowerCase() === wanted ? [value] : []));
}

/** As the matcher, but a list also counts as each of its items: `env=dev&env=prod` holds `env: prod`. */
function holds(pattern: Pattern, value: Json | undefined): boolean {
  if (matches(pattern, value, 'text')) return true;
  if (pattern === true && typeof value !== 'object') return /^(?:1|yes|on)$/i.test(String(value));
  if (Array.isArray(value)) return !describesList(pattern) && value.some((item) => holds(pattern, item));
  if (!isObject(pattern) || !isObject(value) || hasOperator(pattern)) return false;
  return Object.entries(pattern).every(
    ([name, inner]) =>
      holds(inner, valueAt(value, name)) || valuesNamed(name, value).some((one) => holds(inner, one)),
  );
}

/** The values of an arg. If the call lacks it, those in its wrappers: `customer: { id: 7 }` is no order's id. */
function valuesOfArg(name: string, fields: JsonObject, tool: string): Json[] {
  const own = valuesNamed(name, fields);
  if (own.length > 0) return own;
  return Object.entries(fields).flatMap(([key, value]) =>
    typeof value === 'object' && (WRAPPER.test(key) || isThingOf(key, tool))
      ? [value]
          .flat()
          .filter(isObject)
          .flatMap((inner) => valuesOfArg(name, inner, tool))
      : [],
  );
}

/** Whether the pattern names a value that stands in the path, in one segment or in several at its end. */
function isInPath(pattern: Pattern, segments: readonly string[]): boolean {
  if (isObject(pattern) && !('$in' in pattern || '$eq' in pattern)) return false;
  return segments.some((segment, at) =>
    [segment, segments.slice(at).join('/')].some((text) => matches(pattern, unescapeUrl(text), 'text')),
  );
}

/** Whether the pattern holds for a value with no name: a body of bare values, or a procedure's by position. */
function isAmongBareValues(pattern: Pattern, { body, params }: JsonObject): boolean {
  const isList = Array.isArray(body) || typeof body === 'number';
  const bare = [isList ? [body].flat() : [], Array.isArray(params) ? params : []].flat();
  const values = bare.flat().filter((value) => !isObject(value));
  return values.length > 0 && holds(pattern, values);
}

/**
 * Whether a rule that forbids these args holds for a call. It errs towards yes. Where the rule names the tool, an arg
 * that the call lacks may be any value that has no name: a bare one, or a segment of a path that is bound to no tool.
 */
export function hasForbiddenArgs(pattern: Pattern, name: CallName, namesTool: boolean): boolean {
  const { tool, args } = name;
  if (holds(pattern, args)) return true;
  if (!isObject(pattern)) return false;
  return Object.entries(pattern).every(([arg, inner]) => {
    if (arg === '$or' || arg === '$in')
      return Array.isArray(inner) && inner.some((choice) => hasForbiddenArgs(choice, name, namesTool));
    if (arg[0] === '$') return matches(pattern, args, 'text');
    const values = valuesOfArg(arg, args, tool);
    if (holds(inner, valueAt(args, arg)) || values.some((value) => holds(inner, value))) return true;
    const isLacking = namesTool && values.length === 0;
    return isLacking && (isInPath(inner, segmentsOfUnbound(tool)) || isAmongBareValues(inner, args));
  });
}
