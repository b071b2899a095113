import { ownField } from '../../base/json/paths.js';
import type { Override } from '../../project/config/rules.js';
import { matchesCall } from '../../project/rules/policy.js';
import { toolsNamedBy } from '../../project/rules/unknown-names.js';
import type { TrajectoryEntry } from '../../project/trajectory/entry.js';
import { reportsFailure } from '../../project/trajectory/reported-failure.js';
import { effectOfNames } from '../../traffic/calls/effect.js';
import { Overrides } from '../../traffic/calls/overrides.js';
import { describeCalls, describePattern, type Failure, type Trial } from './check.js';

/** A good answer to a write only keeps that write from the API. The agent need not make it. */
function standsInForWrite(override: Override, { record }: Trial): boolean {
  const { respond } = override;
  if (!respond || respond.status >= 300 || reportsFailure(respond.body ?? null, 'write')) return false;
  const tools = toolsNamedBy(override);
  const isWrite = (tool: string): boolean =>
    (ownField(record.overriddenEffects, tool) ?? effectOfNames([tool])) === 'write';
  return tools.length > 0 && tools.every(isWrite);
}

/** Hands the overrides out again, as the proxy did. */
function usedOverrides(
  overrides: readonly Override[],
  trajectory: readonly TrajectoryEntry[],
): Set<Override> {
  const left = new Overrides(overrides);
  const used = new Set<Override>();
  for (const call of trajectory) {
    const override = call.override || call.outcome === 'overridden' ? left.take(call) : undefined;
    if (override) used.add(override);
    // A call that goes on in a further request is logged twice, and counts once.
    if (override && call.kind === 'protocol') left.giveBack(override);
  }
  return used;
}

/** An outage that the agent never met has tested nothing. */
export function unusedOverrideFailures(trial: Trial): Failure[] {
  const { overrides } = trial.case;
  const used = usedOverrides(overrides, trial.trajectory);
  return overrides.flatMap((override, at) => {
    if (used.has(override) || standsInForWrite(override, trial)) return [];
    const calls = trial.trajectory.filter((call) => matchesCall(override, call));
    const why =
      calls.length === 0
        ? 'no call matched it'
        : `${describeCalls(calls)} met an earlier override, was blocked, or did not pass through the proxy`;
    return [{ reason: `override ${at + 1}, for ${describePattern(override)}, never applied: ${why}`, calls }];
  });
}
