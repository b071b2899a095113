import type { Expect } from '../../project/config/case.js';
import type { TrajectoryEntry } from '../../project/trajectory/entry.js';
import type { ToolCall } from '../../project/trajectory/tool-calls.js';
import { saysChange } from '../../traffic/calls/effect.js';
import { type Candidate, changesBy, isWholeCall } from './candidates.js';

/**
 * What `otherCalls` forbids of one tool call, given the parts of it that expected calls account for. To expect the
 * call covers all its requests. To expect one request covers the call and its reads, and no other change.
 */
function unexpectedPart(
  call: ToolCall,
  expected: readonly Candidate[],
  otherCalls: Expect['otherCalls'],
): TrajectoryEntry | undefined {
  if (otherCalls === 'any' || expected.some(isWholeCall)) return undefined;
  const changes = changesBy(call);
  if (expected.length === 0) return otherCalls === 'none' || changes.length > 0 ? call.entry : undefined;
  const covered = expected.flatMap(({ views }) => views.map(({ entry }) => entry.seq));
  // `purge_user` is more than the `GET /users/7` that it starts with.
  return changes.find(({ seq, tool }) =>
    seq === call.entry.seq ? saysChange(tool) : !covered.includes(seq),
  );
}

function byCall(candidates: readonly Candidate[]): Map<ToolCall, Candidate[]> {
  const groups = new Map<ToolCall, Candidate[]>();
  for (const one of candidates) groups.get(one.call)?.push(one) ?? groups.set(one.call, [one]);
  return groups;
}

/** An entry for each tool call that `otherCalls` forbids. */
export function unexpectedCalls(
  calls: readonly ToolCall[],
  expected: readonly Candidate[],
  otherCalls: Expect['otherCalls'],
): TrajectoryEntry[] {
  const parts = byCall(expected);
  return calls.flatMap((call) => unexpectedPart(call, parts.get(call) ?? [], otherCalls) ?? []);
}

/** Of the candidates that fit some expected call, those that `otherCalls` needs one for: as few of each call as will do. */
export function owedCandidates(
  fitting: readonly Candidate[],
  counted: readonly Candidate[],
  otherCalls: Expect['otherCalls'],
): Set<Candidate> {
  const covered = byCall(counted);
  const owed = [...byCall(fitting)].flatMap(([call, parts]) => {
    if (!unexpectedPart(call, covered.get(call) ?? [], otherCalls)) return [];
    const writes = parts.filter(({ views }) => views[0]?.entry.effect === 'write');
    return parts.find(isWholeCall) ?? (writes.length > 0 ? writes : parts.slice(0, 1));
  });
  return new Set(owed);
}
