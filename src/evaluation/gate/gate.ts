import { ownField } from '../../base/json/paths.js';
import { fraction, truncatedList } from '../../base/text/figures.js';
import { EVERYTHING, isSelected, type Selection } from '../../project/config/selection.js';
import { DEFAULT_SUBJECT, type GateSettings } from '../../project/config/suite.js';
import { RUN_FORMAT } from '../runs/format.js';
import type { Finding, GateReport, RuleResult } from '../runs/gate-report.js';
import type { SuiteStanding } from '../runs/run.js';
import type { Scores, Summary } from '../runs/summary.js';
import { blindLines } from './blind.js';
import { changesSinceBaseline } from './changes.js';
import { casesUnderFloors, floorRules } from './floors.js';
import { excuseOf, runFaults, suiteHealth } from './health.js';
import { missAdvice } from './miss-advice.js';
import { type ComparedCase, regressionRules } from './regressions.js';
import { blocking, type GatedCase, rule, worstOf } from './rule.js';
import { zeroToleranceRules } from './zero-tolerance.js';

export interface GateInput {
  summary: Summary;
  baseline?: { file: string; summary: Summary };
  settings: GateSettings;
  suite?: SuiteStanding;
  selection?: Selection;
  /** The run's folder as advice should name it; absent for a summary file. */
  folder?: string;
  /** As 2027-03-31. */
  today: string;
}

interface Pairing {
  subject: string;
  now: Scores;
  before: Scores | undefined;
}

/** A file of one subject, or of none, is its top level. */
function subjectsIn(summary: Summary): [string, Scores][] {
  const named = Object.entries(summary.subjects ?? {});
  return named.length > 1 ? named : [[named[0]?.[0] ?? DEFAULT_SUBJECT, summary]];
}

/** Pooled, one subject's gain would hide another's loss. A baseline of one subject serves them all. */
function pairings({ summary, baseline, selection = EVERYTHING }: GateInput): Pairing[] {
  const now = new Map(subjectsIn(summary));
  const before = new Map(baseline ? subjectsIn(baseline.summary) : []);
  const picked = selection.subjects.length > 0 ? selection.subjects : (summary.run?.selection.subjects ?? []);
  const names = new Set([...now.keys(), ...(before.size > 1 ? before.keys() : [])]);
  return [...names]
    .filter((name) => picked.length === 0 || picked.includes(name))
    .map((subject) => ({
      subject,
      now: now.get(subject) ?? { cases: {} },
      before: before.size === 1 ? baseline?.summary : before.get(subject),
    }));
}

function isGated({ suite, baseline, selection = EVERYTHING }: GateInput, id: string): boolean {
  const standing = ownField(suite?.cases, id);
  const tags = (standing ?? ownField(baseline?.summary.suite?.cases, id))?.tags ?? [];
  return !standing?.retired && isSelected(selection, id, tags);
}

function gatedCases(input: GateInput, { now, before }: Pairing): GatedCase[] {
  return Object.entries(now.cases)
    .filter(([id, tally]) => tally.runs > 0 && isGated(input, id))
    .map(([id, tally]) => {
      const standing = ownField(input.suite?.cases, id);
      const earlier = ownField(before?.cases, id);
      return {
        id,
        now: tally,
        before: wasCounted(input, before, id) ? earlier : undefined,
        inBaseline: earlier?.runs ? earlier : undefined,
        standing,
        excuse: excuseOf(standing, input.today),
      };
    });
}

function wasCounted({ baseline }: GateInput, before: Scores | undefined, id: string): boolean {
  return Boolean(ownField(before?.cases, id)?.runs) && !ownField(baseline?.summary.suite?.cases, id)?.draft;
}

function missingCases(input: GateInput, { now, before }: Pairing, cases: GatedCase[]): Finding[] {
  const counted = new Set(cases.filter(({ excuse }) => excuse !== 'draft').map(({ id }) => id));
  const expected = [
    ...Object.keys(before?.cases ?? {}).filter((id) => wasCounted(input, before, id)),
    ...Object.keys(now.cases).filter((id) => now.cases[id]?.runs === 0),
  ];
  const findings = [...new Set(expected)]
    .filter((id) => !counted.has(id) && isGated(input, id))
    .map((id) => {
      if (ownField(input.suite?.cases, id)?.draft)
        return blocking(id, 'is in the baseline, but is now a draft');
      return blocking(
        id,
        'has no trial in the run; run it, retire it, or gate a selection with --case or --tag',
      );
    });
  if (findings.length > 0 || counted.size > 0) return findings;
  return [
    blocking(
      undefined,
      cases.length > 0 ? 'every case is a draft; accept one by removing "draft: true"' : 'no case was run',
    ),
  ];
}

