import { sha256 } from '../../base/json/hash.js';
import { detached } from '../../base/processes/memory.js';
import { Copies } from './copies.js';
import { fingerprintOf } from './fingerprint.js';
import { fingerprintedPartOf, type HiddenValue, type SuppliedSecret } from './hidden.js';
import { Numbering } from './numbering.js';
import { issuedPlaceholder, PLACEHOLDER_PREFIX } from './placeholder.js';
import type { Provenance } from './provenance.js';

/** Tells which of a recording's hidden values a session's secret is. */
export interface Recognizer {
  /** The recording's placeholders. A secret that it does not know must not get one of them. */
  numbering: Numbering;
  placeholderFor(secret: SuppliedSecret): string | undefined;
}

interface Named {
  secret: SuppliedSecret;
  placeholder: string;
}

const keyOf = ({ upstream, name, role, identity }: SuppliedSecret): string =>
  role === 'value' ? ` ${identity}` : `${upstream} ${name} ${identity}`;

/** A value that was cut from a body must not keep that body in memory. */
function withOwnTexts(secret: SuppliedSecret): SuppliedSecret {
  const value = detached(secret.value);
  return { ...secret, value, identity: secret.identity === value ? value : detached(secret.identity) };
}

/** The secrets that one session has seen, and the placeholder of each. It lives in memory only. */
export class Vault {
  readonly copies = new Copies();
  private readonly placeholders = new Map<string, string>();
  private readonly issuedValues = new Map<string, string>();
  private readonly issuedCounts = new Map<string, number>();
  private readonly numbering: Numbering;
  private readonly supplied = new Map<string, Named>();
  private readonly secretsByPlaceholder = new Map<string, SuppliedSecret>();
  private readonly credentials = new Set<string>();
  /** By upstream and user: the passwords that were tried. */
  private readonly logins = new Map<string, Set<Named>>();
  /** Secrets that `describeNew` has not told of yet, or of which there is more to tell. */
  private readonly undescribed = new Set<Named>();

  constructor(
    private readonly provenance: Provenance,
    private readonly recognizer?: Recognizer,
  ) {
    this.numbering = new Numbering(recognizer?.numbering);
  }

  get hasIssued(): boolean {
    return this.issuedValues.size > 0;
  }

  placeholderOf(value: string): string | undefined {
    return this.placeholders.get(value);
  }

  isCredential(value: string): boolean {
    return this.credentials.has(value);
  }

  issuedAs(value: string): string | undefined {
    return this.issuedValues.get(value);
  }

  /** The value that the API handed out under this placeholder. */
  issuedFor(placeholder: string): string | undefined {
    return [...this.placeholders].findLast(([, known]) => known === placeholder)?.[0];
  }

  /** What the agent sent where this placeholder stands. */
  suppliedFor(upstream: string, placeholder: string): SuppliedSecret | undefined {
    const { secretsByPlaceholder } = this;
    return (
      secretsByPlaceholder.get(`${upstream} ${placeholder}`) ?? secretsByPlaceholder.get(` ${placeholder}`)
    );
  }

  /** The secrets that were learned last, each with its placeholder. */
  latest(count: number): [value: string, placeholder: string][] {
    return [...this.placeholders].slice(-count);
  }

  learn(found: string, placeholder: string): void {
    if (found === '' || this.placeholders.has(found) || found.includes(PLACEHOLDER_PREFIX)) return;
    const value = detached(found);
    this.placeholders.set(value, placeholder);
    // Quotes around a value are not part of it, and JSON needs its own.
    this.copies.add(value.replace(/^"|"$/g, ''), placeholder);
  }

  /** The placeholder of a secret that has one already. */
  knownAs(secret: SuppliedSecret): string | undefined {
    return this.supplied.get(keyOf(secret))?.placeholder;
  }

  /** `given` is its placeholder, where that is settled. */
  supply(secret: SuppliedSecret, given?: string): string {
    const named = this.supplied.get(keyOf(secret)) ?? this.name(withOwnTexts(secret), given);
    if (secret.role === 'password' && secret.user !== undefined) this.noteLogin(named, secret.user);
    if (secret.isSignature) return named.placeholder;
    if (secret.role === 'caller' && !this.credentials.has(secret.value))
      this.credentials.add(detached(secret.value));
    this.learn(secret.value, named.placeholder);
    return named.placeholder;
  }

  private name(secret: SuppliedSecret, given: string | undefined): Named {
    const upstream = secret.role === 'value' ? '' : secret.upstream;
    const placeholder =
      given ?? this.recognizer?.placeholderFor(secret) ?? this.numbering.next(upstream, secret.name);
    const named = { secret: { ...secret, upstream }, placeholder };
    this.supplied.set(keyOf(secret), named);
    this.secretsByPlaceholder.set(`${upstream} ${placeholder}`, secret);
    this.undescribed.add(named);
    return named;
  }

  private noteLogin(named: Named, user: string): void {
    const login = `${named.secret.upstream} ${user}`;
    const tried = this.logins.get(login) ?? new Set<Named>();
    if (tried.has(named)) return;
    named.secret.user = user;
    this.logins.set(login, tried.add(named));
    // With a second password, the first is no longer the only one.
    for (const changed of tried.size === 2 ? tried : [named]) this.undescribed.add(changed);
  }

  /** `sentBackAs` is how to know the value again: a short cookie means something only beside its name. */
  issue(name: string, value: string, requestKey: string, sentBackAs: string = value): string {
    const known = this.issuedValues.get(sentBackAs) ?? this.placeholders.get(value);
    if (known && (sentBackAs === value || this.issuedValues.has(sentBackAs))) return known;
    const digest = sha256(requestKey);
    const ordinal = (this.issuedCounts.get(name + digest) ?? 0) + 1;
    const placeholder = issuedPlaceholder(name, digest, ordinal);
    this.issuedCounts.set(name + digest, ordinal);
    this.issuedValues.set(detached(sentBackAs), placeholder);
    this.learn(value, placeholder);
    return placeholder;
  }

  /** What a take must keep about the secrets that were sent since the last time. A later word on one is the better. */
  describeNew(salt: string): Promise<HiddenValue[]> {
    // Most variables are never sent, and their names are nobody's business.
    const sent = [...this.undescribed].filter(
      ({ secret, placeholder }) =>
        secret.upstream || secret.role === 'value' || this.copies.found.has(placeholder),
    );
    for (const named of sent) this.undescribed.delete(named);
    return Promise.all(sent.map((named) => this.describe(named, salt)));
  }

  private async describe({ secret, placeholder }: Named, salt: string): Promise<HiddenValue> {
    const { upstream, role, user, identity, held = identity } = secret;
    const part = fingerprintedPartOf(secret);
    const hasRival = role === 'password' && this.logins.get(`${upstream} ${user}`)?.size !== 1;
    return {
      placeholder,
      upstream: upstream || undefined,
      role,
      fingerprint: part && (await fingerprintOf(part, salt)),
      variable: role === 'value' ? undefined : this.provenance.variableOf(held),
      input: role === 'value' ? undefined : this.provenance.placeInInput(held),
      login: (user !== undefined && !hasRival) || undefined,
    };
  }
}
