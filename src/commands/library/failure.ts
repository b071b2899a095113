import { preview } from '../../base/json/differences.js';
import { optionsFinding, type Project, tuneCommandLine } from '../../project/config/project.js';
import type { TrajectoryEntry } from '../../project/trajectory/entry.js';
import { describeMiss } from '../../project/trajectory/wording.js';
import type { SessionTally } from '../../proxy/session/tally.js';
import { describeFindings, describeMisses } from '../../proxy/session/wording.js';

const MAX_MISSES_SHOWN = 5;
const HOW_TO_RECORD = "start the session with { mode: 'record', reuse: true }";

export const NO_CALLS =
  'no call was made through the proxy, although every take has some: the agent may have called the live API.\n' +
  'Point it at session.url. If no call is right, pass { allowNoCalls: true }.';

/** All that a red test needs to say: a runner may not show what went to stderr. */
export function describeFailure(
  tally: SessionTally,
  trajectory: readonly TrajectoryEntry[],
  project: Project,
): string {
  const tuneCommand = tuneCommandLine(optionsFinding(project), trajectory[0]?.session);
  const misses = trajectory.flatMap(({ tool, args, miss }) =>
    miss ? [[`unrecorded: ${tool} ${preview(args, 160)}`, ...describeMiss(miss)].join('\n  ')] : [],
  );
  return [
    ...(tally.outcomes.unrecorded > 0 ? [describeMisses(tally, HOW_TO_RECORD, tuneCommand)] : []),
    ...misses.slice(0, MAX_MISSES_SHOWN),
    ...describeFindings(tally),
    ...(tally.fault ? [tally.fault] : []),
  ].join('\n');
}
