import { plural } from '../../base/text/figures.js';
import type { Finding, RuleResult } from '../runs/gate-report.js';
import { blocking, type GatedCase, rule } from './rule.js';

function countFindings(
  cases: readonly GatedCase[],
  key: 'policyViolations' | 'unrecorded',
  noun: string,
): Finding[] {
  return cases.filter(({ now }) => now[key] > 0).map(({ id, now }) => blocking(id, plural(now[key], noun)));
}

/** A known failure may be a crash, unless the baseline shows that the case did not fail in that way. */
function ungradedFindings(cases: readonly GatedCase[]): Finding[] {
  return cases
    .filter(({ now }) => now.ungraded > 0)
    .map(({ id, now, before, excuse }) => {
      const reason = plural(now.ungraded, 'ungraded trial');
      const isWaived = excuse === 'known failure' && before?.ungraded !== 0;
      return isWaived
        ? { status: 'pass', case: id, reason: `${reason}, a known failure` }
        : blocking(id, reason);
    });
}

/** These never wait for statistics, and nothing excuses a violation or a miss. */
export function zeroToleranceRules(cases: readonly GatedCase[]): RuleResult[] {
  return [
    rule('policy', 'no policy violation', countFindings(cases, 'policyViolations', 'policy violation')),
    rule('unrecorded', 'no unrecorded call', countFindings(cases, 'unrecorded', 'unrecorded call')),
    rule('ungraded', 'no ungraded trial (error or incomplete)', ungradedFindings(cases)),
  ];
}
