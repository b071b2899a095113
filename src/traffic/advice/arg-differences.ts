import { canonicalJson } from '../../base/json/canonical.js';
import type { Json } from '../../base/json/value.js';
import { isObject, tryParseJson, valueAt } from '../../base/json/value.js';
import { valuesAt } from '../calls/arg-rules.js';
import { looksLikeJson } from '../calls/body.js';
import type { Call } from '../calls/call.js';
import { decodeEscapes } from '../calls/pairs.js';

/** One value in which two calls' keys differ. */
export interface ArgDifference {
  /** As `ignore` would name it. Empty for a segment of the path, which needs a binding first. */
  name: string;
  /** The nearest name above the value. */
  field: string;
  place: 'args' | 'header' | 'path';
  /** Which segment of the path. */
  segment?: number;
  mine: Json | undefined;
  theirs: Json | undefined;
}

interface DifferingValue extends Pick<ArgDifference, 'mine' | 'theirs'> {
  steps: string[];
}

/** DynamoDB wraps each value in its type. */
const TYPE_TAG = /^(S|N|B|SS|NS|L|M|BOOL)$/;

const opened = (value: Json | undefined): Json | undefined =>
  typeof value === 'string' && looksLikeJson(value) ? (tryParseJson(value) ?? value) : value;

export function isReordered(mine: Json | undefined, theirs: Json | undefined): boolean {
  const sorted = (list: Json[]): string => list.map(canonicalJson).sort().join();
  return Array.isArray(mine) && Array.isArray(theirs) && sorted(mine) === sorted(theirs);
}

/** A list's index is no step, as a name in the config passes through lists. */
function differingValues(
  mine: Json | undefined,
  theirs: Json | undefined,
  steps: string[],
): DifferingValue[] {
  if (mine !== undefined && theirs !== undefined && canonicalJson(mine) === canonicalJson(theirs)) return [];
  const [own, other] = [opened(mine), opened(theirs)];
  if (isObject(own) && isObject(other))
    return [...new Set([...Object.keys(own), ...Object.keys(other)])].flatMap((key) =>
      differingValues(valueAt(own, key), valueAt(other, key), [...steps, key]),
    );
  if (Array.isArray(own) && Array.isArray(other) && own.length === other.length && !isReordered(own, other))
    return own.flatMap((item, at) => differingValues(item, other[at], steps));
  return [{ steps, mine, theirs }];
}

export function argName(steps: readonly string[]): string {
  if (steps.length === 1) return steps[0] as string;
  const written = steps.map((step) => (/[[\]]/.test(step) ? `[${JSON.stringify(step)}]` : `.${step}`));
  return written.join('').replace(/^\./, '');
}

export const fieldAmong = (steps: readonly string[]): string =>
  steps.findLast((step) => !TYPE_TAG.test(step)) ?? '';

/** The key holds the whole body, and the args may be only a part of it, as in a JSON-RPC request. */
function amongArgs({ steps, ...values }: DifferingValue, calls: Call[]): ArgDifference | undefined {
  const endings = [...steps.map((_step, at) => steps.slice(at)), ['body', ...steps]];
  const path = endings.find((ending) => calls.some(({ args }) => valuesAt(args, ending).length > 0));
  return path && { name: argName(path), field: fieldAmong(path), place: 'args', ...values };
}

/** Undefined where the calls differ in something that the config cannot name. */
export function argDifferences(call: Call, other: Call): ArgDifference[] | undefined {
  const [mine, theirs] = [call.keyed, other.keyed];
  if (mine.method !== theirs.method || mine.path.length !== theirs.path.length) return undefined;
  const inPath = mine.path.flatMap((text, segment): ArgDifference[] => {
    const [own, recorded] = [decodeEscapes(text), decodeEscapes(theirs.path[segment] as string)];
    const field = mine.path[segment - 1] ?? '';
    return own === recorded ? [] : [{ name: '', field, place: 'path', segment, mine: own, theirs: recorded }];
  });
  const inHeaders = differingValues(mine.headers, theirs.headers, []).map(
    ({ steps: [name = ''], ...values }): ArgDifference => ({ name, field: name, place: 'header', ...values }),
  );
  const inArgs = [
    ...differingValues(mine.query, theirs.query, []),
    ...differingValues(mine.body, theirs.body, []),
  ].map((value) => amongArgs(value, [call, other]));
  return inArgs.every((one) => one !== undefined) ? [...inPath, ...inArgs, ...inHeaders] : undefined;
}
