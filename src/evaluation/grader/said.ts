import { hashJson } from '../../base/json/hash.js';
import { type Json, valueAt } from '../../base/json/value.js';
import type { Expect } from '../../project/config/case.js';
import { matches, type Pattern } from '../../project/rules/matcher.js';
import type { TrialRecord } from '../runs/trial.js';
import { type Failure, mismatches } from './check.js';

/** What the patterns under `answer`, `turns` and `diff` are held against. */
export interface Said {
  answer: Json;
  turns?: Json[];
  readDiff(): string;
}

export interface Target {
  check: 'answer' | 'turns' | 'diff';
  place: string;
  pattern: Pattern;
  value: Json | undefined;
}

export function targetsOf({ answer, turns = [], diff }: Expect, said: Said): Target[] {
  const targets: Target[] = [];
  if (answer !== undefined)
    targets.push({ check: 'answer', place: 'answer', pattern: answer, value: said.answer });
  for (const [at, pattern] of turns.entries()) {
    if (pattern !== null)
      targets.push({ check: 'turns', place: `turn ${at + 1}`, pattern, value: said.turns?.[at] });
  }
  if (diff !== undefined)
    targets.push({ check: 'diff', place: 'diff', pattern: diff, value: said.readDiff() });
  return targets;
}

/** An agent that prints 42 may mean the text, although that reads as JSON. */
function isMet({ pattern, value }: Target): boolean {
  if (matches(pattern, value)) return true;
  const isBare = typeof value === 'number' || typeof value === 'boolean';
  // What must not be there must not be in either reading.
  return isBare && valueAt(pattern, '$not') === undefined && matches(pattern, String(value));
}

/**
 * How the patterns fare on the values that redaction changes. Only a running trial can tell,
 * and without it a check that the agent leaks no key would always pass.
 */
export function beforeRedaction(expect: Expect, written: Said, kept: Said): TrialRecord['beforeRedaction'] {
  const redacted = targetsOf(expect, kept);
  return targetsOf(expect, written)
    .filter(({ value }, at) => hashJson(value ?? null) !== hashJson(redacted[at]?.value ?? null))
    .map((target) => ({ place: target.place, pattern: hashJson(target.pattern), met: isMet(target) }));
}

/** A run's frozen patterns are those that its trials met, but redacted, so their hashes may differ. */
export function targetFailures(target: Target, record: TrialRecord, isFrozen: boolean): Failure[] {
  const { place, pattern, value } = target;
  const noted = record.beforeRedaction?.find(
    (one) => one.place === place && (isFrozen || one.pattern === hashJson(pattern)),
  );
  if (noted?.met ?? isMet(target)) return [];
  const reasons = mismatches(pattern, value, place);
  if (reasons.length === 0) reasons.push(`${place}: what breaks the pattern is a credential, now redacted`);
  return reasons.map((reason) => ({ reason }));
}
