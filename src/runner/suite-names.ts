import type { Case } from '../project/config/cases.js';
import type { CallPattern } from '../project/config/rules.js';
import { checkNames } from '../project/rules/unknown-names.js';
import { checkPolicyNames, knownNames } from '../proxy/session/known-names.js';
import type { SessionPlan } from '../proxy/session/plan.js';

function patternsIn({ expect, overrides, approve }: Case): CallPattern[] {
  const cited = expect.evidence?.required.map((tool) => ({ tool })) ?? [];
  return [expect.never, expect.calls ?? [], expect.saw, expect.decisions, cited, overrides, approve].flat();
}

/** Refuses a case or a policy that names an unknown tool or upstream. Gives notes on names that are only doubtful. */
export function checkSuiteNames(cases: readonly Case[], plans: readonly SessionPlan[]): string[] {
  const known = knownNames(plans);
  return [
    ...checkPolicyNames(plans),
    ...cases.flatMap((one) => checkNames(one.file, patternsIn(one), known)),
  ];
}
