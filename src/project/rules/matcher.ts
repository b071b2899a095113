import { compareNumber, isNumber } from 'lossless-json';
import { messageOf } from '../../base/errors.js';
import { firstNames, someField } from '../../base/json/large.js';
import { asLongText } from '../../base/json/large-text.js';
import { asText, ExactNumber, isObject, type Json, type JsonObject, valueAt } from '../../base/json/value.js';

/** Objects match partly at any depth, arrays element by element, and `$` operators do the rest. */
export type Pattern = Json;

export const OPERATORS = [
  '$eq',
  '$in',
  '$regex',
  '$options',
  '$contains',
  '$gt',
  '$gte',
  '$lt',
  '$lte',
  '$not',
  '$or',
];

/** Whether the text "7" stands for 7. It does in args, since paths, queries and forms carry only text. */
export type Typing = 'strict' | 'text';

function digitsOf(value: Json | undefined, typing: Typing): string | undefined {
  if (value instanceof ExactNumber || Number.isFinite(value)) return String(value);
  if (typing === 'strict' || typeof value !== 'string' || value.trim() === '') return undefined;
  if (isNumber(value)) return value;
  return Number.isFinite(Number(value)) ? String(Number(value)) : undefined;
}

/** Negative, zero or positive; NaN when the two have no order. */
function order(value: Json | undefined, bound: Json, typing: Typing): number {
  if (typeof value === 'string' && typeof bound === 'string' && !(isNumber(value) && isNumber(bound))) {
    return value < bound ? -1 : Number(value > bound);
  }
  const [left, right] = [digitsOf(value, 'text'), digitsOf(bound, 'text')];
  if (typing === 'strict' && typeof value === 'string' && typeof bound !== 'string') return Number.NaN;
  return left === undefined || right === undefined ? Number.NaN : compareNumber(left, right);
}

function equal(expected: Json, value: Json | undefined, typing: Typing): boolean {
  if (Array.isArray(expected)) {
    return (
      Array.isArray(value) &&
      value.length === expected.length &&
      expected.every((item, i) => equal(item, value[i], typing))
    );
  }
  if (isObject(expected)) {
    const keys = Object.keys(expected);
    const same = (key: string): boolean => equal(expected[key] as Json, valueAt(value, key), typing);
    return isObject(value) && firstNames(value, keys.length + 1).length === keys.length && keys.every(same);
  }
  if (expected === value) return true;
  if (value === undefined || (typeof expected === 'string' && typeof value === 'string')) return false;
  if (typeof expected === 'boolean' && typing === 'text' && typeof value === 'string') {
    return value.toLowerCase() === String(expected);
  }
  const [left, right] = [digitsOf(expected, typing), digitsOf(value, typing)];
  return left !== undefined && right !== undefined && compareNumber(left, right) === 0;
}

/** A whole number as prose writes it: -3, 10.5 or 1,200. The digits of 3f10a9 or 10.0.0.1 are none. */
const NUMBER_IN_TEXT =
  /(?:(?<![\w)])-)?(?=\.?\d)(?<!\d[a-z]*|\d\.)(?:\d{1,3}(?:,\d{3})+|\d+|(?<![\w.])(?=\.))(?:\.\d+)*(?![a-z]*\d)/gi;

function textContains(operand: Json, text: string): boolean {
  if (digitsOf(operand, 'strict') === undefined) return text.includes(asText(operand));
  return (text.match(NUMBER_IN_TEXT) ?? []).some((found) =>
    equal(operand, found.replaceAll(',', ''), 'text'),
  );
}

/** An object is searched to any depth, or `$not` would pass every answer that happens to be JSON. */
function holdsText(operand: Json, value: Json): boolean {
  if (Array.isArray(value)) return value.some((item) => holdsText(operand, item));
  if (isObject(value)) return someField(value, (inner) => holdsText(operand, inner));
  return typeof value === 'string' ? textContains(operand, value) : equal(operand, value, 'text');
}

function contains(operand: Json, value: Json | undefined, typing: Typing): boolean {
  if (Array.isArray(value)) return value.some((item) => matches(operand, item, typing));
  if (isObject(value)) return holdsText(operand, value);
  return typeof value === 'string' && textContains(operand, value);
}

function holds(operator: string, pattern: JsonObject, value: Json | undefined, typing: Typing): boolean {
  const operand = pattern[operator] as Json;
  switch (operator) {
    case '$eq':
      return equal(operand, value, typing);
    case '$in':
    case '$or':
      return Array.isArray(operand) && operand.some((option) => matches(option, value, typing));
    case '$regex':
      return (
        value !== undefined &&
        new RegExp(asText(operand), String(pattern.$options ?? '')).test(asLongText(value))
      );
    case '$options':
      return true;
    case '$contains':
      return contains(operand, value, typing);
    case '$gt':
      return order(value, operand, typing) > 0;
    case '$gte':
      return order(value, operand, typing) >= 0;
    case '$lt':
      return order(value, operand, typing) < 0;
    case '$lte':
      return order(value, operand, typing) <= 0;
    case '$not':
      return !matches(operand, value, typing);
    default:
      return isObject(value) && matches(operand, valueAt(value, operator), typing);
  }
}

export function matches(pattern: Pattern, value: Json | undefined, typing: Typing = 'strict'): boolean {
  if (Array.isArray(pattern)) {
    return (
      Array.isArray(value) &&
      value.length === pattern.length &&
      pattern.every((item, i) => matches(item, value[i], typing))
    );
  }
  if (!isObject(pattern)) return equal(pattern, value, typing);
  const keys = Object.keys(pattern);
  return keys.length === 0 ? isObject(value) : keys.every((key) => holds(key, pattern, value, typing));
}

/** Whether the pattern has no operator at any depth, so that it is a value too. */
export function isPlainValue(pattern: Pattern): boolean {
  if (Array.isArray(pattern)) return pattern.every(isPlainValue);
  return (
    !isObject(pattern) ||
    Object.entries(pattern).every(([key, inner]) => !key.startsWith('$') && isPlainValue(inner))
  );
}

export interface PatternFault {
  path: (string | number)[];
  message: string;
}

function operatorFault(pattern: JsonObject, key: string): string | undefined {
  if (!OPERATORS.includes(key)) {
    return `unknown operator "${key}". Operators: ${OPERATORS.join(', ')}. For a field of that name, use $eq on its parent.`;
  }
  if ((key === '$in' || key === '$or') && !Array.isArray(pattern[key])) return `${key} takes a list`;
  if (key === '$options' && pattern.$regex === undefined) return '$options goes with $regex';
  if (
    /^\$[gl]te?$/.test(key) &&
    digitsOf(pattern[key], 'strict') === undefined &&
    typeof pattern[key] !== 'string'
  ) {
    return `${key} takes a number or text`;
  }
  if (key !== '$regex') return undefined;
  try {
    new RegExp(asText(pattern.$regex as Json), String(pattern.$options ?? ''));
    return undefined;
  } catch (error) {
    return messageOf(error);
  }
}

/** A misspelt operator would match nothing, and a `deny` rule built on it would forbid nothing. */
export function patternFaults(pattern: Pattern, path: PatternFault['path'] = []): PatternFault[] {
  if (Array.isArray(pattern)) return pattern.flatMap((item, index) => patternFaults(item, [...path, index]));
  if (!isObject(pattern)) return [];
  return Object.entries(pattern).flatMap(([key, operand]) => {
    const message = key.startsWith('$') ? operatorFault(pattern, key) : undefined;
    if (message) return [{ path: [...path, key], message }];
    return key === '$eq' ? [] : patternFaults(operand, [...path, key]);
  });
}
