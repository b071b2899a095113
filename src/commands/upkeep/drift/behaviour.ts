import { mean, sum } from '../../../base/arithmetic.js';
import { ownField } from '../../../base/json/paths.js';
import { figure, percent } from '../../../base/text/figures.js';
import { chanceOfFall, chanceOfRise } from '../../../evaluation/gate/significance.js';
import type { Measure, Moments, Summary } from '../../../evaluation/runs/summary.js';
import type { GateSettings } from '../../../project/config/suite.js';
import type { Recent } from './recent.js';
import type { DriftCheck } from './report.js';

const MIN_SESSIONS = 5;
const MEASURES: Measure[] = ['calls', 'steps', 'credits', 'tokens', 'usd'];
/** Smaller moves are no news, however sure: production never meets quite the cases' mix of tasks. */
const LEAST_SHIFT_IN_MIX = 0.15;
const LEAST_RISE_IN_ERRORS = 0.05;

interface Shift {
  subject: string;
  text: string;
  isLarge: boolean;
  /** The chance of a move this large, if nothing changed. */
  chance: number;
}

const skipped = (subject: string, reason: string): DriftCheck => ({
  kind: 'behaviour',
  status: 'skipped',
  subject,
  details: [reason],
});

function momentsOf(values: number[]): Moments {
  const middle = mean(values);
  const variance = sum(values.map((value) => (value - middle) ** 2)) / (values.length - 1);
  return { runs: values.length, mean: middle, variance };
}

function figureShift(measure: Measure, before: Moments, now: Moments, leastShare: number): Shift {
  const chance = 2 * Math.min(chanceOfRise({ before, now }), chanceOfRise({ before: now, now: before }));
  return {
    subject: `${measure} per session`,
    text: `from ${figure(before.mean)} to ${figure(now.mean)}`,
    isLarge: Math.abs(now.mean - before.mean) > before.mean * leastShare,
    chance,
  };
}

/** `counts` are how many calls of all were of some sort: in the baseline, and now. */
function shareShift(
  subject: string,
  counts: [number, number],
  totals: [number, number],
  isLarge: (rise: number) => boolean,
): Shift {
  const before = { pass: counts[0], runs: totals[0] };
  const now = { pass: counts[1], runs: totals[1] };
  const [was, is] = [before.pass / before.runs, now.pass / now.runs];
  const large = isLarge(is - was);
  const chance = large ? 2 * chanceOfFall(is < was ? { before, now } : { before: now, now: before }) : 1;
  return { subject, text: `from ${percent(was)} to ${percent(is)} of calls`, isLarge: large, chance };
}

function callShifts({ tools = {}, failedCalls }: Summary, recent: Recent): Shift[] {
  const totals: [number, number] = [sum(Object.values(tools)), recent.calls];
  if (totals.includes(0)) return [];
  const mix = [...new Set([...Object.keys(tools), ...recent.tools.keys()])].map((tool) =>
    shareShift(
      `tool mix: ${tool}`,
      [ownField(tools, tool) ?? 0, recent.tools.get(tool) ?? 0],
      totals,
      (rise) => Math.abs(rise) >= LEAST_SHIFT_IN_MIX,
    ),
  );
  if (failedCalls === undefined) return mix;
  return [
    shareShift(
      'error rate',
      [failedCalls, recent.failedCalls],
      totals,
      (rise) => rise >= LEAST_RISE_IN_ERRORS,
    ),
    ...mix,
  ];
}

/** Tool mix, error rate, steps and cost. A finding is a move that is both large and beyond chance. */
export function behaviourDrift(
  baseline: Summary,
  recent: Recent,
  { significance, maxCostRise }: GateSettings,
): DriftCheck[] {
  const shifts = callShifts(baseline, recent);
  const checks =
    shifts.length > 0 ? [] : [skipped('tool mix and error rate', 'one side has no counts of tool calls')];
  for (const measure of MEASURES) {
    const [before, values = []] = [baseline.perRun?.[measure], recent.figures.get(measure)];
    const subject = `${measure} per session`;
    if (!before || before.runs < 2) checks.push(skipped(subject, 'the baseline did not measure it'));
    else if (values.length < MIN_SESSIONS)
      checks.push(
        skipped(
          subject,
          `it takes ${MIN_SESSIONS} finished sessions that measured it, each one run of the agent`,
        ),
      );
    else shifts.push(figureShift(measure, before, momentsOf(values), maxCostRise));
  }
  const limit = (2 * significance) / shifts.length;
  const judged = shifts.map(({ subject, text, isLarge, chance }): DriftCheck => {
    const isDrift = isLarge && chance <= limit;
    const details = isLarge ? [`${text}${isDrift ? '' : ', within chance'}, in ${recent.source}`] : [];
    return { kind: 'behaviour', status: isDrift ? 'drift' : 'same', subject, details };
  });
  return [...judged, ...checks];
}

/** An alias that resolves to another snapshot shows only in the answers, so this asks no model. */
export function modelDrift(baseline: Summary, { models, source }: Recent): DriftCheck {
  const known = (baseline.models ?? []).flatMap((ids) => ids.split(', '));
  const check = { kind: 'model', subject: 'the model id' } as const;
  if (known.length === 0) return { ...check, status: 'skipped', details: ['the baseline names no model'] };
  if (models.size === 0) return { ...check, status: 'skipped', details: [`no model was seen in ${source}`] };
  const others = [...models].filter((id) => !known.includes(id));
  if (others.length === 0) return { ...check, status: 'same', details: [] };
  return {
    ...check,
    status: 'drift',
    details: [`${others.join(', ')} answered in ${source}; the baseline has ${known.join(', ')}`],
  };
}
