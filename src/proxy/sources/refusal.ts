import type { Miss } from '../../project/trajectory/entry.js';
import type { Call, Refusal } from '../../traffic/calls/call.js';
import { headerValue, type WireResponse } from '../../traffic/calls/wire.js';
import type { Answer, AnswerFacts } from './source.js';

export function refusalResponse({ status, outcome, message }: Refusal): WireResponse {
  return {
    status,
    headers: [
      ['content-type', 'application/json'],
      ['x-toolreel-outcome', outcome],
      ['x-should-retry', 'false'],
    ],
    body: Buffer.from(JSON.stringify({ error: { type: outcome, message } })),
  };
}

/** The status that tells this client not to try again. Codex asks its model again after any but 400. */
export function finalStatusFor({ kind, request }: Call, status: number): number {
  return kind === 'model' && headerValue(request.headers, 'originator')?.startsWith('codex') ? 400 : status;
}

/** Toolreel's own refusal, in the form that the call's protocol has for one. */
export function refusalOf(call: Call, refusal: Refusal, facts?: Partial<AnswerFacts>): Answer {
  const given = call.protocol.refuse?.(refusal, call) ?? refusalResponse(refusal);
  const error = facts?.miss ? undefined : refusal.message;
  return { facts: { outcome: refusal.outcome, given, error, ...facts }, reply: given };
}

/** The agent hears nothing of what was recorded: that would give away the expected path. */
export function unrecorded(call: Call, miss: Miss): Answer {
  const message = `Toolreel has no recorded answer for this call to ${call.tool}, and does not call live APIs in replay. Do not retry it.`;
  return refusalOf(call, { status: finalStatusFor(call, 424), outcome: 'unrecorded', message }, { miss });
}
