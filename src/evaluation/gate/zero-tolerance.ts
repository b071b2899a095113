import { plural } from '../../base/text/figures.js';
import type { GateSettings } from '../../project/config/suite.js';
import type { Finding, RuleResult } from '../runs/gate-report.js';
import type { CaseTotals } from '../runs/summary.js';
import { missedTrialsOf } from './blind.js';
import { missRules } from './misses.js';
import { blocking, type GatedCase, rule } from './rule.js';

function countFindings(
  cases: readonly GatedCase[],
  count: (totals: CaseTotals) => number,
  noun: string,
): Finding[] {
  return cases
    .filter(({ now }) => count(now) > 0)
    .map(({ id, now }) => blocking(id, plural(count(now), noun)));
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

/** Nothing excuses a violation or a miss. Only misses can be weighed against the baseline, and only when the config asks. */
export function zeroToleranceRules(cases: readonly GatedCase[], settings: GateSettings): RuleResult[] {
  const misses =
    settings.unrecorded === 'baseline'
      ? missRules(cases, settings)
      : [
          rule(
            'unrecorded',
            'no unrecorded call',
            countFindings(cases, (now) => now.unrecorded || missedTrialsOf(now), 'unrecorded call'),
          ),
        ];
  return [
    rule(
      'policy',
      'no policy violation',
      countFindings(cases, (now) => now.policyViolations, 'policy violation'),
    ),
    ...misses,
    rule('ungraded', 'no ungraded trial (error or incomplete)', ungradedFindings(cases)),
  ];
}
