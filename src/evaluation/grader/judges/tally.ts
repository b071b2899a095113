import type { JudgeCost, JudgeIdentity, JudgeResult } from '../../runs/judge-result.js';
import type { JudgeScores, JudgeSummary } from '../../runs/judge-summary.js';
import { meanOrNull } from './distribution.js';
import { leniencyOf, type Pair, pairOf } from './leniency.js';
import { totalOf } from './receipt.js';
import type { Reference, References } from './references.js';

const MAX_PROBLEMS_LISTED = 5;

class ScoreTally {
  readonly #verdicts = { pass: 0, review_needed: 0, fail: 0, incomplete: 0 };
  readonly #scores: number[] = [];
  readonly #dimensions = new Map<string, { name: string; scale: number; scores: number[] }>();
  /** Equal trials match one reference, which counts once. */
  readonly #pairs = new Map<Reference, Pair>();

  add(result: JudgeResult, pairs: Pair[]): void {
    this.#verdicts[result.verdict]++;
    if (result.score !== null) this.#scores.push(result.score);
    for (const { name, scale, score } of result.dimensions) {
      const key = `${scale} ${name}`;
      const dimension = this.#dimensions.get(key) ?? { name, scale, scores: [] };
      dimension.scores.push(score);
      this.#dimensions.set(key, dimension);
    }
    for (const pair of pairs) this.#pairs.set(pair.reference, pair);
  }

  scores(): JudgeScores {
    const { pass, review_needed, fail, incomplete } = this.#verdicts;
    const scored = pass + review_needed + fail;
    return {
      judged: scored + incomplete,
      scored,
      verdicts: this.#verdicts,
      meanScore: meanOrNull(this.#scores),
      dimensions: [...this.#dimensions.values()].map(({ scores, ...one }) => ({
        ...one,
        mean: meanOrNull(scores) ?? 0,
      })),
      leniency: leniencyOf([...this.#pairs.values()]),
    };
  }
}

/** Sums up one judge's results as they come. */
export class JudgeTally {
  readonly #all = new ScoreTally();
  readonly #subjects = new Map<string, ScoreTally>();
  readonly #models = new Set<string>();
  readonly #rubrics = new Set<string>();
  readonly #costs = new Map<string, JudgeCost>();
  readonly #problems = new Map<string, number>();
  #sent = 0;

  constructor(
    private readonly identity: JudgeIdentity,
    private readonly references: References,
  ) {}

  add(trial: { case: string; subject: string }, result: JudgeResult): void {
    const references = result.error ? [] : this.references.matching(trial.case, result.hashes);
    const pairs = references.flatMap((reference) => pairOf(result, reference) ?? []);
    const subject = this.#subjects.get(trial.subject) ?? new ScoreTally();
    this.#subjects.set(trial.subject, subject);
    for (const tally of [this.#all, subject]) tally.add(result, pairs);

    const { exchange, resolvedModel, latencyMs, inputTokens, outputTokens, usd } = result;
    this.#rubrics.add(result.hashes.rubric);
    if (resolvedModel) this.#models.add(resolvedModel);
    if (exchange) this.#costs.set(exchange, { latencyMs, inputTokens, outputTokens, usd });
    if (exchange && !result.reused) this.#sent++;
    for (const reason of result.error ? result.reasons : []) {
      this.#problems.set(reason, (this.#problems.get(reason) ?? 0) + 1);
    }
  }

  summary(): JudgeSummary {
    const costs = [...this.#costs.values()];
    const problems = [...this.#problems].map(([reason, trials]) => ({ reason, trials }));
    return {
      ...this.identity,
      resolvedModels: [...this.#models].sort(),
      rubrics: [...this.#rubrics].sort(),
      ...this.#all.scores(),
      subjects: Object.fromEntries([...this.#subjects].map(([name, tally]) => [name, tally.scores()])),
      requests: costs.length,
      meanLatencyMs: meanOrNull(costs.map(({ latencyMs }) => latencyMs)),
      inputTokens: totalOf(costs.map(({ inputTokens }) => inputTokens)),
      outputTokens: totalOf(costs.map(({ outputTokens }) => outputTokens)),
      usd: totalOf(costs.map(({ usd }) => usd)),
      sent: this.#sent,
      problems: problems.sort((a, b) => b.trials - a.trials).slice(0, MAX_PROBLEMS_LISTED),
    };
  }
}
