import { plural, truncatedList } from '../../base/text/figures.js';
import type { ExpectedCall } from '../../project/config/case.js';
import { matchesCall } from '../../project/rules/policy.js';
import { accepted, succeeded, type TrajectoryEntry } from '../../project/trajectory/entry.js';
import type { Check } from '../runs/results.js';
import {
  checksOf,
  describeCall,
  describeCalls,
  describeEnd,
  describePattern,
  type Failure,
  mismatches,
  nearestCall,
  type Trial,
} from './check.js';
import { bestPairing, orderedPairing, type Pairs } from './pairing.js';

type Calls = readonly TrajectoryEntry[];

function fits(expected: ExpectedCall, call: TrajectoryEntry): boolean {
  return matchesCall(expected, call) && (expected.succeeded ?? succeeded(call)) === succeeded(call);
}

function whyUnpaired(expected: ExpectedCall, calls: Calls, paired: Set<TrajectoryEntry>): Failure {
  const wanted = `expected a call of ${describePattern(expected)}`;
  const sameTool = calls.filter((call) => matchesCall({ ...expected, args: undefined }, call));
  const near = nearestCall(
    sameTool.filter((call) => !paired.has(call)),
    (call) =>
      matchesCall(expected, call)
        ? [`it ${describeEnd(call)}`]
        : mismatches(expected.args ?? {}, call.args, 'args', 'text'),
  );
  if (near)
    return {
      reason: `${wanted}; the nearest is call ${near.call.seq}, but ${near.faults}`,
      calls: [near.call],
    };
  if (sameTool.length > 0) {
    return {
      reason: `${wanted}; other expected calls already account for ${describeCalls(sameTool)}`,
      calls: sameTool,
    };
  }
  const tools = [...new Set(calls.map(({ tool }) => tool))];
  return {
    reason: `${wanted}; the agent called ${tools.length > 0 ? `only ${truncatedList(tools)}` : 'nothing'}`,
  };
}

function countFailure(expected: ExpectedCall, calls: Calls): Failure[] {
  if (!expected.times) return [];
  const { min, max = Number.POSITIVE_INFINITY } = expected.times;
  const found = calls.filter((call) => fits(expected, call));
  if (found.length >= min && found.length <= max) return [];
  const bound = found.length < min ? `at least ${plural(min, 'call')}` : `at most ${plural(max, 'call')}`;
  const wanted = min === max ? plural(min, 'call') : bound;
  return [
    { reason: `expected ${wanted} of ${describePattern(expected)}, got ${found.length}`, calls: found },
  ];
}

function orderFailure(needed: readonly ExpectedCall[], inOrder: Pairs, calls: Calls): Failure[] {
  const late = needed[inOrder.size];
  const last = calls[inOrder.get(inOrder.size - 1) ?? -1];
  if (!late || !last) return [];
  const early = calls.filter((call) => fits(late, call));
  const reason = `expected ${describePattern(late)} after ${describeCall(last)}, but it came only before: ${describeCalls(early)}`;
  return [{ reason, calls: [...early, last] }];
}

/** `calls`, `order` and `otherCalls`, which share one pairing of expected and real calls. */
export function expectedCallChecks({ case: { expect }, calls }: Trial): Check[] {
  const { calls: listed = [], order, otherCalls } = expect;
  if (listed.length === 0 && otherCalls === 'any') return [];
  const needed = listed.flatMap((expected) => Array<ExpectedCall>(expected.times?.min ?? 1).fill(expected));
  const fitting = calls.map((call) =>
    needed.flatMap((expected, index) => (fits(expected, call) ? [index] : [])),
  );
  // A call that `otherCalls` forbids, unless an expected call accounts for it.
  const owed = calls.map((call) => {
    if (otherCalls === 'any' || listed.some((expected) => expected.times && fits(expected, call)))
      return false;
    return otherCalls === 'none' || (call.effect !== 'read' && accepted(call));
  });
  const isOwed = (index: number): boolean => owed[index] === true;

  const anyOrder = bestPairing(fitting, isOwed);
  const isWhole = anyOrder.size === needed.length;
  const inOrder = order === 'listed' && isWhole ? orderedPairing(fitting, isOwed) : undefined;
  const pairs = inOrder?.size === needed.length ? inOrder : anyOrder;
  const paired = new Set([...pairs.values()].map((index) => calls[index] as TrajectoryEntry));

  const miscounted = new Set(listed.filter((expected) => countFailure(expected, calls).length > 0));
  const unpaired = new Set(
    needed.filter((expected, index) => !pairs.has(index) && !miscounted.has(expected)),
  );
  const failures = [
    ...[...unpaired].map((expected) => whyUnpaired(expected, calls, paired)),
    ...[...miscounted].flatMap((expected) => countFailure(expected, calls)),
  ];
  const others = calls.filter((call, index) => isOwed(index) && !paired.has(call));
  const allowed = otherCalls === 'none' ? 'no other call' : 'no other call that changes anything';
  const extra =
    others.length > 0 ? [{ reason: `expected ${allowed}, got ${describeCalls(others)}`, calls: others }] : [];
  return [
    ...(listed.length > 0 ? checksOf('trajectory', 'calls', failures) : []),
    ...(inOrder ? checksOf('trajectory', 'order', orderFailure(needed, inOrder, calls)) : []),
    ...(otherCalls === 'any' ? [] : checksOf('trajectory', 'otherCalls', extra)),
  ];
}
