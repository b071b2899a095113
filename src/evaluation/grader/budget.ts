import { figure } from '../../base/text/figures.js';
import type { TrajectoryEntry } from '../../project/trajectory/entry.js';
import { toolCallsIn } from '../../project/trajectory/tool-calls.js';
import { THRESHOLD_SLACK } from '../gate/rule.js';
import type { Check } from '../runs/results.js';
import type { Grading } from '../runs/run.js';
import { MEASURES, type Measure } from '../runs/summary.js';
import { checksOf, type Failure, type Trial } from './check.js';
import { creditsOfToolCall, whyUnmeasured } from './spending.js';

export type Figures = Record<Measure, number | null>;

const THROUGH_PROXY = 'send model calls through an upstream of kind model, or have the agent report';
const HOW_TO_MEASURE: Partial<Record<Measure, string>> = {
  steps: `${THROUGH_PROXY} its steps`,
  tokens: `${THROUGH_PROXY} its tokens`,
  usd: `${THROUGH_PROXY} its cost; the model's price must be known`,
  credits: 'give the tools a price in toolreel.yaml',
};

function callsConcerned(trial: Trial, measure: Measure, limit: number, grading: Grading): TrajectoryEntry[] {
  const calls = toolCallsIn(trial.calls);
  if (measure === 'calls') return calls.slice(limit).map(({ entry }) => entry);
  if (measure === 'credits')
    return calls.filter((call) => creditsOfToolCall(call, grading) > 0).map(({ entry }) => entry);
  return measure === 'steps' ? trial.trajectory.filter(({ kind }) => kind === 'model').slice(limit) : [];
}

/** Layer 3: what it spent. */
export function budgetChecks(trial: Trial, figures: Figures, grading: Grading): Check[] {
  function failures(measure: Measure, limit: number): Failure[] {
    const isPriceless = measure === 'credits' && Object.keys(grading.prices).length === 0;
    const spent = isPriceless ? null : figures[measure];
    const wanted = `expected ${measure} of at most ${limit}`;
    if (spent === null) {
      const why =
        measure === 'tokens' || measure === 'usd' ? whyUnmeasured(trial.trajectory, measure) : undefined;
      return [{ reason: `${wanted}, but that was not measured: ${why ?? HOW_TO_MEASURE[measure]}` }];
    }
    if (spent <= limit + THRESHOLD_SLACK) return [];
    return [
      { reason: `${wanted}, got ${figure(spent)}`, calls: callsConcerned(trial, measure, limit, grading) },
    ];
  }
  return MEASURES.flatMap((measure) => {
    const limit = trial.case.expect.budget[measure];
    return limit === undefined ? [] : checksOf('budget', `budget.${measure}`, failures(measure, limit));
  });
}
