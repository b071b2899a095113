import { figuresOf } from '../../grader/trial.js';
import type { TrialResult } from '../../runs/results.js';
import type { Slot } from '../../runs/trial.js';
import type { SubjectView } from './page.js';

interface Ranked {
  slot: Slot;
  /** Null where it is not known, which counts neither for the trial nor against it. */
  merits: (number | null)[];
}

/** In order of weight: it passed, it passed all but the judge, the judge's score, few failed checks, little spent. */
function ranked(result: TrialResult): Ranked {
  const { subject, trial, verdict, judge, checks } = result;
  const { credits, tokens, calls } = figuresOf(result);
  const failed = checks.filter(({ passed, layer }) => !passed && layer !== 'judge').length;
  const faults = [failed, credits, tokens, calls].map((fault) => (fault === null ? null : -fault));
  return {
    slot: { subject, case: result.case, trial },
    merits: [Number(verdict === 'pass'), Number(failed === 0), judge?.score ?? null, ...faults],
  };
}

function lead(one: Ranked, other: Ranked): number {
  const gaps = one.merits.map((merit, at) => (merit === null ? 0 : merit - (other.merits[at] ?? merit)));
  return gaps.find((gap) => gap !== 0) ?? 0;
}

/** What the report says of a subject beyond the summary's figures. */
export class SubjectTally {
  private readonly seconds: number[] = [];
  private readonly failures = new Map<string, number>();
  private best: Ranked | undefined;
  private worst: Ranked | undefined;

  add(result: TrialResult, kinds: readonly string[]): void {
    if (result.latency_ms !== null) this.seconds.push(result.latency_ms / 1000);
    for (const kind of kinds) this.failures.set(kind, (this.failures.get(kind) ?? 0) + 1);
    // After a crash there is no output to show, and of an incomplete trial nobody knows how good it is.
    if (result.error !== null || result.verdict === 'incomplete') return;
    const next = ranked(result);
    if (!this.best || lead(next, this.best) > 0) this.best = next;
    if (!this.worst || lead(next, this.worst) <= 0) this.worst = next;
  }

  view(): Omit<SubjectView, 'name' | 'scores'> {
    const sorted = this.seconds.toSorted((a, b) => a - b);
    const nearestRank = (share: number): number => sorted[Math.ceil(share * sorted.length) - 1] ?? 0;
    return {
      seconds:
        sorted.length > 0
          ? { median: nearestRank(0.5), p95: nearestRank(0.95), trials: sorted.length }
          : undefined,
      failures: [...this.failures].sort((a, b) => b[1] - a[1]),
      best: this.best?.slot,
      worst: this.worst === this.best ? undefined : this.worst?.slot,
    };
  }
}
