import type { Guards } from '../../project/rules/policy.js';
import { isForbidden } from '../../project/rules/policy.js';
import { mayHideCall, type TrajectoryEntry } from '../../project/trajectory/entry.js';
import type { SessionTally } from './tally.js';

/** A tool call that only model traffic shows cannot be blocked, but a forbidden one is a violation all the same. */
export async function addModelViolations(
  tally: SessionTally,
  trajectory: AsyncIterable<TrajectoryEntry> | Iterable<TrajectoryEntry>,
  guards: Guards,
): Promise<void> {
  const forbidding = [
    ...guards.policy.filter(({ decision }) => decision === 'deny'),
    ...(guards.never ?? []),
  ];
  for await (const entry of trajectory) {
    if (forbidding.some((rule) => mayHideCall(entry, rule)))
      tally.findings.add(
        `a reply of the model "${entry.upstream}" was not read, and may hold a forbidden call: ${entry.unread}`,
      );
    if (entry.via === 'model' && isForbidden(entry, guards)) tally.addViolation(entry.tool);
  }
}
