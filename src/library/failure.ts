import { preview } from '../json/differences.js';
import type { Tally } from '../proxy/tally.js';
import { describeMiss } from '../report/calls.js';
import { describeMisses } from '../report/session.js';
import type { TrajectoryEntry } from '../trajectory/entry.js';

const MAX_MISSES_SHOWN = 5;
const HOW_TO_RECORD = "start the session with { mode: 'record', reuse: true }";

export const NO_CALLS =
  'no call was made through the proxy, although every take has some: the agent may have called the live API.\n' +
  'Point it at session.url. If no call is right, pass { allowNoCalls: true }.';

/** All that a red test needs to say: a runner may not show what went to stderr. */
export function describeFailure(tally: Tally, trajectory: readonly TrajectoryEntry[]): string {
  const misses = trajectory.flatMap(({ tool, args, miss }) =>
    miss ? [[`unrecorded: ${tool} ${preview(args, 160)}`, ...describeMiss(miss)].join('\n  ')] : [],
  );
  return [
    ...(tally.outcomes.unrecorded > 0 ? [describeMisses(tally, HOW_TO_RECORD)] : []),
    ...misses.slice(0, MAX_MISSES_SHOWN),
    ...tally.findings,
    ...(tally.fault ? [tally.fault] : []),
  ].join('\n');
}
