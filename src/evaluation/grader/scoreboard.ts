import { mean } from '../../base/arithmetic.js';
import { entryOf } from '../../base/map-entry.js';
import { meanRate, passAtK, passHatK, wilsonInterval } from '../gate/rates.js';
import type { TrialResult } from '../runs/results.js';
import { type CaseTotals, MEASURES, type Measure, type Moments, type Scores } from '../runs/summary.js';
import { figuresOf } from './trial.js';

const MAX_K = 20;

/** Sums are taken about the first value, so that equal values have a variance of exactly zero. */
class Sums {
  runs = 0;
  total = 0;
  private origin: number | undefined;
  private shifted = 0;
  private squares = 0;

  add(value: number): void {
    this.origin ??= value;
    this.runs++;
    this.total += value;
    this.shifted += value - this.origin;
    this.squares += (value - this.origin) ** 2;
  }

  moments(): Moments {
    const { runs, total, shifted, squares } = this;
    const variance = runs > 1 ? Math.max(0, squares - shifted ** 2 / runs) / (runs - 1) : 0;
    return { runs, mean: total / runs, variance };
  }
}

function raise<Key>(counts: Map<Key, number>, key: Key, by = 1): void {
  counts.set(key, (counts.get(key) ?? 0) + by);
}

/** Running totals over any set of trials. */
class Totals {
  private readonly counts = {
    pass: 0,
    runs: 0,
    unrecorded: 0,
    missedTrials: 0,
    leftKey: 0,
    approximate: 0,
    policyViolations: 0,
    ungraded: 0,
    failedCalls: 0,
    retries: 0,
  };
  /** One for each subject and case: pass^k is about repeats of the same thing. */
  private readonly cells = new Map<string, { pass: number; runs: number }>();
  private readonly verdicts = new Map<TrialResult['verdict'], number>();
  private readonly tools = new Map<string, number>();
  private readonly missedWrites = new Map<string, number>();
  private readonly sums = new Map<Measure, Sums>();
  private readonly models = new Set<string>();

  add(result: TrialResult): void {
    const { counts } = this;
    const cell = entryOf(this.cells, `${result.subject}/${result.case}`, () => ({ pass: 0, runs: 0 }));
    for (const count of [cell, counts]) {
      count.runs++;
      if (result.verdict === 'pass') count.pass++;
    }
    if (result.verdict === 'error' || result.verdict === 'incomplete') counts.ungraded++;
    counts.unrecorded += result.unrecorded;
    if (result.unrecorded > 0) counts.missedTrials++;
    if (result.left_key) counts.leftKey++;
    for (const tool of result.missed_writes ?? []) raise(this.missedWrites, tool);
    counts.approximate += result.approximate;
    counts.policyViolations += result.policy_violations;
    counts.failedCalls += result.failed_calls;
    counts.retries += result.retries;
    raise(this.verdicts, result.verdict);
    for (const [tool, calls] of Object.entries(result.tools)) raise(this.tools, tool, calls);
    if (result.model_id !== null) this.models.add(result.model_id);
    const figures = figuresOf(result);
    for (const measure of MEASURES) {
      const value = figures[measure];
      if (value !== null) entryOf(this.sums, measure, () => new Sums()).add(value);
    }
  }

  tally(): CaseTotals {
    const { pass, runs, ...counts } = this.counts;
    const cells = [...this.cells.values()];
    const deepest = cells.reduce((least, cell) => Math.min(least, cell.runs), cells.length > 0 ? MAX_K : 0);
    const byK = (estimate: typeof passHatK): Record<string, number> =>
      Object.fromEntries(
        Array.from({ length: deepest }, (_, at) => [
          at + 1,
          mean(cells.map((cell) => estimate(cell, at + 1))),
        ]),
      );
    const whole = new Map([...this.sums].filter(([, sums]) => sums.runs === runs));
    return {
      pass,
      runs,
      credits: whole.get('credits')?.total,
      tokens: whole.get('tokens')?.total,
      ...counts,
      missedWrites: Object.fromEntries(this.missedWrites),
      verdicts: Object.fromEntries(this.verdicts),
      passRate: meanRate(cells),
      interval: runs > 0 ? wilsonInterval(cells) : undefined,
      passHatK: byK(passHatK),
      passAtK: byK(passAtK),
      perRun: Object.fromEntries([...this.sums].map(([measure, sums]) => [measure, sums.moments()])),
      perPassedRun:
        pass > 0 ? Object.fromEntries([...whole].map(([measure, { total }]) => [measure, total / pass])) : {},
      tools: Object.fromEntries(this.tools),
      models: [...this.models].sort(),
    };
  }
}

class Board {
  readonly overall = new Totals();
  readonly cases = new Map<string, Totals>();

  scores(): Scores {
    const cases = Object.fromEntries([...this.cases].map(([id, totals]) => [id, totals.tally()]));
    return { ...this.overall.tally(), cases };
  }
}

/** Adds up results one at a time; its size follows the number of cases, not of trials. */
export class Scoreboard {
  private readonly pooled = new Board();
  private readonly subjects = new Map<string, Board>();

  /** A result that does not count, as a draft's, is in its case's figures only. */
  add(result: TrialResult, counts = true): void {
    for (const board of [this.pooled, entryOf(this.subjects, result.subject, () => new Board())]) {
      entryOf(board.cases, result.case, () => new Totals()).add(result);
      if (counts) board.overall.add(result);
    }
  }

  scores(): Scores & { subjects: Record<string, Scores> } {
    const subjects = Object.fromEntries([...this.subjects].map(([name, board]) => [name, board.scores()]));
    return { ...this.pooled.scores(), subjects };
  }
}
