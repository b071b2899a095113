import diff from 'microdiff';
import { asText, canonicalJson, ExactNumber, type Json, stringifyJson, valueAt } from './value.js';

/** One place where two values differ. A side that lacks the field is left out. */
export interface Difference {
  path: string;
  before?: Json;
  after?: Json;
}

export function formatPath(path: readonly PropertyKey[]): string {
  return path
    .map((key, index) => (typeof key === 'number' ? `[${key}]` : `${index ? '.' : ''}${String(key)}`))
    .join('');
}

export function differences(before: Json, after: Json, limit = Number.POSITIVE_INFINITY): Difference[] {
  const found = new Map<string, Difference>();
  for (const change of diff([before], [after], { cyclesFix: false })) {
    if (found.size >= limit) break;
    // The library looks inside an ExactNumber; report the number itself.
    const steps = change.path.slice(1);
    let [left, right]: (Json | undefined)[] = [before, after];
    let depth = 0;
    for (const step of steps) {
      if (left instanceof ExactNumber || right instanceof ExactNumber) break;
      [left, right] = [valueAt(left, step), valueAt(right, step)];
      depth++;
    }
    if (left !== undefined && right !== undefined && canonicalJson(left) === canonicalJson(right)) continue;
    const path = formatPath(steps.slice(0, depth));
    found.set(path, { path, before: left, after: right });
  }
  return [...found.values()];
}

const LEAD_LENGTH = 30;

/** Two long texts are cut around the place where they part, so that what is shown differs too. */
export function aroundParting(
  value: Json | undefined,
  other: Json | undefined,
  length: number,
): Json | undefined {
  const [text, otherText] = [asText(value ?? ''), asText(other ?? '')];
  if (Math.max(text.length, otherText.length) <= length || value === undefined) return value;
  let parting = 0;
  while (parting < text.length && text[parting] === otherText[parting]) parting++;
  const start = Math.max(0, parting - LEAD_LENGTH);
  const end = start + length;
  if (start === 0 && text.length <= end) return value;
  return `${start > 0 ? '…' : ''}${text.slice(start, end).toWellFormed()}${end < text.length ? '…' : ''}`;
}

/** A value as short JSON, for a message. */
export function preview(value: unknown, length = 80): string {
  if (value === undefined) return '(absent)';
  const text = stringifyJson(value);
  return text.length > length ? `${text.slice(0, length - 1)}…` : text;
}
