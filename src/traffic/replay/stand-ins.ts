import { lazyPartsOf } from '../../base/json/large.js';
import { type Leaf, leavesOf } from '../../base/json/leaves.js';
import {
  ExactNumber,
  isObject,
  type Json,
  type JsonObject,
  oncePerItem,
  valueAt,
} from '../../base/json/value.js';
import type { Call, KeyParts } from '../calls/call.js';
import { keyOf } from '../calls/key.js';
import { editBase64 } from '../secrets/encoded-files.js';
import type { SuppliedSecret } from '../secrets/hidden.js';
import { userLoggedInBy } from '../secrets/login.js';
import type { SecretNames } from '../secrets/names.js';
import { findSupplied, PLACEHOLDER_PREFIX, replacePlaceholders } from '../secrets/placeholder.js';
import type { RecordedSecrets, Redactor } from '../secrets/redactor.js';
import type { Vault } from '../secrets/vault.js';
import type { Identities, Identity, IdentityPool } from './hidden/identities.js';
import { Recognition } from './hidden/recognition.js';
import { filledSlot, type HiddenSlot, hiddenSlotsOf, textsInGaps } from './hidden/slots.js';

/** Each layout costs a lookup on a miss; a recording has a handful, unless its prompts quote credentials. */
const MAX_LAYOUTS = 200;
/** Trying a text in a gap may take a slow hash. */
const MAX_GAPS = 64;
/** A secret has several readings only where takes of both format versions are replayed together. */
const MAX_READINGS = 32;

/** One way to read what a call has in a slot's gap. */
interface Reading {
  text: string;
  taken?: { secret: SuppliedSecret; identity: Identity };
}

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

function combinations<T>(choices: readonly T[][]): T[][] {
  return choices.reduce<T[][]>(
    (made, options) =>
      made.flatMap((start) => options.map((option) => [...start, option])).slice(0, MAX_READINGS),
    [[]],
  );
}

const placeOf = (upstream: string, { path, around }: HiddenSlot): string =>
  JSON.stringify([upstream, path, around]);
const poolNames = ({ pools }: HiddenSlot): string =>
  pools.map(({ upstream, name }) => `${upstream} ${name}`).join();

/** A call that missed, with the secrets that the recording does not know put back as they were sent. */
class SentCall {
  readonly keyed: KeyParts;
  private readonly restored = new Map<string, SuppliedSecret>();

  constructor(
    readonly call: Call,
    identities: Identities,
    private readonly vault: Vault,
  ) {
    const restore = (placeholder: string): string => {
      const secret = vault.suppliedFor(call.upstream, placeholder);
      if (!secret || identities.withAlias(call.upstream, placeholder)) return placeholder;
      this.restored.set(secret.value, secret);
      return secret.value;
    };
    const restoreIn = (text: string): string => replacePlaceholders(text, (found) => restore(found.text));
    this.keyed = leavesOf(call.keyed).reduce<Json>((keyed, { path, value }) => {
      if (typeof value !== 'string') return keyed;
      const sent = value.includes(PLACEHOLDER_PREFIX) ? restoreIn(value) : editBase64(value, restoreIn);
      return sent === value ? keyed : withValue(keyed, path, sent);
    }, call.keyed) as KeyParts;
  }

  textsIn(slot: HiddenSlot): string[] | undefined {
    const sent = valueAt(this.keyed, ...slot.path);
    // A secret that is a number was recorded as text.
    const text = typeof sent === 'number' || sent instanceof ExactNumber ? String(sent) : sent;
    return typeof text === 'string' ? textsInGaps(slot, text) : undefined;
  }

  /** The text as a secret of the pool. Undefined for a placeholder that the agent got from an answer. */
  secretIn(text: string, { upstream, name, role }: IdentityPool): SuppliedSecret | undefined {
    const known = this.restored.get(text) ?? this.vault.suppliedFor(this.call.upstream, text);
    if (!known && text.includes(PLACEHOLDER_PREFIX)) return undefined;
    const secret = { value: text, identity: text, ...known, upstream, name, role };
    if (role === 'value') return { ...secret, identity: secret.value, user: undefined };
    return role === 'password'
      ? { ...secret, user: known?.user ?? userLoggedInBy(this.call.request) }
      : secret;
  }
}

/**
 * In replay a secret may look like nothing special: CI's stand-in is `test`, or only a later call showed what the value
 * was. The recording knows where its hidden values stood, so whatever stands there now is tried as one of them.
 */
export class StandIns {
  /** Values that were recorded in plain under a name that is sometimes a secret's. */
  private readonly recordedInPlain = new Set<string>();
  private readonly layouts = new Map<string, HiddenSlot[]>();
  private readonly headersSeen = new Set<string>();
  /** For each place: the pools whose secrets stood there. Two variables in one place are two callers. */
  private readonly poolsByPlace = new Map<string, Set<string>>();
  /** An imported call may lack headers that its client sends: its credentials, or its body's type. */
  private readonly importedKeys = new Set<string>();

  constructor(
    private readonly names: SecretNames,
    private readonly identities: Identities,
  ) {}

