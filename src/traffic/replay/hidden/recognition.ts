import { fingerprintBy } from '../../secrets/fingerprint.js';
import { fingerprintedPartOf, type SuppliedSecret } from '../../secrets/hidden.js';
import type { Numbering } from '../../secrets/numbering.js';
import type { Provenance } from '../../secrets/provenance.js';
import { isJwt } from '../../secrets/shapes.js';
import type { Recognizer } from '../../secrets/vault.js';
import { type Identities, type Identity, type IdentityPool, labelOf } from './identities.js';

const labelled = (pool: IdentityPool, label: string): Identity[] => pool.byLabel.get(label) ?? [];
const ifOnlyOne = (identities: readonly Identity[]): Identity[] =>
  new Set(identities).size === 1 ? identities.slice(0, 1) : [];

/** Each salt may give one identity. The slow way is tried only where the quick one finds nothing. */
function byFingerprint(pool: IdentityPool, secret: SuppliedSecret): Identity[] {
  const part = fingerprintedPartOf(secret);
  if (!part) return secret.role === 'caller' ? labelled(pool, labelOf.nobody) : [];
  const by = (method: string): Identity[] =>
    [...pool.recipes]
      .filter((recipe) => recipe.startsWith(method))
      .flatMap((recipe) => ifOnlyOne(labelled(pool, fingerprintBy(recipe, part) ?? '')));
  const found = by('hmac');
  return [...new Set(found.length > 0 ? found : by(part.batch ? 'batch' : 'scrypt'))];
}

/** Tells which recorded caller, value or password each secret of one session is. */
export class Recognition implements Recognizer {
  readonly numbering: Numbering;
  /** For each pool: the session's secrets, with the order in which they came. */
  private readonly seen = new Map<IdentityPool, Map<string, number>>();
  /** By pool and user: the secret that passes for its one caller. */
  private readonly claims = new Map<string, string>();

  constructor(
    private readonly identities: Identities,
    private readonly provenance: Provenance,
  ) {
    this.numbering = identities.numbering;
  }

  placeholderFor(secret: SuppliedSecret): string | undefined {
    const named = this.identities.poolOf(secret.upstream, secret.name);
    const hasOrder = named?.byLabel.has(labelOf.order(1));
    if (hasOrder && this.identities.isPlainInOrderedTake(secret.value)) return undefined;
    const pools =
      secret.role === 'value' ? [this.identities.valuePool, hasOrder ? named : undefined] : [named];
    for (const pool of pools.filter((one) => one !== undefined)) {
      const [identity] = this.candidates(pool, secret);
      this.note(pool, secret, identity);
      if (identity) return identity.alias;
    }
    return undefined;
  }

  /** The identities that it may be, the likeliest first. Nothing is noted. */
  candidates(pool: IdentityPool, secret: SuppliedSecret, mayGuess = true): Identity[] {
    if (this.identities.isExact || pool.role === 'value') return this.printedAs(pool, secret);
    const passesFor = mayGuess ? this.passesFor(pool, secret) : [];
    // With one identity, a fingerprint could say nothing new, and may be slow.
    if (passesFor.length > 0 && pool.identities.length === 1) return passesFor;
    const printed = this.printedAs(pool, secret);
    const known = printed.length > 0 ? printed : this.bySource(pool, secret);
    const byOrder = labelled(pool, labelOf.order(this.orderOf(pool, secret)));
    // A version 1 take with one caller may be anyone's, so it does not answer for a caller who is known.
    if (known.length > 0) return pool.byLabel.has(labelOf.order(2)) ? [...known, ...byOrder] : known;
    return byOrder.length > 0 ? byOrder : passesFor;
  }

  /** Takes note that the session has sent the secret, and which identity it was taken for. */
  note(pool: IdentityPool, secret: SuppliedSecret, identity: Identity | undefined): void {
    if (pool.role === 'value') return;
    const seen = this.seen.get(pool) ?? new Map<string, number>();
    this.seen.set(pool, seen.set(secret.identity, this.orderOf(pool, secret)));
    const claim = claimOf(pool, secret);
    if (identity && !this.claims.has(claim)) this.claims.set(claim, secret.identity);
  }

  private printedAs(pool: IdentityPool, secret: SuppliedSecret): Identity[] {
    const found = byFingerprint(pool, secret);
    // One user's name may stand for a right password and a wrong one.
    if (found.length < 2 || secret.user !== undefined) return found;
    this.identities.merge(found);
    return byFingerprint(pool, secret);
  }

  private orderOf(pool: IdentityPool, { identity }: SuppliedSecret): number {
    const seen = this.seen.get(pool);
    return seen?.get(identity) ?? (seen?.size ?? 0) + 1;
  }

  private bySource(pool: IdentityPool, { identity, value, held = identity }: SuppliedSecret): Identity[] {
    const { provenance } = this;
    const byVariable = [...pool.variables]
      .filter((variable) => provenance.holds(variable, held) || provenance.holds(variable, value))
      .flatMap((variable) => labelled(pool, labelOf.variable(variable)));
    if (byVariable.length > 0) return ifOnlyOne(byVariable);
    const place = provenance.placeInInput(held);
    return place === undefined ? [] : ifOnlyOne(labelled(pool, labelOf.input(place)));
  }

  /** An unknown stand-in passes for the one caller, or for the one password of a login. */
  private passesFor(pool: IdentityPool, secret: SuppliedSecret): Identity[] {
    if ((this.claims.get(claimOf(pool, secret)) ?? secret.identity) !== secret.identity) return [];
    if (this.isAnothers(pool, secret)) return [];
    if (pool.role === 'caller') return ifOnlyOne(pool.identities);
    const logins = pool.identities.filter(({ members }) => members.some(({ entry }) => entry.login));
    return secret.user === undefined ? [] : ifOnlyOne(logins);
  }

  /** The recorded caller's variable is set, and this value is not from there: it is from another caller's, or a JWT. */
  private isAnothers(pool: IdentityPool, { identity, held = identity }: SuppliedSecret): boolean {
    const { provenance } = this;
    const set = [...pool.variables].filter((variable) => provenance.isSet(variable));
    if (set.length === 0 || set.some((variable) => provenance.holds(variable, held))) return false;
    return pool.upstream === '' || isJwt(held) || provenance.credentialVariableOf(held) !== undefined;
  }
}

function claimOf({ upstream, name, role }: IdentityPool, { user }: SuppliedSecret): string {
  return `${upstream} ${name} ${role === 'password' ? user : ''}`;
}
