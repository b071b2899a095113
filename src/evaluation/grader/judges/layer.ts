import type { JudgeConfig } from '../../../project/config/judge.js';
import type { JudgeFlags } from '../../../project/config/judge-settings.js';
import type { Project } from '../../../project/config/project.js';
import type { TrialResult } from '../../runs/results.js';
import type { Allowance } from '../allowance.js';
import { checksOf, type Trial } from '../check.js';
import type { Grader } from '../trial.js';
import { verdictOf } from '../verdict.js';
import { JudgeBrief } from './brief.js';
import type { Judge } from './judge.js';
import { JudgeTally } from './tally.js';

/** A trial with a miss or a crash has no answer to speak of; one that failed a check is judged only on request. */
export function isWorthJudging(result: TrialResult, { when }: JudgeConfig): boolean {
  const verdict = verdictOf(result);
  return verdict === 'pass' || (verdict === 'fail' && when === 'always');
}

/** The last layer of grading. */
export class JudgeLayer {
  readonly tally: JudgeTally;
  readonly #brief: JudgeBrief;
  readonly #judge: Judge;

  constructor(project: Project, { grading, root, dir }: Grader, flags: JudgeFlags, allowance: Allowance) {
    this.#brief = new JudgeBrief(project, grading, root);
    this.#judge = this.#brief.openJudge(dir, flags, allowance);
    this.tally = new JudgeTally(this.#judge.identity, this.#brief.references);
  }

  get trialsAtOnce(): number {
    return this.#judge.trialsAtOnce;
  }

  async judged(trial: Trial, result: TrialResult): Promise<TrialResult> {
    const rubric = this.#brief.rubricOf(trial.case);
    if (!rubric || !isWorthJudging(result, this.#brief.config)) return result;
    const judge = await this.#judge.judge(this.#brief.evidenceOf(trial), rubric);
    const failures = judge.reasons.map((reason) => ({ reason }));
    const checks = [...result.checks, ...checksOf('judge', 'rubric', failures)];
    return { ...result, verdict: verdictOf(result, judge.verdict), checks, judge };
  }

  close(): Promise<void> {
    return this.#judge.close();
  }
}