  /** What a session's redactor needs. `mayGoLive` is true under `--reuse`. */
  forSession(mayGoLive: boolean): RecordedSecrets<Recognition> {
    return {
      recognizerFor: (provenance) => new Recognition(this.identities, provenance),
      recordedInPlain: mayGoLive ? undefined : this.recordedInPlain,
    };
  }

  note(call: Call, imported: boolean): void {
    const { upstream, key, keyed, request } = call;
    if (imported) this.importedKeys.add(key);
    this.notePlainValues(keyed.query, 'query');
    this.notePlainValues(keyed.body, 'query');
    this.notePlainValues(keyed.headers, 'header');
    if (this.layouts.size >= MAX_LAYOUTS) return;
    if (!request.target.includes(PLACEHOLDER_PREFIX) && !request.body.includes(PLACEHOLDER_PREFIX)) {
      // Most calls hide only their credential, in the same header as the calls before them.
      const inHeaders = `${upstream} ${JSON.stringify(keyed.headers)}`;
      if (!inHeaders.includes(PLACEHOLDER_PREFIX) || this.headersSeen.has(inHeaders)) return;
      this.headersSeen.add(inHeaders);
    }
    const slots = hiddenSlotsOf(call, this.identities);
    const layout = slots.map((slot) => placeOf(upstream, slot) + poolNames(slot)).join();
    const gaps = slots.reduce((count, { pools }) => count + pools.length, 0);
    if (gaps === 0 || gaps > MAX_GAPS || this.layouts.has(layout)) return;
    this.layouts.set(layout, slots);
    for (const slot of slots) {
      const place = placeOf(upstream, slot);
      this.poolsByPlace.set(place, (this.poolsByPlace.get(place) ?? new Set<string>()).add(poolNames(slot)));
    }
  }

  private readonly noteItem = {
    query: oncePerItem((item) => this.notePlainValues(item, 'query')),
    header: (item: Json): void => this.notePlainValues(item, 'header'),
  };

  private notePlainValues(fields: Json, place: 'query' | 'header'): void {
    if (Array.isArray(fields)) for (const item of fields) this.noteItem[place](item);
    if (!isObject(fields)) return;
    const parts = lazyPartsOf(fields);
    for (const { read } of parts ?? []) this.notePlainValues(read(), place);
    if (parts) return;
    for (const name in fields) {
      const value = fields[name] as Json;
      if (typeof value !== 'string') this.notePlainValues(value, place);
      else if (this.names.kindOf(name, place) !== 'none') this.recordedInPlain.add(value);
    }
  }

  private readingsOf(slot: HiddenSlot, sent: SentCall, recognition: Recognition): Reading[][] {
    const texts = sent.textsIn(slot);
    // The call may lack this slot, and still fit the others.
    if (!texts) return [[]];
    const mayGuess = this.poolsByPlace.get(placeOf(sent.call.upstream, slot))?.size === 1;
    const inGaps = slot.pools.map((pool, gap): Reading[] => {
      const text = texts[gap] as string;
      const secret = sent.secretIn(text, pool);
      const identities = secret ? recognition.candidates(pool, secret, mayGuess) : [];
      const taken = identities.map((identity) => ({
        text: identity.alias,
        taken: secret && { secret, identity },
      }));
      return taken.length > 0 ? taken : [{ text }];
    });
    return combinations(inGaps);
  }

  /** The recorded key that this call has once its secrets have the recording's placeholders. The session learns them. */
  keyFor(
    call: Call,
    { vault, recognizer }: Redactor<Recognition>,
    isRecorded: (key: string) => boolean,
  ): string | undefined {
    if (!recognizer) return undefined;
    const { upstream, keyed } = call;
    const sent = new SentCall(call, this.identities, vault);
    // An older take may have in plain what is hidden today. This key is never logged.
    if (sent.keyed !== keyed && isRecorded(keyOf(upstream, sent.keyed))) return keyOf(upstream, sent.keyed);
    for (const slots of this.layouts.values()) {
      for (const readings of combinations(slots.map((slot) => this.readingsOf(slot, sent, recognizer)))) {
        const taken = readings.flat().flatMap((reading) => reading.taken ?? []);
        if (taken.length === 0) continue;
        const filled = slots.reduce<Json>((current, slot, at) => {
          const texts = readings[at]?.map(({ text }) => text) ?? [];
          return texts.length > 0 ? withValue(current, slot.path, filledSlot(slot, texts)) : current;
        }, sent.keyed);
        const key = keyOf(upstream, filled as KeyParts);
        if (!isRecorded(key)) continue;
        for (const { secret, identity } of taken) {
          recognizer.note(identity.pool, secret, identity);
          vault.supply(secret, identity.alias);
        }
        return key;
      }
    }
    if (this.importedKeys.size === 0) return undefined;
    const bare = withoutCredentials(keyed);
    return [bare, withoutBodyType(keyed), withoutBodyType(bare)]
      .map((form) => keyOf(upstream, form))
      .find((key) => this.importedKeys.has(key));
  }
}
