import { findName } from '../../base/json/large.js';
import { isObject, type JsonObject } from '../../base/json/value.js';
import type { Call } from './call.js';
import { isIdempotencyHeader } from './headers.js';
import { keyOf } from './key.js';
import type { Header } from './wire.js';

const IDEMPOTENCY_FIELD = /^(?:idempoten(?:cy|ce)[-_]?(?:key|token|id)|Client(?:Request)?Token)$/i;

export const isIdempotencyField = (name: string): boolean => IDEMPOTENCY_FIELD.test(name);

export function idempotencyKeyIn(headers: readonly Header[], args: JsonObject): string | undefined {
  const header = headers.find(([name]) => isIdempotencyHeader(name));
  const value = header?.[1] ?? args[findName(args, isIdempotencyField) ?? ''];
  return value && !isObject(value) ? String(value) : undefined;
}

/**
 * The idempotency keys of one session or one take. Their values differ from run to run, so a match key holds only
 * whether one is used again, and whose it was. Three equal payments under the keys a, b and a are the payment, the
 * payment, and "a retry of the first".
 */
export class IdempotencyKeys {
  private readonly firstUses = new Map<string, { key: string; ordinal: number }>();
  /** By match key: under how many idempotency keys that write was sent. */
  private readonly counts = new Map<string, number>();

  /** Takes note of a call that reaches the API or its recording, and gives it back with the key that it has there. */
  note(call: Call): Call {
    if (call.idempotencyKey === undefined) return call;
    const name = `${call.upstream} ${call.idempotencyKey}`;
    const first = this.firstUses.get(name);
    if (!first) {
      const ordinal = (this.counts.get(call.key) ?? 0) + 1;
      this.counts.set(call.key, ordinal);
      this.firstUses.set(name, { key: call.key, ordinal });
      return call;
    }
    const whose = first.key === call.key ? `attempt ${first.ordinal} at this write` : 'another write';
    return reusingIdempotencyKey(call, `of ${whose}`);
  }
}

/** The call, marked with whose idempotency key it uses again, if any. */
export function reusingIdempotencyKey(call: Call, whose: string | undefined): Call {
  if (whose === undefined) return call;
  const keyed = { ...call.keyed, reusesIdempotencyKey: whose };
  return { ...call, keyed, key: keyOf(call.upstream, keyed), exactKey: () => `${call.exactKey()} ${whose}` };
}
