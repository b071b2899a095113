import { sha256 } from '../../base/json/hash.js';
import { canonicalJson } from '../../base/json/value.js';
import { withoutPaths } from '../calls/arg-rules.js';
import type { Call } from '../calls/call.js';
import { resultOf } from '../calls/protocols.js';
import type { WireResponse } from '../calls/wire.js';

/** As much of a call as the state rule looks at. */
export type CallIdentity = Pick<
  Call,
  'upstream' | 'tool' | 'scopes' | 'rules' | 'key' | 'configName' | 'effect' | 'kind'
>;

/** A write that counts. `id` stands for its key together with its answer. */
export interface Write extends CallIdentity {
  id: number;
}

/** Ids are this large at most, so that a sum of them is exact. */
export const ID_RANGE = 2 ** 52;

export function callIdentityOf({
  upstream,
  tool,
  scopes,
  rules,
  key,
  configName,
  effect,
  kind,
}: Call): CallIdentity {
  return { upstream, tool, scopes, rules, key, configName, effect, kind };
}

/** An answer's status and body, less what `ignore` names. */
export function answerText({ protocol, rules }: Call, response: WireResponse): string {
  const { value, payload = value } = resultOf(protocol, response);
  return `${response.status} ${canonicalJson(withoutPaths(payload, rules.ignore))}`;
}

/** The write that this call and answer make, if it counts. With no answer, it may have happened, and nothing equals it. */
export function writeOf(call: Call, response: WireResponse | undefined): Write | undefined {
  if (call.effect === 'read') return undefined;
  if (response && response.status >= 400 && response.status < 500) return undefined;
  const result = response && call.protocol.resultOf?.(response);
  if (result?.isError || result?.isInterim) return undefined;
  const digest = sha256(`${call.key}\n${response ? answerText(call, response) : 'unanswered'}`);
  return { ...callIdentityOf(call), id: Number.parseInt(digest.slice(0, 13), 16) };
}

export function touches(write: CallIdentity, call: CallIdentity): boolean {
  if (write.upstream !== call.upstream || write.rules.touches?.has(call.tool) === false) return false;
  return write.rules.scope.every((name) => {
    const [written, asked] = [write.scopes.get(name), call.scopes.get(name)];
    return written === undefined || asked === undefined || written === asked;
  });
}

export function mustKeepOrder(a: CallIdentity, b: CallIdentity): boolean {
  return touches(a, b) || touches(b, a);
}
