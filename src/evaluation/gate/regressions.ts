import { ownField } from '../../base/json/paths.js';
import { figure, fraction, percent } from '../../base/text/figures.js';
import type { GateSettings } from '../../project/config/suite.js';
import type { Finding, RuleResult } from '../runs/gate-report.js';
import type { CaseTotals } from '../runs/summary.js';
import { meanRate, rateOf } from './rates.js';
import { blocking, type GatedCase, rule, skipped, THRESHOLD_SLACK } from './rule.js';
import { type Bar, barOf, findingOf, isTestable, weighCase, weighCost, weighSuite } from './sequential.js';
import { failuresOf } from './significance.js';

export type ComparedCase = GatedCase & { before: CaseTotals };

const COSTS = ['credits', 'tokens'] as const;
type Cost = (typeof COSTS)[number];

function stableCases(cases: readonly ComparedCase[], settings: GateSettings): RuleResult {
  const { stableRate, stableFloor } = settings;
  const stable = cases.filter(
    ({ before }) => rateOf(before) >= (isTestable(before, settings) ? stableRate : 1) - THRESHOLD_SLACK,
  );
  const bar = barOf(settings, 'stableCases', cases.length, stable.length);
  const findings = stable
    .filter(({ now }) => rateOf(now) < stableFloor - THRESHOLD_SLACK)
    .map((one) => {
      const reason = `fell from ${fraction(one.before)} to ${fraction(one.now)}`;
      if (!isTestable(one.before, settings)) return blocking(one.id, reason);
      return findingOf(one.id, reason, weighCase(failuresOf(one), bar));
    });
  const title = `a stable case stays at ${percent(stableFloor)} or more`;
  return rule('stable-cases', title, findings, `${stable.length} of ${cases.length} are stable`);
}

function hasCost({ before, now }: ComparedCase, cost: Cost): boolean {
  return before[cost] !== undefined && now[cost] !== undefined;
}

/** Undefined where a side does not count its calls, as a summary that was written by hand. */
function addedCalls({ before, now }: ComparedCase, cost: Cost): Finding['added'] {
  if (!before.tools || !now.tools) return undefined;
  const tools = Object.entries(now.tools).map(([tool, calls]) => ({
    tool,
    before: (ownField(before.tools, tool) ?? 0) / before.runs,
    now: calls / now.runs,
  }));
  const [turnsBefore, turnsNow] = [before.perRun?.steps, now.perRun?.steps];
  const turns =
    cost === 'tokens' && turnsBefore && turnsNow ? [{ before: turnsBefore.mean, now: turnsNow.mean }] : [];
  return [...tools, ...turns]
    .filter((calls) => calls.now > calls.before + THRESHOLD_SLACK)
    .sort((a, b) => b.now - b.before - (a.now - a.before));
}

function costFinding(one: ComparedCase, cost: Cost, settings: GateSettings, bar: Bar): Finding[] {
  const [before, now] = [one.before, one.now].map((tally) => (tally[cost] ?? 0) / tally.runs) as [
    number,
    number,
  ];
  if (now <= before * (1 + settings.maxCostRise + THRESHOLD_SLACK)) return [];
  const rise = before > 0 ? ` (+${percent(now / before - 1)})` : '';
  const reason = `${cost} per run rose from ${figure(before)} to ${figure(now)}${rise}`;
  const [spreadBefore, spreadNow] = [one.before.perRun?.[cost], one.now.perRun?.[cost]];
  if (!isTestable(one.before, settings) || !spreadBefore || !spreadNow) return [blocking(one.id, reason)];
  const change = { before: { ...spreadBefore, mean: before }, now: { ...spreadNow, mean: now } };
  return [findingOf(one.id, reason, weighCost(change, bar))];
}

function costRules(cases: readonly ComparedCase[], settings: GateSettings): RuleResult[] {
  const tests = COSTS.flatMap((cost) => cases.filter((one) => hasCost(one, cost))).length;
  return COSTS.map((cost) => {
    const title = `${cost} per run rise at most ${percent(settings.maxCostRise)} in any case`;
    const measured = cases.filter((one) => hasCost(one, cost));
    if (measured.length === 0) return skipped(cost, title, 'not measured on both sides');
    const findings = measured.flatMap((one) =>
      costFinding(one, cost, settings, barOf(settings, 'costs', cases.length, tests)).map((finding) => ({
        ...finding,
        added: addedCalls(one, cost),
      })),
    );
    const detail =
      measured.length < cases.length ? `measured in ${measured.length} of ${cases.length}` : undefined;
    return rule(cost, title, findings, detail);
  });
}

function overallRate(cases: readonly ComparedCase[], settings: GateSettings): RuleResult {
  const { maxRateDrop } = settings;
  const name = 'overall-rate';
  const title = `the overall rate falls at most ${figure(maxRateDrop * 100)} points`;
  if (cases.length === 0) return skipped(name, title, 'no case is in both');
  const before = meanRate(cases.map((one) => one.before));
  const now = meanRate(cases.map((one) => one.now));
  const detail = `from ${percent(before)} to ${percent(now)}`;
  if (before - now <= maxRateDrop + THRESHOLD_SLACK) return rule(name, title, [], detail);

  const reason = `fell ${detail}`;
  const testable = cases.filter((one) => isTestable(one.before, settings));
  if (testable.length * 2 <= cases.length) return rule(name, title, [blocking(undefined, reason)]);
  const weighing = weighSuite('rate', cases.map(failuresOf), barOf(settings, 'overallRate', cases.length));
  return rule(name, title, [findingOf(undefined, reason, weighing)]);
}

/** The rate and cost rules, over the cases that the run and the baseline share. */
export function regressionRules(cases: readonly ComparedCase[], settings: GateSettings): RuleResult[] {
  return [stableCases(cases, settings), ...costRules(cases, settings), overallRate(cases, settings)];
}
