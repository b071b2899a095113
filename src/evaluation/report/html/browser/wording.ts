import { figure, percent } from '../../../../base/text/figures.js';
import type { JudgeScores } from '../../../runs/judge-summary.js';
import type { Verdict } from '../../../runs/results.js';

export type Tone = 'pass' | 'confirm' | 'block' | 'skipped' | 'miss';

/** Each has a sign of its own, so colour is never the only difference. */
export const VERDICT_LOOKS: Record<Verdict, { sign: string; word: string; tone: Tone }> = {
  pass: { sign: '✓', word: 'passed', tone: 'pass' },
  fail: { sign: '✕', word: 'failed', tone: 'block' },
  unrecorded: { sign: '≠', word: 'unrecorded', tone: 'miss' },
  error: { sign: '!', word: 'error', tone: 'block' },
  incomplete: { sign: '–', word: 'incomplete', tone: 'confirm' },
  review_needed: { sign: '?', word: 'review needed', tone: 'confirm' },
};

export const STATUS_SIGNS = { pass: '✓', confirm: '?', block: '✕', skipped: '–' };

export const NOT_MEASURED = '–';

export function amount(value: number | null | undefined): string {
  if (value === null || value === undefined) return NOT_MEASURED;
  return Math.abs(value) >= 1000 ? Math.round(value).toLocaleString('en') : figure(value);
}

export function duration(seconds: number): string {
  return seconds < 1
    ? `${Number((seconds * 1000).toFixed(seconds < 0.01 ? 1 : 0))} ms`
    : `${seconds.toFixed(1)} s`;
}

export function range([low, high]: readonly [number, number]): string {
  return `${percent(low)} to ${percent(high)}`;
}

export function moment(time: string): string {
  return new Date(time).toLocaleString(undefined, { dateStyle: 'medium', timeStyle: 'short' });
}

export function sentence(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

/** The check `recorded` fails when a call is not. */
export function kindName(kind: string): string {
  return kind === 'recorded' ? 'unrecorded' : kind;
}

export function measureName(measure: string): string {
  return measure === 'usd' ? 'USD' : sentence(measure);
}

export const SCALE_UNIT = 'mean score, % of the scale';

/** Dimensions have scales of their own, so only shares can stand side by side. */
export function shareOfScale(scores: JudgeScores | undefined, name: string): number | undefined {
  const dimension = scores?.dimensions.find((one) => one.name === name);
  return dimension && (100 * dimension.mean) / dimension.scale;
}
