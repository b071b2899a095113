import { mergePatch } from '../../base/json/merge-patch.js';
import { asText, type Json, stringifyJson } from '../../base/json/value.js';
import type { Override } from '../../project/config/rules.js';
import type { NamedCall } from '../../project/rules/call-names.js';
import { matchesCall } from '../../project/rules/policy.js';
import { bodyValue } from './body.js';
import { type Header, headerValue, NO_BYTES, type WireResponse } from './wire.js';

/** The overrides of one session, with how often each has applied. */
export class Overrides {
  private readonly used = new Map<Override, number>();

  constructor(private readonly overrides: readonly Override[]) {}

  /** The first that matches and is not used up. */
  take(call: NamedCall): Override | undefined {
    if (this.overrides.length === 0) return undefined;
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

export function patched(response: WireResponse, patch: Json): WireResponse {
  const result = mergePatch(bodyValue(response.body, response.headers), patch);
  return {
    status: response.status,
    headers: response.headers,
    body: Buffer.from(typeof result === 'string' ? result : stringifyJson(result)),
  };
}
