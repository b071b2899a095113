import { sum } from '../../base/arithmetic.js';
import { ownField } from '../../base/json/paths.js';
import { accepted, answered, succeeded, type TrajectoryEntry } from '../../project/trajectory/entry.js';
import { type ToolCall, wasAccepted } from '../../project/trajectory/tool-calls.js';
import type { Grading } from '../runs/run.js';
import type { TrialRecord } from '../runs/trial.js';

/** Null is "not measured". */
export interface ModelSpending {
  steps: number | null;
  inputTokens: number | null;
  outputTokens: number | null;
  usd: number | null;
  model: string | null;
}

/** What the proxy measured; where it measured nothing, or only some turns, what the agent reported. */
export function modelSpending(
  trajectory: readonly TrajectoryEntry[],
  reported: TrialRecord['reported'],
): ModelSpending {
  const turns = trajectory.filter((entry) => entry.kind === 'model' && succeeded(entry));
  function total(key: 'inputTokens' | 'outputTokens' | 'usd'): number | null {
    const figures = turns.flatMap(({ usage }) => usage?.[key] ?? []);
    return turns.length > 0 && figures.length === turns.length ? sum(figures) : (reported?.[key] ?? null);
  }
  const models = new Set(turns.flatMap(({ usage }) => usage?.model ?? []));
  return {
    steps: turns.length > 0 ? turns.length : (reported?.steps ?? null),
    inputTokens: total('inputTokens'),
    outputTokens: total('outputTokens'),
    usd: total('usd'),
    model: [...models].sort().join(', ') || (reported?.model ?? null),
  };
}

/** Why the first model turn that lacks this figure lacks it. */
export function whyUnmeasured(
  trajectory: readonly TrajectoryEntry[],
  measure: 'tokens' | 'usd',
): string | undefined {
  const figure = measure === 'usd' ? 'usd' : 'inputTokens';
  const turn = trajectory.find(
    (entry) => entry.kind === 'model' && succeeded(entry) && (entry.usage?.[figure] ?? null) === null,
  );
  return turn?.usage?.whyUnknown ?? turn?.unread;
}

export function totalTokens(input: number | null, output: number | null): number | null {
  return input === null || output === null ? null : input + output;
}

/** A call that never reached the tool is always free. */
function creditsOf(
  call: TrajectoryEntry,
  { prices, chargeFailedCalls }: Pick<Grading, 'prices' | 'chargeFailedCalls'>,
): number {
  const isCharged = chargeFailedCalls ? answered(call) || call.outcome === 'failed' : accepted(call);
  return isCharged ? (ownField(prices, call.tool) ?? 0) : 0;
}

/** A tool call is paid for once: at its own price or at that of its requests, whichever is more. */
export function creditsOfToolCall(
  call: ToolCall,
  pricing: Pick<Grading, 'prices' | 'chargeFailedCalls'>,
): number {
  const { entry, requests } = call;
  const reached =
    requests.length === 0 || requests.some((request) => answered(request) || request.outcome === 'failed');
  const own = (pricing.chargeFailedCalls ? reached : wasAccepted(call)) ? creditsOf(entry, pricing) : 0;
  return Math.max(own, sum(requests.map((request) => creditsOf(request, pricing))));
}