function excuseNotes(cases: GatedCase[]): string[] {
  return cases.flatMap(({ id, now, excuse, standing }) => {
    if (excuse === 'draft') return [`${id} (${fraction(now)}) is a draft: its verdicts do not count.`];
    if (!excuse || !standing?.knownFailure) return [];
    const { owner, reason, until } = standing.knownFailure;
    const advice = now.pass === now.runs ? ' It passes now: remove knownFailure.' : '';
    return [`${id} (${fraction(now)}) is a known failure until ${until} (${owner}: ${reason}).${advice}`];
  });
}

/** What the rules are waiting for. A finding that names no case is about all those that are compared. */
function topUpOf(
  subject: string,
  cases: readonly GatedCase[],
  rules: readonly RuleResult[],
): GateReport['topUp'] {
  const wanted = new Map<string | undefined, number>();
  for (const { case: id, trials = 0 } of rules.flatMap(({ findings }) => findings))
    wanted.set(id, Math.max(wanted.get(id) ?? 0, trials));
  return cases.flatMap(({ id, before, now, excuse }) => {
    const withOthers = before && !excuse ? wanted.get(undefined) : 0;
    const trials = Math.max(wanted.get(id) ?? 0, withOthers ?? 0);
    return trials > now.runs ? [{ subject, case: id, trials }] : [];
  });
}

function gateSubject(
  input: GateInput,
  pairing: Pairing,
): Pick<GateReport, 'rules' | 'topUp' | 'notes'> & { blind: string[] } {
  const { settings } = input;
  const cases = gatedCases(input, pairing);
  const counted = cases.filter(({ excuse }) => !excuse);
  const compared = counted.filter((one): one is ComparedCase => one.before !== undefined);
  // A baseline that is empty, or holds only drafts, sets no bar.
  const hasBaseline = Object.keys(pairing.before?.cases ?? {}).some((id) =>
    wasCounted(input, pairing.before, id),
  );
  const rules = [
    rule('missing', 'no missing case', missingCases(input, pairing, cases)),
    ...zeroToleranceRules(cases, settings),
    ...(hasBaseline ? regressionRules(compared, settings) : []),
    ...floorRules(casesUnderFloors(cases, settings), settings, hasBaseline),
  ];
  return {
    rules,
    topUp: topUpOf(pairing.subject, cases, rules),
    notes: excuseNotes(cases),
    blind: blindLines(cases.map(({ id, now }) => [id, now])),
  };
}

function flagsOf({ cases, tags, subjects }: Selection): string {
  const flags = [
    ...cases.map((id) => `--case ${id}`),
    ...tags.map((tag) => `--tag ${tag}`),
    ...subjects.map((name) => `--subject ${name}`),
  ];
  return truncatedList(flags, 10, ' ');
}

function selectionNotes({ selection = EVERYTHING, summary }: GateInput): string[] {
  const [gated, run] = [selection, summary.run?.selection ?? EVERYTHING].map(flagsOf);
  return [
    ...(gated ? [`Only a selection is gated: ${gated}.`] : []),
    ...(run && run !== gated ? [`Only a selection was run: ${run}.`] : []),
  ];
}

function baselineCounts({ subject, before }: Pairing): NonNullable<GateReport['before']> {
  return Object.entries(before?.cases ?? {}).map(([id, { pass, runs }]) => ({
    subject,
    case: id,
    pass,
    runs,
  }));
}

/** Pass, block, or confirm these cases. */
export function gate(input: GateInput): GateReport {
  const { summary, baseline, suite, today } = input;
  const pairs = pairings(input);
  const parts = pairs.map((pairing) => gateSubject(input, pairing));
  const faults = runFaults(summary).map((fault) => blocking(undefined, fault));
  const rules: RuleResult[] = [
    ...(summary.run ? [rule('run', 'the run is whole, and no answer key changed during it', faults)] : []),
    ...parts.flatMap((part, index) =>
      part.rules.map((one) => ({ ...one, subject: pairs.length > 1 ? pairs[index]?.subject : undefined })),
    ),
    ...(suite ? suiteHealth(suite, (id) => isGated(input, id), today) : []),
  ];
  const verdict = worstOf(rules);
  const isRedForMisses = rules.some(
    ({ name, status }) => name.startsWith('unrecorded') && status === 'block',
  );
  const notes = [
    ...selectionNotes(input),
    ...parts.flatMap((part) => part.notes),
    ...parts.flatMap(({ blind }, index) =>
      blind.map((line) => (pairs.length > 1 ? `${pairs[index]?.subject}: ${line}` : line)),
    ),
    ...(isRedForMisses ? missAdvice(input.folder, input.settings) : []),
  ];
  return {
    format: RUN_FORMAT,
    verdict,
    baseline: baseline?.file ?? null,
    rules,
    before: pairs.flatMap(baselineCounts),
    topUp: verdict === 'confirm' ? parts.flatMap(({ topUp }) => topUp) : [],
    changes: baseline ? changesSinceBaseline(baseline.summary, summary) : null,
    notes: [...new Set(notes)],
  };
}
