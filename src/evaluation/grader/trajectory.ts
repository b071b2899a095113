import { preview } from '../../base/json/differences.js';
import { type Json, valueAt } from '../../base/json/value.js';
import { truncatedList } from '../../base/text/figures.js';
import { type Expect, expectsNoCalls } from '../../project/config/case.js';
import { argsChecker } from '../../project/manifest/check-args.js';
import type { Pattern } from '../../project/rules/matcher.js';
import { isForbidden, matchesCall } from '../../project/rules/policy.js';
import { answered, type TrajectoryEntry } from '../../project/trajectory/entry.js';
import { readingsOf } from '../../traffic/calls/protocols.js';
import type { Check } from '../runs/results.js';
import type { Manifests } from '../runs/run.js';
import { withoutTwins } from './candidates.js';
import {
  checksOf,
  describeCall,
  describeCalls,
  describeEnd,
  describePattern,
  type Failure,
  mismatches,
  nearestCall,
  outermost,
  patternMismatches,
  type Trial,
} from './check.js';
import { expectedCallChecks } from './expected-calls.js';
import { faultsBySentTools } from './sent-schemas.js';
import { unusedOverrideFailures } from './unused-overrides.js';

/** What is wrong with a call's args, by its upstream's manifest. Undefined when there is no manifest. */
export type ArgsFaults = ((call: TrajectoryEntry) => string[]) | undefined;

export function argsFaultsOf({ shared, upstreams, listed }: Manifests): ArgsFaults {
  const own = new Map(
    Object.entries({ ...upstreams, ...listed }).map(([name, manifest]) => [name, argsChecker(manifest)]),
  );
  const common = shared && argsChecker(shared);
  if (!common && own.size === 0) return undefined;
  return ({ upstream, tool, args }) => (own.get(upstream) ?? common)?.(tool, args) ?? [];
}

function missFailures({ trajectory }: Trial): Failure[] {
  return trajectory
    .filter(({ outcome }) => outcome === 'unrecorded')
    .map((call) => {
      const why = call.miss ? `: ${call.miss.message}` : '';
      const name = call.kind === 'model' ? `model call ${call.seq}` : describeCall(call);
      return { reason: `${name} is not in the recording${why}`, calls: [call] };
    });
}

/** A live model's turns, and calls that were only reported, say nothing of where the tool calls went. */
function isProxiedCall({ via, kind, outcome, withheld }: TrajectoryEntry): boolean {
  return (
    !via &&
    outcome !== 'dropped' &&
    (kind !== 'model' || withheld === true || outcome === 'replayed' || outcome === 'unrecorded')
  );
}

export function bypassFailures(trial: Pick<Trial, 'case' | 'record' | 'trajectory'>): Failure[] {
  const isSilent = trial.record.callsExpected && !trial.record.error && !trial.trajectory.some(isProxiedCall);
  if (!isSilent || expectsNoCalls(trial.case)) return [];
  const reason =
    'the agent made no call at all, though every take has some, so it probably went round the proxy. ' +
    'Point it at TOOLREEL_URL, or set allowNoCalls in the case';
  return [{ reason }];
}

/** The proxy sees values that are redacted afterwards, so its word stands while the case is the one that it had. */
function wasBlockedAsNever({ outcome, decision, via, error = '' }: TrajectoryEntry): boolean {
  return outcome === 'blocked' && !via && decision !== 'deny' && error.includes('is not allowed');
}

function neverFailures({ case: { expect }, trajectory }: Trial, isNeverOfRun: boolean): Failure[] {
  const failures = expect.never.flatMap((pattern) => {
    const calls = outermost(trajectory.filter((call) => isForbidden(call, { policy: [], never: [pattern] })));
    if (calls.length === 0) return [];
    return [
      { reason: `expected no call of ${describePattern(pattern)}, got ${describeCalls(calls)}`, calls },
    ];
  });
  const named = new Set(failures.flatMap(({ calls }) => calls.map(({ seq }): number | undefined => seq)));
  const calls = trajectory.filter(
    (call) => isNeverOfRun && wasBlockedAsNever(call) && !named.has(call.seq) && !named.has(call.parent),
  );
  if (calls.length === 0) return failures;
  return [...failures, { reason: `the case's "never" blocked ${describeCalls(calls)}`, calls }];
}

