import { hashJson, sha256 } from '../../base/json/hash.js';
import { withoutPaths } from '../calls/arg-rules.js';
import type { Call } from '../calls/call.js';
import { resultOf } from '../calls/protocols.js';
import type { WireResponse } from '../calls/wire.js';

/** As much of a call as the state rule looks at. */
export type CallIdentity = Pick<
  Call,
  'upstream' | 'tool' | 'scopes' | 'rules' | 'key' | 'configName' | 'effect' | 'kind' | 'protocol'
>;

/** A write that counts. `id` stands for its key together with its answer. */
export interface Write extends CallIdentity {
  id: number;
}

/** Ids are this large at most, so that a sum of them is exact. */
export const ID_RANGE = 2 ** 52;
/** The API turned the request down before it acted. A declined card (402) or a conflict (409) may leave a trace. */
const REFUSED_UNTOUCHED = new Set([400, 401, 403, 404, 405, 415, 422, 429]);

export const isRefusedUntouched = (status: number): boolean => REFUSED_UNTOUCHED.has(status);

export function callIdentityOf({
  upstream,
  tool,
  scopes,
  rules,
  key,
  configName,
  effect,
  kind,
  protocol,
}: Call): CallIdentity {
  return { upstream, tool, scopes, rules, key, configName, effect, kind, protocol };
}

/** A model words its reply anew each time, and a handshake says nothing about what writes change. */
export function isAboutData({ kind, protocol, tool }: CallIdentity): boolean {
  return kind === 'tool' || protocol.readsData?.(tool) === true;
}

/** The hash of a call's key with its answer's status and body, less what `ignore` and `volatile` name. */
export function answerDigest({ key, protocol, rules }: Call, response: WireResponse): string {
  const { value, payload = value } = resultOf(protocol, response);
  const uncompared = [...rules.ignore, ...rules.volatile.map((path) => ['**', ...path])];
  return hashJson(withoutPaths(payload, uncompared), `${key}\n${response.status} `);
}

/** The write that this call and answer make, if it counts. With no answer, it may have happened, and nothing equals it. */
export function writeOf(call: Call, response: WireResponse | undefined): Write | undefined {
  if (call.effect === 'read') return undefined;
  if (response && (REFUSED_UNTOUCHED.has(response.status) || call.protocol.resultOf?.(response).isInterim))
    return undefined;
  const digest = response ? answerDigest(call, response) : sha256(`${call.key}\nunanswered`);
  return { ...callIdentityOf(call), id: Number.parseInt(digest.slice(0, 13), 16) };
}

/** Calls of one realm share a state: all tool upstreams do, unless one is `isolated`. No write changes a model. */
export function realmOf({ kind, upstream, rules }: CallIdentity): string {
  if (kind === 'model') return 'a model';
  return rules.isIsolated ? upstream : '';
}

export function touches(write: CallIdentity, call: CallIdentity): boolean {
  if (realmOf(write) !== realmOf(call) || write.rules.touches?.has(call.tool) === false) return false;
  return write.rules.scope.every((name) => {
    const [written, asked] = [write.scopes.get(name), call.scopes.get(name)];
    return written === undefined || asked === undefined || written === asked;
  });
}

export function mustKeepOrder(a: CallIdentity, b: CallIdentity): boolean {
  return touches(a, b) || touches(b, a);
}
