import { fraction, percent, plural } from '../../base/text/figures.js';
import type { GateSettings } from '../../project/config/suite.js';
import type { RuleResult } from '../runs/gate-report.js';
import { meanRate, rateOf } from './rates.js';
import { blocking, type GatedCase, rule, THRESHOLD_SLACK } from './rule.js';

function overallFloor(cases: readonly GatedCase[], floor: number): RuleResult {
  const rate = meanRate(cases.map(({ now }) => now));
  const isLow = cases.length > 0 && rate < floor - THRESHOLD_SLACK;
  const findings = isLow ? [blocking(undefined, `the pass rate is ${percent(rate)}`)] : [];
  return rule('min-pass-rate', `the pass rate is at least ${percent(floor)}`, findings, percent(rate));
}

function caseFloors(cases: readonly GatedCase[], shared: number | undefined): RuleResult {
  const findings = cases.flatMap(({ id, now, standing }) => {
    const floor = standing?.minPassRate ?? shared ?? 0;
    const isLow = rateOf(now) < floor - THRESHOLD_SLACK;
    return isLow ? [blocking(id, `${fraction(now)} is under its floor of ${percent(floor)}`)] : [];
  });
  const title = `each case passes at least ${shared === undefined ? 'its own floor' : percent(shared)}`;
  return rule('min-case-pass-rate', title, findings);
}

function leastTrials(cases: readonly GatedCase[], least: number): RuleResult {
  const thin = cases.filter(({ now }) => now.runs < least);
  const findings = thin.map(({ id, now }) => blocking(id, `only ${plural(now.runs, 'trial')}`));
  return rule('min-trials', `each case has at least ${plural(least, 'trial')}`, findings);
}

function passedSoMany(cases: readonly GatedCase[]): RuleResult['findings'] {
  return cases.map(({ id, now }) => blocking(id, `${fraction(now)} passed`));
}

/** A floor that no case is held to would pass anything, so known failures count when there is nothing else. */
export function casesUnderFloors(
  cases: readonly GatedCase[],
  { minPassRate, minCasePassRate }: GateSettings,
): GatedCase[] {
  const counted = cases.filter(({ excuse }) => !excuse);
  if (counted.length > 0 || (minPassRate ?? minCasePassRate) === undefined) return counted;
  return cases.filter(({ excuse }) => excuse === 'known failure');
}

/** The rules that need no baseline. With no baseline and no floor, every trial must pass. */
export function floorRules(
  cases: readonly GatedCase[],
  settings: GateSettings,
  hasBaseline: boolean,
): RuleResult[] {
  const { minPassRate, minCasePassRate, minTrials } = settings;
  const unfloored = cases.filter(({ standing }) => (standing?.minPassRate ?? minCasePassRate) === undefined);
  const rules: RuleResult[] = [];
  if (minPassRate !== undefined) rules.push(overallFloor(cases, minPassRate));
  if (unfloored.length < cases.length) rules.push(caseFloors(cases, minCasePassRate));
  if (minTrials !== undefined) rules.push(leastTrials(cases, minTrials));
  if (minPassRate !== undefined || minCasePassRate !== undefined) return rules;

  if (hasBaseline) {
    const hopeless = unfloored.filter(({ now, before }) => !before && now.pass === 0);
    rules.push(
      rule('new-cases', 'a case that the baseline lacks passes at least once', passedSoMany(hopeless)),
    );
  } else {
    const failing = unfloored.filter(({ now }) => now.pass < now.runs);
    rules.push(
      rule('every-trial', 'every trial passes (there is no baseline or floor)', passedSoMany(failing)),
    );
  }
  return rules;
}
