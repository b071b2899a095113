import { figure, fraction, percent } from '../../base/text/figures.js';
import type { GateSettings } from '../../project/config/suite.js';
import type { Finding, RuleResult } from '../runs/gate-report.js';
import type { CaseTotals } from '../runs/summary.js';
import { meanRate, rateOf } from './rates.js';
import { blocking, type GatedCase, rule, skipped, THRESHOLD_SLACK } from './rule.js';
import { chanceOfFall, chanceOfOverallFall, chanceOfRise } from './significance.js';

export type ComparedCase = GatedCase & { before: CaseTotals };

const COSTS = ['credits', 'tokens'] as const;
type Cost = (typeof COSTS)[number];

/** A rule has tripped against a baseline that is thick enough for a test. */
function confirmed(id: string | undefined, reason: string, chance: number, limit: number): Finding {
  const odds = `p = ${chance < 0.0001 ? chance.toExponential(0) : Number(chance.toPrecision(2))}`;
  if (chance <= limit) return blocking(id, `${reason}, beyond chance (${odds})`);
  return {
    status: 'pass',
    case: id,
    reason: `${reason}, within chance (${odds}; the limit is ${Number(limit.toPrecision(2))})`,
  };
}

function unconfirmed(id: string | undefined, reason: string, { confirmTrials }: GateSettings): Finding {
  return {
    status: 'confirm',
    case: id,
    reason: `${reason}; it takes ${confirmTrials} trials to rule out chance`,
  };
}

function stableCases(cases: readonly ComparedCase[], settings: GateSettings): RuleResult {
  const { confirmTrials, stableRate, stableFloor, significance } = settings;
  const stable = cases.filter(
    ({ before }) => rateOf(before) >= (before.runs >= confirmTrials ? stableRate : 1) - THRESHOLD_SLACK,
  );
  const findings = stable
    .filter(({ now }) => rateOf(now) < stableFloor - THRESHOLD_SLACK)
    .map(({ id, before, now }) => {
      const reason = `fell from ${fraction(before)} to ${fraction(now)}`;
      if (before.runs < confirmTrials) return blocking(id, reason);
      if (now.runs < confirmTrials) return unconfirmed(id, reason, settings);
      return confirmed(id, reason, chanceOfFall({ before, now }), significance / stable.length);
    });
  const title = `a stable case stays at ${percent(stableFloor)} or more`;
  return rule('stable-cases', title, findings, `${stable.length} of ${cases.length} are stable`);
}

function hasCost({ before, now }: ComparedCase, cost: Cost): boolean {
  return before[cost] !== undefined && now[cost] !== undefined;
}

function costFinding(one: ComparedCase, cost: Cost, settings: GateSettings, limit: number): Finding[] {
  const [before, now] = [one.before, one.now].map((tally) => (tally[cost] ?? 0) / tally.runs) as [
    number,
    number,
  ];
  if (now <= before * (1 + settings.maxCostRise + THRESHOLD_SLACK)) return [];
  const rise = before > 0 ? ` (+${percent(now / before - 1)})` : '';
  const reason = `${cost} per run rose from ${figure(before)} to ${figure(now)}${rise}`;
  const [spreadBefore, spreadNow] = [one.before.perRun?.[cost], one.now.perRun?.[cost]];
  if (one.before.runs < settings.confirmTrials || !spreadBefore || !spreadNow)
    return [blocking(one.id, reason)];
  if (one.now.runs < settings.confirmTrials) return [unconfirmed(one.id, reason, settings)];
  const chance = chanceOfRise({
    before: { ...spreadBefore, mean: before },
    now: { ...spreadNow, mean: now },
  });
  return [confirmed(one.id, reason, chance, limit)];
}

function costRules(cases: readonly ComparedCase[], settings: GateSettings): RuleResult[] {
  const tests = COSTS.flatMap((cost) => cases.filter((one) => hasCost(one, cost))).length;
  return COSTS.map((cost) => {
    const title = `${cost} per run rise at most ${percent(settings.maxCostRise)} in any case`;
    const measured = cases.filter((one) => hasCost(one, cost));
    if (measured.length === 0) return skipped(cost, title, 'not measured on both sides');
    const findings = measured.flatMap((one) =>
      costFinding(one, cost, settings, settings.significance / tests),
    );
    const detail =
      measured.length < cases.length ? `measured in ${measured.length} of ${cases.length}` : undefined;
    return rule(cost, title, findings, detail);
  });
}

function overallRate(cases: readonly ComparedCase[], settings: GateSettings): RuleResult {
  const { maxRateDrop, confirmTrials, significance } = settings;
  const name = 'overall-rate';
  const title = `the overall rate falls at most ${figure(maxRateDrop * 100)} points`;
  if (cases.length === 0) return skipped(name, title, 'no case is in both');
  const before = meanRate(cases.map((one) => one.before));
  const now = meanRate(cases.map((one) => one.now));
  const detail = `from ${percent(before)} to ${percent(now)}`;
  if (before - now <= maxRateDrop + THRESHOLD_SLACK) return rule(name, title, [], detail);

  const reason = `fell ${detail}`;
  const thick = cases.filter((one) => one.before.runs >= confirmTrials);
  if (thick.length * 2 <= cases.length) return rule(name, title, [blocking(undefined, reason)]);
  // Topping up only the cases that fell would keep the others' good luck, and hide a real fall.
  if (thick.some((one) => one.now.runs < confirmTrials))
    return rule(name, title, [unconfirmed(undefined, reason, settings)]);
  return rule(name, title, [confirmed(undefined, reason, chanceOfOverallFall(cases), significance)]);
}

/** The rate and cost rules, over the cases that the run and the baseline share. */
export function regressionRules(cases: readonly ComparedCase[], settings: GateSettings): RuleResult[] {
  return [stableCases(cases, settings), ...costRules(cases, settings), overallRate(cases, settings)];
}

/** The cases whose top-up the rules are waiting for. A finding that names no case implicates them all. */
export function implicatedCases(
  cases: readonly ComparedCase[],
  rules: readonly RuleResult[],
  least: number,
): string[] {
  const waiting = rules.flatMap(({ findings }) => findings).filter(({ status }) => status === 'confirm');
  const named = new Set(waiting.map((finding) => finding.case));
  return cases
    .filter(
      ({ id, before, now }) =>
        (named.has(id) || named.has(undefined)) && before.runs >= least && now.runs < least,
    )
    .map(({ id }) => id);
}
