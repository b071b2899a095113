import type { TrajectoryEntry } from '../../project/trajectory/entry.js';
import type { Check } from '../runs/results.js';
import type { Trial } from './check.js';
import { expectedCallChecks } from './expected-calls.js';

function asIfAnswered(call: TrajectoryEntry): TrajectoryEntry {
  return call.outcome === 'unrecorded'
    ? { ...call, outcome: 'replayed', status: 200, isError: false, result: null }
    : call;
}

function isViolation({ layer, name, passed }: Check): boolean {
  return !passed && (layer === 'policy' || name === 'never');
}

/**
 * Whether a trial had gone wrong by its first miss: it had made a forbidden call, or one that `otherCalls` does not
 * allow, the missed call included. What it did afterwards may be the miss's doing. Undefined when nothing missed.
 */
export function leftKeyByFirstMiss(trial: Trial, checks: readonly Check[]): boolean | undefined {
  const miss = trial.trajectory.find(({ outcome }) => outcome === 'unrecorded');
  if (!miss) return undefined;
  if (checks.filter(isViolation).some(({ seq = [] }) => seq.some((at) => at <= miss.seq))) return true;
  const calls = trial.calls.filter(({ seq }) => seq <= miss.seq).map(asIfAnswered);
  return expectedCallChecks({ ...trial, calls }).some(({ name, passed }) => name === 'otherCalls' && !passed);
}
