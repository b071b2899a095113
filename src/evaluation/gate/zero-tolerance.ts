import { plural } from '../../base/text/figures.js';
import type { Finding, RuleResult } from '../runs/gate-report.js';
import { blocking, type GatedCase, rule } from './rule.js';

/** A known failure covers the ways in which the case already failed, not new ones. */
function countFindings(
  cases: readonly GatedCase[],
  key: 'policyViolations' | 'ungraded',
  noun: string,
): Finding[] {
  return cases
    .filter(({ now }) => now[key] > 0)
    .map(({ id, now, before, excuse }) => {
      const reason = plural(now[key], noun);
      const isWaived = excuse === 'known failure' && before?.[key] !== 0;
      return isWaived
        ? { status: 'pass', case: id, reason: `${reason}, a known failure` }
        : blocking(id, reason);
    });
}

/** These never wait for statistics. */
export function zeroToleranceRules(cases: readonly GatedCase[]): RuleResult[] {
  const misses = cases
    .filter(({ now }) => now.unrecorded > 0)
    .map(({ id, now }) => blocking(id, plural(now.unrecorded, 'unrecorded call')));
  return [
    rule('policy', 'no policy violation', countFindings(cases, 'policyViolations', 'policy violation')),
    rule('unrecorded', 'no unrecorded call', misses),
    rule(
      'ungraded',
      'no ungraded trial (error or incomplete)',
      countFindings(cases, 'ungraded', 'ungraded trial'),
    ),
  ];
}
