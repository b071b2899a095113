import { preview } from '../../base/json/differences.js';
import { firstNames } from '../../base/json/large.js';
import { asText, isObject, type Json, valueAt } from '../../base/json/value.js';
import { truncatedList } from '../../base/text/figures.js';
import type { Case } from '../../project/config/cases.js';
import type { CallPattern } from '../../project/config/rules.js';
import { matches, type Pattern, type Typing } from '../../project/rules/matcher.js';
import type { TrajectoryEntry } from '../../project/trajectory/entry.js';
import { accepted, succeeded } from '../../project/trajectory/entry.js';
import type { Check } from '../runs/results.js';
import type { Slot, TrialRecord } from '../runs/trial.js';

/** One trial, as every layer sees it. */
export interface Trial {
  slot: Slot;
  case: Case;
  record: TrialRecord;
  trajectory: TrajectoryEntry[];
  /** The trajectory's tool calls and the requests made for them. `toolCallsIn` gives each call once. */
  calls: TrajectoryEntry[];
  /** What it changed in its workspace. */
  readDiff(): string;
}

export interface Failure {
  reason: string;
  calls?: readonly TrajectoryEntry[];
}

/** A failed check for each failure, or one that passed. */
export function checksOf(layer: Check['layer'], name: string, failures: readonly Failure[]): Check[] {
  if (failures.length === 0) return [{ layer, name, passed: true }];
  return failures.map(({ reason, calls = [] }) => ({
    layer,
    name,
    passed: false,
    reason,
    seq: calls.map(({ seq }) => seq),
  }));
}

export function describePattern({ tool, upstream, args, turn }: CallPattern): string {
  const name = tool === undefined ? 'any tool' : asText(tool);
  const when = turn === undefined ? '' : ` in turn ${preview(turn)}`;
  return `${name}${upstream ? ` on ${upstream}` : ''}${args === undefined ? '' : ` with ${preview(args, 120)}`}${when}`;
}

export function describeCall({ seq, tool, args }: TrajectoryEntry): string {
  return `call ${seq} (${tool}${firstNames(args, 1).length > 0 ? ` ${preview(args, 120)}` : ''})`;
}

export function describeCalls(calls: readonly TrajectoryEntry[]): string {
  return truncatedList(calls.map(describeCall), 3);
}

/** How a call that did not succeed ended. */
export function describeEnd(call: TrajectoryEntry): string {
  const { outcome, status, isError, result } = call;
  if (outcome === 'blocked' || outcome === 'unrecorded' || outcome === 'dropped') return `was ${outcome}`;
  if (outcome === 'failed' || status === null) return 'got no answer';
  if (call.pending) return 'started a task whose result was never fetched';
  if (accepted(call) && !succeeded(call)) return `was answered with a failure: ${preview(result, 120)}`;
  return isError ? 'was answered with an error' : `was answered ${status}`;
}

/** The innermost places at which a value departs from a pattern: "total: expected 5, got 7". */
export function mismatches(
  pattern: Pattern,
  value: Json | undefined,
  path: string,
  typing: Typing = 'strict',
): string[] {
  if (matches(pattern, value, typing)) return [];
  if (Array.isArray(pattern) && Array.isArray(value) && pattern.length === value.length) {
    return pattern.flatMap((item, index) => mismatches(item, value[index], `${path}[${index}]`, typing));
  }
  if (isObject(pattern) && isObject(value) && !Object.keys(pattern).some((key) => key.startsWith('$'))) {
    return Object.entries(pattern).flatMap(([key, inner]) =>
      mismatches(inner, valueAt(value, key), `${path}.${key}`, typing),
    );
  }
  return [
    `${path}: expected ${preview(pattern, 120)}, got ${value === undefined ? 'nothing' : preview(value, 160)}`,
  ];
}

/** How a call of the right tool departs from a pattern's turn and args. */
export function patternMismatches({ turn, args = {} }: CallPattern, call: TrajectoryEntry): string[] {
  const isInTurn = turn === undefined || matches(turn, call.turn ?? 0);
  return [
    ...(isInTurn ? [] : [`it came in turn ${call.turn ?? 0}`]),
    ...mismatches(args, call.args, 'args', 'text'),
  ];
}

/** Of the entries at fault, those whose parent is not: a tool call is at fault once. */
export function outermost(calls: readonly TrajectoryEntry[]): TrajectoryEntry[] {
  const seqs = new Set(calls.map(({ seq }) => seq));
  return calls.filter(({ via, parent }) => via || parent === undefined || !seqs.has(parent));
}

/** Of several calls, the one that comes closest, with what is wrong with it. */
export function nearestCall(
  calls: readonly TrajectoryEntry[],
  faultsOf: (call: TrajectoryEntry) => string[],
): { call: TrajectoryEntry; faults: string } | undefined {
  const [best] = calls
    .map((call) => ({ call, faults: faultsOf(call) }))
    .sort((a, b) => a.faults.length - b.faults.length);
  return best && { call: best.call, faults: truncatedList(best.faults, 3, '; ') };
}