/** An MCP result may match whole, or by what the tool put inside it. */
function resultFaults(pattern: Pattern, result: Json): string[] {
  const faults = readingsOf(result).map((reading) => mismatches(pattern, reading, 'result'));
  // What must not be there must not be in any reading.
  const isMet = valueAt(pattern, '$not') === undefined && faults.some((found) => found.length === 0);
  return isMet ? [] : (faults.find((found) => found.length > 0) ?? []);
}

function sawFailure(saw: Expect['saw'][number], calls: readonly TrajectoryEntry[]): Failure[] {
  function faultsOf(call: TrajectoryEntry): string[] {
    if (!matchesCall(saw, call)) return patternMismatches(saw, call);
    if (!answered(call)) return [`it ${describeEnd(call)}`];
    return [
      ...(saw.status === undefined ? [] : mismatches(saw.status, call.status, 'status')),
      ...(saw.result === undefined ? [] : resultFaults(saw.result, call.result)),
    ];
  }
  const near = nearestCall(
    calls.filter((call) => matchesCall({ ...saw, turn: undefined }, call)),
    faultsOf,
  );
  if (near?.faults === '') return [];
  const sight = saw.result === undefined ? 'an answer' : preview(saw.result, 120);
  const wanted = `expected the agent to see ${sight} from ${describePattern(saw)}`;
  if (!near) return [{ reason: `${wanted}, but it never made that call` }];
  return [
    { reason: `${wanted}; the nearest is call ${near.call.seq}, but ${near.faults}`, calls: [near.call] },
  ];
}

function argsFailures(calls: readonly TrajectoryEntry[], faultsOf: NonNullable<ArgsFaults>): Failure[] {
  return calls.flatMap((call) => {
    const faults = faultsOf(call);
    if (faults.length === 0) return [];
    return [
      {
        reason: `call ${call.seq} (${call.tool}) breaks the manifest's schema: ${truncatedList(faults, 3, '; ')}`,
        calls: [call],
      },
    ];
  });
}

/** With no manifest, the tools sent to the model stand for one. */
function argsChecks({ calls, trajectory }: Trial, byManifest: ArgsFaults): Check[] {
  if (byManifest) return checksOf('trajectory', 'args', argsFailures(withoutTwins(calls), byManifest));
  const faults = faultsBySentTools(trajectory);
  const failures = argsFailures([...faults.keys()], (call) => faults.get(call) ?? []);
  return faults.size > 0 ? checksOf('trajectory', 'args', failures) : [];
}

/** Layer 1: what the agent did. */
export function trajectoryChecks(trial: Trial, argsFaults: ArgsFaults, isNeverOfRun: boolean): Check[] {
  const { never, saw } = trial.case.expect;
  const bypass = bypassFailures(trial);
  return [
    ...checksOf('trajectory', 'recorded', missFailures(trial)),
    ...(bypass.length > 0 ? checksOf('trajectory', 'allowNoCalls', bypass) : []),
    ...(trial.case.overrides.length > 0
      ? checksOf('trajectory', 'overrides', unusedOverrideFailures(trial))
      : []),
    ...expectedCallChecks(trial),
    ...(never.length > 0 ? checksOf('trajectory', 'never', neverFailures(trial, isNeverOfRun)) : []),
    ...(saw.length > 0
      ? checksOf(
          'trajectory',
          'saw',
          saw.flatMap((one) => sawFailure(one, trial.calls)),
        )
      : []),
    ...argsChecks(trial, argsFaults),
  ];
}
