import type { Case } from '../project/config/cases.js';
import { checkNames } from '../project/rules/unknown-names.js';
import { knownNames } from '../proxy/session/known-names.js';
import type { SessionPlan } from '../proxy/session/plan.js';

/** Refuses a case that names a tool or an upstream that cannot exist. Gives notes on names that are only doubtful. */
export function checkCaseNames({ file, expect, overrides, approve }: Case, plan: SessionPlan): string[] {
  const required = expect.evidence?.required.map((tool) => ({ tool })) ?? [];
  const patterns = [
    expect.never,
    expect.calls ?? [],
    expect.saw,
    expect.decisions,
    required,
    overrides,
    approve,
  ];
  return checkNames(file, patterns.flat(), knownNames(plan));
}
