import { setTimeout as sleep } from 'node:timers/promises';
import { isForbidden } from '../project/rules/policy.js';
import type { TrajectoryEntry } from '../project/trajectory/entry.js';
import { isPassingError } from '../traffic/calls/model/reply-error.js';
import { type Assignment, type Attempt, attemptTrial } from './attempt.js';
import { resetSandbox } from './sandbox.js';

/** One pause before each rerun. */
const PAUSES_MS = [1000, 4000];

export interface TrialWatcher {
  /** Called for every attempt, kept or not. */
  attempted(attempt: Attempt): void;
  mayRerun(): boolean;
  rerunning(reason: string, attempt: number, most: number): void;
}

/** Why the live model left the agent without an answer, if it did. An error that the agent got past is no loss. */
function lossOf({ setup }: Assignment, { trajectory }: Attempt): string | undefined {
  const models = setup.upstreams.filter(({ kind }) => kind === 'model').map(({ name }) => name);
  const last = trajectory.findLast(
    ({ upstream, via, outcome }) => !via && outcome !== 'dropped' && models.includes(upstream),
  );
  // The error of a reply that ran in the background is on the turn that started it, not on the last poll.
  const turn = trajectory.findLast(({ kind }) => kind === 'model');
  const error = turn?.outcome === 'live' && turn.isError ? turn.error : undefined;
  if (error && isPassingError(error))
    return `the model "${turn?.upstream}" answered with an error (${error})`;
  const status = last?.outcome === 'live' ? Number(last.status) : 0;
  return status === 429 || status >= 500 ? `the model "${last?.upstream}" answered ${status}` : undefined;
}

/** A rerun must not wipe out a miss or a forbidden call, nor repeat a live write on a sandbox that is not reset. */
function mustStand({ project, case: one }: Assignment, { trajectory, closed }: Attempt): boolean {
  const { policy, setup } = project.config;

  const isLiveWrite = ({ outcome, effect, via }: TrajectoryEntry): boolean =>
    !via && effect === 'write' && (outcome === 'live' || outcome === 'failed');
  const calls = trajectory.filter(({ kind }) => kind === 'tool');
  return (
    closed.tally.outcomes.unrecorded > 0 ||
    closed.tally.findings.size > 0 ||
    trajectory.some((call) => isForbidden(call, { policy, never: one.expect.never })) ||
    (!(one.setup ?? setup) && calls.some(isLiveWrite))
  );
}

/** The trial's last attempt; undefined when the run was stopped first. */
export async function runTrial(assignment: Assignment, watcher: TrialWatcher): Promise<Attempt | undefined> {
  const { stop } = assignment;
  const retries: string[] = [];
  for (;;) {
    if (assignment.setup.rules.savesTakes) await resetSandbox(assignment);
    if (stop.aborted) return undefined;
    const attempt = await attemptTrial(assignment);
    watcher.attempted(attempt);
    if (stop.aborted) return undefined;

    const loss = lossOf(assignment, attempt);
    const pause = PAUSES_MS[retries.length];
    if (!loss || pause === undefined || mustStand(assignment, attempt)) {
      const error = [loss, attempt.record.error].filter(Boolean).join('; ') || null;
      return { ...attempt, record: { ...attempt.record, retries, error } };
    }
    if (!watcher.mayRerun()) return undefined;
    retries.push(loss);
    watcher.rerunning(loss, retries.length, PAUSES_MS.length);
    await sleep(pause, undefined, { signal: stop }).catch(() => {});
  }
}
