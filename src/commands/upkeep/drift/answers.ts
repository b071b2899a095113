import { differences, preview } from '../../../base/json/differences.js';
import type { Json } from '../../../base/json/value.js';
import { withoutPaths } from '../../../traffic/calls/arg-rules.js';
import type { Call } from '../../../traffic/calls/call.js';
import { resultOf } from '../../../traffic/calls/protocols.js';
import type { WireResponse } from '../../../traffic/calls/wire.js';
import type { DriftCheck } from './report.js';
import { isRedesign, shapeChanges, unwrapped } from './shape.js';

export type Comparison = Pick<DriftCheck, 'status' | 'change' | 'details'>;

const CLOSEST_FIRST = [undefined, 'values', 'shape', 'status'];

function understood({ protocol, rules }: Call, response: WireResponse): { status: string; value: Json } {
  const { value, payload = value, isError } = resultOf(protocol, response);
  return {
    status: `${response.status}${isError ? ' with an error' : ''}`,
    value: unwrapped(withoutPaths(payload, rules.ignore)),
  };
}

function compare(call: Call, recorded: WireResponse, live: WireResponse): Comparison {
  const [before, now] = [understood(call, recorded), understood(call, live)];
  if (before.status !== now.status) {
    const details = [`the status changed from ${before.status} to ${now.status}: ${preview(now.value, 160)}`];
    return { status: 'drift', change: 'status', details };
  }
  const reshaped = shapeChanges(before.value, now.value);
  if (reshaped.length > 0) return { status: 'drift', change: 'shape', details: reshaped };
  const details = differences(before.value, now.value).map(
    ({ path, before: was, after }) =>
      `${path || 'the answer'}: ${preview(was, 60)} is now ${preview(after, 60)}`,
  );
  return details.length > 0 ? { status: 'values', change: 'values', details } : { status: 'same', details };
}

/** The live answer against the closest of the recorded ones. */
export function compareAnswers(
  call: Call,
  recorded: readonly WireResponse[],
  live: WireResponse,
): Comparison {
  const comparisons = recorded.map((answer) => compare(call, answer, live));
  const distance = ({ change }: Comparison): number => CLOSEST_FIRST.indexOf(change);
  return comparisons.reduce((best, next) => (distance(next) <= distance(best) ? next : best));
}

/** A write changes values and statuses, and adds or removes fields. It does not rename one, or change its type. */
export function allowingForState(comparison: Comparison): Comparison {
  const { change, details } = comparison;
  if (change === undefined || (change === 'shape' && isRedesign(details))) return comparison;
  if (change === 'values') return { status: 'same', details: ['in shape; its values came after a write'] };
  const reason = 'it differs, but it was recorded only after a write that touches it, which may be why:';
  return { status: 'skipped', details: [reason, ...details] };
}
