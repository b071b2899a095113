import { withIdsStarred } from '../calls/path-ids.js';
import type { ReplayIndex } from '../replay/index.js';
import { callRemedies } from './call-remedies.js';
import type { UnansweredCall } from './rehearsal.js';
import { unansweredInTakes } from './rehearsal.js';
import { ageRemedies } from './relative-times.js';
import type { Remedy } from './settings.js';
import { repeatedReadRemedies, stateRemedies } from './state-remedies.js';
import type { TuningLimits } from './trials.js';
import { volatileRemedies } from './volatile-remedies.js';

const SAMPLES_PER_TOOL = 16;

/** A setting is for a whole tool, so a few distinct misses of each show what it needs. */
function samplesOf(calls: readonly UnansweredCall[]): UnansweredCall[] {
  const keysByKind = new Map<string, Set<string>>();
  return calls.filter(({ call, culprits }) => {
    const kind = `${culprits === undefined} ${call.upstream} ${withIdsStarred(call.configName)}`;
    const keys = keysByKind.get(kind) ?? new Set();
    const key = `${call.key} ${culprits?.[0]?.key}`;
    if (keys.size === SAMPLES_PER_TOOL || keys.has(key)) return false;
    keysByKind.set(kind, keys.add(key));
    return true;
  });
}

/** Earlier calls come first, as their remedies often cure later ones. It is lazy, since the first that passes ends the round. */
export function* remediesFor(
  standings: readonly { index: ReplayIndex; missed: UnansweredCall[] }[],
  { isForSessions }: TuningLimits,
): Generator<Remedy> {
  for (const { index, missed } of standings) {
    const unanswered = [...samplesOf(missed), ...(isForSessions ? [] : samplesOf(unansweredInTakes(index)))];
    for (const call of unanswered) if (!call.culprits) yield* callRemedies(index, call);
    if (!isForSessions || missed.some(({ culprits }) => culprits)) yield* volatileRemedies(index);
    if (!isForSessions) yield* [...ageRemedies(index), ...repeatedReadRemedies(index)];
    for (const call of unanswered) if (call.culprits) yield* stateRemedies(index, call);
  }
}
