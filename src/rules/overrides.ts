import { bodyValue } from '../calls/body.js';
import { type Header, headerValue, NO_BYTES, type WireResponse } from '../calls/wire.js';
import type { Override } from '../config/rules.js';
import { asText, isObject, type Json, setField, stringifyJson, valueAt } from '../json/value.js';
import { matchesCall, type NamedCall } from './policy.js';

/** The overrides of one session, with how often each has applied. */
export class Overrides {
  private readonly used = new Map<Override, number>();

  constructor(private readonly overrides: readonly Override[]) {}

  /** The first that matches and is not used up. */
  take(call: NamedCall): Override | undefined {
    const isLeft = (override: Override): boolean =>
      (this.used.get(override) ?? 0) < (override.times ?? Number.POSITIVE_INFINITY);
    const override = this.overrides.find((candidate) => isLeft(candidate) && matchesCall(candidate, call));
    if (override) this.used.set(override, (this.used.get(override) ?? 0) + 1);
    return override;
  }

  /** For a call that goes on in a further request. */
  giveBack(override: Override): void {
    this.used.set(override, (this.used.get(override) ?? 1) - 1);
  }
}

export function responseFor({ status, headers = {}, body }: NonNullable<Override['respond']>): WireResponse {
  const given: Header[] = Object.entries(headers).filter(
    ([name]) => !/^(content-length|transfer-encoding)$/i.test(name),
  );
  if (body === undefined) return { status, headers: given, body: NO_BYTES };
  const type = typeof body === 'string' ? 'text/plain; charset=utf-8' : 'application/json';
  return {
    status,
    headers: headerValue(given, 'content-type') ? given : [...given, ['content-type', type]],
    body: Buffer.from(asText(body)),
  };
}

/** A JSON merge patch (null removes a field). An object over a list patches it by index, so one item can change. */
export function mergePatch(target: Json | undefined, patch: Json): Json {
  if (!isObject(patch)) return patch;
  if (Array.isArray(target) && Object.keys(patch).every((key) => /^\d{1,6}$/.test(key))) {
    const patched = [...target];
    for (const [index, change] of Object.entries(patch))
      patched[Math.min(Number(index), patched.length)] = mergePatch(target[Number(index)], change);
    return patched;
  }
  const merged = isObject(target) ? { ...target } : {};
  for (const [key, change] of Object.entries(patch)) {
    if (change === null) delete merged[key];
    else setField(merged, key, mergePatch(valueAt(target, key), change));
  }
  return merged;
}

export function patched(response: WireResponse, patch: Json): WireResponse {
  const result = mergePatch(bodyValue(response.body, response.headers), patch);
  return {
    status: response.status,
    headers: response.headers,
    body: Buffer.from(typeof result === 'string' ? result : stringifyJson(result)),
  };
}
