import type { ReplayIndex } from '../replay/index.js';
import type { RecordedCall } from '../replay/recorded.js';
import { answeredOf } from '../replay/recorded.js';
import { differInOneTake } from '../replay/world/differences.js';
import { isCompared } from '../replay/world/fit.js';
import { entryFor } from './bindings.js';
import { mayChange, readEvidence } from './evidence.js';
import { isolatedRemedy } from './isolation.js';
import type { UnansweredCall } from './rehearsal.js';
import { scopeRemedy } from './scopes.js';
import type { Remedy } from './settings.js';

const MAX_CULPRITS = 8;

function readOnlyRemedy(index: ReplayIndex, recorded: RecordedCall): Remedy[] {
  const isOpen = recorded.write && isCompared(recorded) && recorded.subject.rules.readOnly === undefined;
  const why = isOpen && readEvidence(index, recorded);
  if (!why || mayChange(index, recorded)) return [];
  const { entry } = entryFor(recorded.take.resolve(recorded));
  return [[{ setting: { ...entry, key: 'readOnly' }, evidence: `${why}, and no answer shows a change` }]];
}

/** What the takes show without a miss: a call that is taken for a write, and gave the same answer more than once. */
export function repeatedReadRemedies(index: ReplayIndex): Remedy[] {
  return [...index.answers.values()].flatMap(({ all: [first, second] }) => {
    if (!first?.write || !second) return [];
    return differInOneTake({ mine: answeredOf(first), theirs: answeredOf(second) })
      ? []
      : readOnlyRemedy(index, first);
  });
}

/** For a call that is recorded, but after other writes: what would let it pass by each of them. */
export function stateRemedies(index: ReplayIndex, { call, culprits = [] }: UnansweredCall): Remedy[] {
  const keys = [...new Set(culprits.map(({ key }) => key))].slice(0, MAX_CULPRITS);
  const writes = keys.flatMap((key) => index.answers.get(key)?.all.findLast(({ write }) => write) ?? []);
  const own = index.answers.get(call.key)?.all.at(-1);
  return [
    ...(own ? readOnlyRemedy(index, own) : []),
    ...writes.flatMap((write) => {
      const asRead = readOnlyRemedy(index, write);
      const { upstream } = write.subject;
      if (asRead.length > 0) return asRead;
      if (upstream === call.upstream) return scopeRemedy(index, write, call);
      return [...isolatedRemedy(index, upstream), ...isolatedRemedy(index, call.upstream)].slice(0, 1);
    }),
  ];
}
