import { isObject, type Json, stringifyJson } from '../../base/json/value.js';
import { readRun } from '../../evaluation/runs/run.js';
import { isDone, readTrajectory, slotsOf } from '../../evaluation/runs/trial.js';
import type { TrajectoryEntry } from '../../project/trajectory/entry.js';
import { mayCarryMeaning } from '../../traffic/calls/headers.js';
import type { Resolver } from '../../traffic/calls/resolver.js';
import { NO_BYTES } from '../../traffic/calls/wire.js';
import { isAboutData, isRefusedUntouched } from '../../traffic/replay/writes.js';
import type { ModelNames } from './model-names.js';
import type { TreeStep } from './state-tree.js';

const isMiss = ({ outcome }: TrajectoryEntry): boolean => outcome === 'unrecorded';

/** By case: each trial that had a miss, up to its last one. */
export function missedTrialsIn(dir: string): Map<string, TrajectoryEntry[][]> {
  const byCase = new Map<string, TrajectoryEntry[][]>();
  for (const slot of slotsOf(readRun(dir))) {
    const entries = isDone(dir, slot) ? readTrajectory(dir, slot) : [];
    const upToMiss = entries.slice(0, entries.findLastIndex(isMiss) + 1);
    if (upToMiss.length > 0 && !byCase.get(slot.case)?.push(upToMiss)) byCase.set(slot.case, [upToMiss]);
  }
  return byCase;
}

/** The way back from `bodyValue`. */
function bytesOf(body: Json | undefined, isJson: boolean): Buffer {
  if (body === undefined) return NO_BYTES;
  if (isJson && typeof body !== 'string') return Buffer.from(stringifyJson(body));
  if (isObject(body) && Object.keys(body).join() === 'base64')
    return Buffer.from(String(body.base64), 'base64');
  return Buffer.from(typeof body === 'string' ? body : stringifyJson(body));
}

/** The calls of a trial that would have reached the API. */
export function stepsOfTrial(
  entries: readonly TrajectoryEntry[],
  resolvers: ReadonlyMap<string, Resolver>,
  modelNames: ModelNames,
): TreeStep[] {
  return entries.flatMap((entry) => {
    const { request, outcome, override, upstream, status } = entry;
    const isReached = isMiss(entry) || outcome === 'replayed' || override === 'patch';
    if (!request || !isReached) return [];
    const call = resolvers.get(upstream)?.resolve({
      method: request.method,
      target: request.url,
      headers: Object.entries(request.headers).filter(mayCarryMeaning),
      body: bytesOf(request.body, request.headers['content-type']?.includes('json') === true),
    });
    if (call) modelNames.learn(call, entry);
    const isIdle = !isMiss(entry) && isRefusedUntouched(Number(status));
    return call && isAboutData(call) && !isIdle ? [{ call, isWanted: isMiss(entry) }] : [];
  });
}
