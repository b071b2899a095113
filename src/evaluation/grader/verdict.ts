import { type TrialResult, VERDICTS, type Verdict } from '../runs/results.js';

export type JudgeVerdict = Exclude<Verdict, 'unrecorded' | 'error'>;

/** The first verdict that applies, so a judge can lower one and never raise it. */
export function verdictOf(
  result: Pick<TrialResult, 'unrecorded' | 'error' | 'checks'>,
  judged: JudgeVerdict = 'pass',
): Verdict {
  const applies: Partial<Record<Verdict, boolean>> = {
    unrecorded: result.unrecorded > 0,
    error: result.error !== null,
    fail: result.checks.some(({ passed, undecided, layer }) => !passed && !undecided && layer !== 'judge'),
    incomplete: result.checks.some(({ undecided }) => undecided),
  };
  return VERDICTS.find((verdict) => applies[verdict] || verdict === judged) ?? judged;
}
