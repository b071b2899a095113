import { type Leaf, leavesOf } from '../../base/json/leaves.js';
import { ExactNumber, isObject, type Json, type JsonObject, valueAt } from '../../base/json/value.js';
import type { Call, KeyParts } from '../calls/call.js';
import { keyOf } from '../calls/key.js';
import type { SecretNames } from '../secrets/names.js';
import { type FoundPlaceholder, findSupplied, PLACEHOLDER_PREFIX } from '../secrets/placeholder.js';
import type { Vault } from '../secrets/vault.js';

/** A place in a request where the recording has a credential that the user supplied. */
interface Slot extends FoundPlaceholder {
  path: Leaf['path'];
}

/** Each layout costs a lookup on a miss; a recording has a handful, unless its prompts quote credentials. */
const MAX_LAYOUTS = 200;

function withValue(value: Json, [step, ...rest]: Leaf['path'], text: string): Json {
  if (step === undefined) return text;
  if (Array.isArray(value))
    return value.with(Number(step), withValue(value[Number(step)] as Json, rest, text));
  return { ...(value as JsonObject), [step]: withValue(valueAt(value, step) as Json, rest, text) };
}

function withoutCredentials(keyed: KeyParts): KeyParts {
  const kept = Object.entries(keyed.headers).filter(
    ([, value]) => typeof value !== 'string' || !findSupplied(value),
  );
  return { ...keyed, headers: Object.fromEntries(kept) };
}

function withoutBodyType(keyed: KeyParts): KeyParts {
  const { 'content-type': _type, ...headers } = keyed.headers;
  return { ...keyed, headers };
}

/**
 * CI has no real key, and its stand-in (`test`) may look like nothing special. The recording knows where the
 * credential stood, so whatever stands there now takes its place.
 */
export class StandIns {
  /** Values that were recorded in plain under a name that is sometimes a secret's. */
  readonly recordedInPlain = new Set<string>();
  private readonly layouts = new Map<string, Slot[]>();
  /** An imported call may lack headers that its client sends: its credentials, or its body's type. */
  private readonly importedKeys = new Set<string>();

  constructor(private readonly names: SecretNames) {}

  note({ key, keyed, request }: Call, imported: boolean): void {
    if (imported) this.importedKeys.add(key);
    this.notePlainValues(keyed.query, 'query');
    this.notePlainValues(keyed.body, 'query');
    this.notePlainValues(keyed.headers, 'header');
    const inHeaders = request.headers.some(([, value]) => value.includes(PLACEHOLDER_PREFIX));
    if (this.layouts.size >= MAX_LAYOUTS) return;
    if (
      !inHeaders &&
      !request.target.includes(PLACEHOLDER_PREFIX) &&
      !request.body.includes(PLACEHOLDER_PREFIX)
    )
      return;
    const slots = leavesOf(keyed).flatMap(({ path, value }) => {
      const found = typeof value === 'string' ? findSupplied(value) : undefined;
      return found ? [{ ...found, path }] : [];
    });
    if (slots.length > 0) this.layouts.set(JSON.stringify(slots), slots);
  }

  private notePlainValues(fields: Json, place: 'query' | 'header'): void {
    if (Array.isArray(fields)) for (const item of fields) this.notePlainValues(item, place);
    if (!isObject(fields)) return;
    for (const name in fields) {
      const value = fields[name] as Json;
      if (typeof value !== 'string') this.notePlainValues(value, place);
      else if (this.names.kindOf(name, place) !== 'none') this.recordedInPlain.add(value);
    }
  }

  /** The recorded key that this call has once its stand-ins are placeholders. The vault learns them. */
  keyFor({ upstream, keyed }: Call, vault: Vault, isRecorded: (key: string) => boolean): string | undefined {
    for (const slots of this.layouts.values()) {
      const found = slots.flatMap((slot) => {
        const sent = valueAt(keyed, ...slot.path);
        // A secret that is a number was recorded as text.
        const text = typeof sent === 'number' || sent instanceof ExactNumber ? String(sent) : sent;
        if (typeof text !== 'string' || text.includes(PLACEHOLDER_PREFIX)) return [];
        const fits =
          text.length >= slot.before.length + slot.after.length &&
          text.startsWith(slot.before) &&
          text.endsWith(slot.after);
        return fits
          ? [{ ...slot, value: text.slice(slot.before.length, text.length - slot.after.length) }]
          : [];
      });
      if (found.length === 0) continue;
      const filled = found.reduce<Json>(
        (current, { path, name, before, value, after }) =>
          withValue(current, path, before + vault.wouldSupply(upstream, name, value) + after),
        keyed,
      );
      const key = keyOf(upstream, filled as KeyParts);
      if (!isRecorded(key)) continue;
      for (const { name, value } of found) vault.supply(upstream, name, value);
      return key;
    }
    if (this.importedKeys.size === 0) return undefined;
    const bare = withoutCredentials(keyed);
    return [bare, withoutBodyType(keyed), withoutBodyType(bare)]
      .map((form) => keyOf(upstream, form))
      .find((key) => this.importedKeys.has(key));
  }
}
