import { mean } from '../../base/arithmetic.js';
import { ownField } from '../../base/json/paths.js';
import { percent, plural, truncatedList } from '../../base/text/figures.js';
import type { GateSettings } from '../../project/config/suite.js';
import type { Finding, RuleResult } from '../runs/gate-report.js';
import type { CaseTotals } from '../runs/summary.js';
import { missedTrialsOf } from './blind.js';
import type { Change, Incidence } from './exact-test.js';
import { blocking, type GatedCase, rule, THRESHOLD_SLACK } from './rule.js';
import { type Bar, barOf, findingOf, isTestable, weighCase, weighSuite } from './sequential.js';

// The rules of `gate: { unrecorded: baseline }`: trials may miss about as often as the baseline's did.

type KnownCase = GatedCase & { inBaseline: CaseTotals };
type CaseChange = Change<Incidence> & { id: string };

/** Half of all cases miss a little more by luck, and to list each would bury the ones that matter. */
const WORTH_A_REMARK = 0.1;

function changeOf({ id, inBaseline, now }: KnownCase, count: (totals: CaseTotals) => number): CaseChange {
  return {
    id,
    before: { trials: count(inBaseline), runs: inBaseline.runs },
    now: { trials: count(now), runs: now.runs },
  };
}

function shareOf({ trials, runs }: Incidence): number {
  return trials / runs;
}

function caseFindings(what: string, change: CaseChange, settings: GateSettings, bar: Bar): Finding[] {
  const { id, before, now } = change;
  if (shareOf(now) <= shareOf(before)) return [];
  const reason = `${what} rose from ${before.trials}/${before.runs} to ${now.trials}/${now.runs}`;
  if (!isTestable(before, settings)) return [blocking(id, reason)];
  const weighing = weighCase(change, bar);
  const finding = findingOf(id, reason, weighing);
  const isNews = finding.status !== 'pass' || before.trials === 0 || weighing.chance <= WORTH_A_REMARK;
  return isNews ? [finding] : [];
}

/** A case whose baseline is too thin to test has blocked by itself, if it got worse. */
function suiteFindings(
  what: string,
  all: readonly CaseChange[],
  settings: GateSettings,
  bar: Bar,
): Finding[] {
  const changes = all.filter(({ before }) => isTestable(before, settings));
  if (changes.length < 2) return [];
  const before = mean(changes.map((change) => shareOf(change.before)));
  const now = mean(changes.map((change) => shareOf(change.now)));
  if (now - before <= settings.maxRateDrop + THRESHOLD_SLACK) return [];
  const reason = `over all cases, ${what} rose from ${percent(before)} to ${percent(now)}`;
  return [findingOf(undefined, reason, weighSuite('misses', changes, bar))];
}

function countedOf(cases: readonly KnownCase[]): KnownCase[] {
  return cases.filter(({ before, excuse }) => before && !excuse);
}

/** A summary of Toolreel 0.1.0, or one written by hand, may have misses and not say which were writes. */
function namesItsWrites(totals: CaseTotals): boolean {
  return totals.missedWrites !== undefined || missedTrialsOf(totals) === 0;
}

function toolsMissed({ now }: KnownCase): string[] {
  return Object.keys(now.missedWrites ?? {});
}

function writeRule(known: readonly KnownCase[], settings: GateSettings): RuleResult {
  const isNamed = ({ inBaseline, now }: KnownCase): boolean =>
    namesItsWrites(inBaseline) && namesItsWrites(now);
  const cases = known.filter(isNamed);
  const what = (tool: string): string => `trials with an unrecorded ${tool}`;
  const changeIn = (one: KnownCase, tool: string): CaseChange =>
    changeOf(one, ({ missedWrites }) => ownField(missedWrites, tool) ?? 0);

  const pairs = cases.flatMap((one) => toolsMissed(one).map((tool) => ({ one, tool })));
  const tools = [...new Set(pairs.map(({ tool }) => tool))];
  const caseBar = barOf(settings, 'missedWrites', cases.length, Math.max(cases.length, pairs.length));
  const suiteBar = barOf(settings, 'overallMisses', cases.length, 2 * tools.length);
  const findings = [
    ...pairs.flatMap(({ one, tool }) =>
      caseFindings(what(tool), changeIn(one, tool), settings, caseBar).map((finding) => ({
        ...finding,
        tool,
      })),
    ),
    ...tools.flatMap((tool) => {
      const changes = countedOf(cases).map((one) => changeIn(one, tool));
      return suiteFindings(what(tool), changes, settings, suiteBar).map((finding) => ({ ...finding, tool }));
    }),
  ];
  const unnamed = known.filter((one) => !isNamed(one)).map(({ id }) => id);
  const detail =
    unnamed.length > 0
      ? `not tested in ${truncatedList(unnamed)}, whose missed writes were not kept`
      : undefined;
  return rule('unrecorded-writes', "no tool's writes miss more than in the baseline", findings, detail);
}

export function missRules(cases: readonly GatedCase[], settings: GateSettings): RuleResult[] {
  const known = cases.filter((one): one is KnownCase => one.inBaseline !== undefined);
  const unweighed = cases
    .filter(({ inBaseline, now }) => !inBaseline && missedTrialsOf(now) > 0)
    .map(({ id, now }) => {
      const missed = plural(missedTrialsOf(now), 'trial');
      return blocking(id, `${missed} missed, and no baseline has this case; "toolreel baseline" makes one`);
    });
  const what = 'trials with a miss';
  const missesIn = (one: KnownCase): CaseChange => changeOf(one, missedTrialsOf);
  const caseBar = barOf(settings, 'caseMisses', known.length, known.length);
  const findings = [
    ...unweighed,
    ...known.flatMap((one) => caseFindings(what, missesIn(one), settings, caseBar)),
    ...suiteFindings(
      what,
      countedOf(known).map(missesIn),
      settings,
      barOf(settings, 'overallMisses', known.length, 2),
    ),
  ];
  return [
    rule('unrecorded', 'trials miss no more than in the baseline', findings),
    writeRule(known, settings),
  ];
}
