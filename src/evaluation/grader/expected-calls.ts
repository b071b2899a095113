import { plural, truncatedList } from '../../base/text/figures.js';
import type { ExpectedCall } from '../../project/config/case.js';
import { matchesCall } from '../../project/rules/policy.js';
import type { TrajectoryEntry } from '../../project/trajectory/entry.js';
import { toolCallsIn } from '../../project/trajectory/tool-calls.js';
import type { Check } from '../runs/results.js';
import { type Candidate, candidatesIn, type EntryView, viewsMatching } from './candidates.js';
import {
  checksOf,
  describeCall,
  describeCalls,
  describeEnd,
  describePattern,
  type Failure,
  nearestCall,
  patternMismatches,
  type Trial,
} from './check.js';
import { owedCandidates, unexpectedCalls } from './other-calls.js';
import { bestPairing, orderedPairing, type Pairs } from './pairing.js';

type Candidates = readonly Candidate[];

/** The entry under which the candidate is the expected call, if it is. */
function fittingEntry(expected: ExpectedCall, candidate: Candidate): TrajectoryEntry | undefined {
  const views = viewsMatching(expected, candidate);
  const hasSucceeded = views.every(({ failure }) => !failure);
  return (expected.succeeded ?? hasSucceeded) === hasSucceeded ? views[0]?.entry : undefined;
}

/** A tool call that fits counts once. Requests that are named count each: two refunds are two, also from one function. */
function fittingEntries(expected: ExpectedCall, candidates: Candidates): TrajectoryEntry[] {
  const fitting = candidates.filter((candidate) => fittingEntry(expected, candidate));
  const isOwn = ({ call, views }: Candidate): boolean => views[0]?.entry.seq === call.entry.seq;
  const whole = new Set(fitting.filter(isOwn).map(({ call }) => call));
  return fitting
    .filter((candidate) => isOwn(candidate) || !whole.has(candidate.call))
    .flatMap((candidate) => fittingEntry(expected, candidate) ?? []);
}

function whyUnpaired(expected: ExpectedCall, candidates: Candidates, paired: Set<Candidate>): Failure {
  const wanted = `expected a call of ${describePattern(expected)}`;
  const anyCall = { ...expected, args: undefined, turn: undefined };
  const viewsIn = (some: Candidates): EntryView[] => some.flatMap((one) => viewsMatching(anyCall, one));
  const free = viewsIn(candidates.filter((candidate) => !paired.has(candidate)));
  const ends = new Map(free.map(({ entry, failure }) => [entry, failure ?? entry]));
  const near = nearestCall([...ends.keys()], (call) =>
    matchesCall(expected, call)
      ? [`it ${describeEnd(ends.get(call) ?? call)}`]
      : patternMismatches(expected, call),
  );
  if (near)
    return {
      reason: `${wanted}; the nearest is call ${near.call.seq}, but ${near.faults}`,
      calls: [near.call],
    };
  const sameTool = candidates.flatMap((one) => viewsMatching(anyCall, one)[0]?.entry ?? []);
  if (sameTool.length > 0) {
    return {
      reason: `${wanted}; other expected calls already account for ${describeCalls(sameTool)}`,
      calls: sameTool,
    };
  }
  const tools = [...new Set(candidates.map(({ call }) => call.entry.tool))];
  return {
    reason: `${wanted}; the agent called ${tools.length > 0 ? `only ${truncatedList(tools)}` : 'nothing'}`,
  };
}

function countFailure(expected: ExpectedCall, candidates: Candidates): Failure[] {
  if (!expected.times) return [];
  const { min, max = Number.POSITIVE_INFINITY } = expected.times;
  const found = fittingEntries(expected, candidates);
  if (found.length >= min && found.length <= max) return [];
  const bound = found.length < min ? `at least ${plural(min, 'call')}` : `at most ${plural(max, 'call')}`;
  const wanted = min === max ? plural(min, 'call') : bound;
  return [
    { reason: `expected ${wanted} of ${describePattern(expected)}, got ${found.length}`, calls: found },
  ];
}

function orderFailure(needed: readonly ExpectedCall[], inOrder: Pairs, candidates: Candidates): Failure[] {
  const late = needed[inOrder.size];
  const last = candidates[inOrder.get(inOrder.size - 1) ?? -1]?.views[0]?.entry;
  if (!late || !last) return [];
  const early = fittingEntries(late, candidates);
  const reason = `expected ${describePattern(late)} after ${describeCall(last)}, but it came only before: ${describeCalls(early)}`;
  return [{ reason, calls: [...early, last] }];
}

/** `calls`, `order` and `otherCalls`, which share one pairing of expected and real calls. */
export function expectedCallChecks({ case: { expect }, calls }: Trial): Check[] {
  const { calls: listed = [], order, otherCalls } = expect;
  if (listed.length === 0 && otherCalls === 'any') return [];
  const toolCalls = toolCallsIn(calls);
  const candidates = candidatesIn(toolCalls);
  const needed = listed.flatMap((expected) => Array<ExpectedCall>(expected.times?.min ?? 1).fill(expected));
  const fitting = candidates.map((candidate) =>
    needed.flatMap((expected, index) => (fittingEntry(expected, candidate) ? [index] : [])),
  );
  const counted = candidates.filter((one) =>
    listed.some((expected) => expected.times && fittingEntry(expected, one)),
  );
  const owed = owedCandidates(
    candidates.filter((_, index) => fitting[index]?.length),
    counted,
    otherCalls,
  );
  const isOwed = (index: number): boolean => owed.has(candidates[index] as Candidate);

  const anyOrder = bestPairing(fitting, isOwed);
  const isWhole = anyOrder.size === needed.length;
  const inOrder = order === 'listed' && isWhole ? orderedPairing(fitting, isOwed) : undefined;
  const pairs = inOrder?.size === needed.length ? inOrder : anyOrder;
  const paired = new Set([...pairs.values()].map((index) => candidates[index] as Candidate));

  const miscounted = new Set(listed.filter((expected) => countFailure(expected, candidates).length > 0));
  const unpaired = new Set(
    needed.filter((expected, index) => !pairs.has(index) && !miscounted.has(expected)),
  );
  const failures = [
    ...[...unpaired].map((expected) => whyUnpaired(expected, candidates, paired)),
    ...[...miscounted].flatMap((expected) => countFailure(expected, candidates)),
  ];
  const others = unexpectedCalls(toolCalls, [...paired, ...counted], otherCalls);
  const allowed = otherCalls === 'none' ? 'no other call' : 'no other call that changes anything';
  const extra =
    others.length > 0 ? [{ reason: `expected ${allowed}, got ${describeCalls(others)}`, calls: others }] : [];
  return [
    ...(listed.length > 0 ? checksOf('trajectory', 'calls', failures) : []),
    ...(inOrder ? checksOf('trajectory', 'order', orderFailure(needed, inOrder, candidates)) : []),
    ...(otherCalls === 'any' ? [] : checksOf('trajectory', 'otherCalls', extra)),
  ];
}
