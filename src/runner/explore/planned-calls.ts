import type { Call } from '../../traffic/calls/call.js';
import { decodeEscapes } from '../../traffic/calls/pairs.js';
import { idSegmentsIn } from '../../traffic/calls/path-ids.js';
import { resultOf } from '../../traffic/calls/protocols.js';
import { headerValue, splitTarget, type WireResponse } from '../../traffic/calls/wire.js';
import { nounIn } from '../../traffic/values/vocabulary.js';
import type { PlannedCall, WitnessedCall } from './guess/clues.js';

/** The call has no tool but its method and path. */
export const isUnbound = ({ rules, tool }: Call): boolean => rules.name === '' && /^[A-Z]+ \//.test(tool);

/** With no manifest, `GET /orders/7` is read as the tool `GET /orders/{order_id}`. */
export function plannedCallOf(call: Call): PlannedCall {
  const { upstream, tool, args, request } = call;
  if (!isUnbound(call)) return { upstream, tool, args };
  const values = new Map<string, string>();
  const segments = splitTarget(request.target)[0].split('/');
  const areIds = idSegmentsIn(request.method, segments);
  const route = segments.map((segment, at, all) => {
    if (!areIds[at]) return segment;
    const plain = `${nounIn(all[at - 1] as string)}_id`;
    const name = values.has(plain) || Object.hasOwn(args, plain) ? `${plain}_${at}` : plain;
    values.set(name, decodeEscapes(segment));
    return `{${name}}`;
  });
  return {
    upstream,
    tool: `${request.method} ${route.join('/')}`,
    args: { ...Object.fromEntries(values), ...args },
  };
}

/** Undefined for a refusal: its values lead nowhere. */
export function witnessedCallOf(call: Call, response: WireResponse): WitnessedCall | undefined {
  const { value, payload = value, isError } = resultOf(call.protocol, response);
  if (response.status >= 400 || isError) return undefined;
  return { ...plannedCallOf(call), answer: payload, link: headerValue(response.headers, 'link') };
}
