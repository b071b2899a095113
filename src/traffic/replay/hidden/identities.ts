import type { Take } from '../../recordings/format.js';
import { searchableText } from '../../recordings/stored-body.js';
import { newSalt, recipeOf, saltOf } from '../../secrets/fingerprint.js';
import type { HiddenValue, SecretRole } from '../../secrets/hidden.js';
import { Numbering } from '../../secrets/numbering.js';
import { findSupplied } from '../../secrets/placeholder.js';
import type { CallerComparison, HiddenInTake } from './caller-comparison.js';

/** One caller, value or password, in however many takes. */
export interface Identity {
  /** The placeholder that it has in replay, whichever it has in each take. */
  alias: string;
  pool: IdentityPool;
  members: HiddenInTake[];
}

/** The identities that a secret under one name could be. All values share one pool: their names do not matter. */
export interface IdentityPool {
  upstream: string;
  name: string;
  role: SecretRole;
  identities: Identity[];
  /** By what tells them: a fingerprint, or a label of `labelOf`. The oldest comes first. */
  byLabel: Map<string, Identity[]>;
  recipes: Set<string>;
  variables: Set<string>;
}

export const labelOf = {
  variable: (name: string): string => `variable ${name}`,
  input: (place: string): string => `input ${place}`,
  order: (order: number): string => `order ${order}`,
  /** A signature that names no key. */
  nobody: 'nobody',
};

function labelsOf({ role, fingerprint, variable, input, order }: HiddenValue): string[] {
  const labels = [
    fingerprint,
    variable && labelOf.variable(variable),
    input && labelOf.input(input),
    order && labelOf.order(order),
  ].filter((label) => typeof label === 'string');
  return labels.length === 0 && role === 'caller' ? [labelOf.nobody] : labels;
}

/** A stand-in such as `test` is in many a request by chance. */
const MIN_TELLING_LENGTH = 5;

const nameOf = ({ placeholder }: HiddenValue): string => findSupplied(placeholder)?.name ?? '';

/**
 * Works out which hidden values of different takes are the same, and gives each one placeholder.
 *
 * Take 1 has `authorization_1` from ALICE_TOKEN and `authorization_2` from BOB_TOKEN. Take 2 has only Bob, who is its
 * `authorization_1`. By the variable the two Bobs are one identity, so take 2 is played with `authorization_2`.
 */
export class Identities {
  readonly numbering = new Numbering();
  private readonly pools = new Map<string, IdentityPool>();
  private readonly byAlias = new Map<string, Identity>();
  private readonly byEntry = new Map<HiddenValue, Identity>();
  /** Those that are their take's one caller, or their user's one password. */
  private readonly sole = new Set<HiddenValue>();

  private readonly salts = new Set<string>();
  /** The requests of the takes whose secrets are known only by their order. */
  private readonly orderedRequests = new Map<Take, string>();

  /** Without a `comparison`, only a fingerprint joins two takes' values, or tells a session's. */
  constructor(
    private readonly comparison: CallerComparison | undefined,
    private readonly onMerge: () => void,
  ) {}

  get hasSeveralSalts(): boolean {
    return this.salts.size > 1;
  }

  get isExact(): boolean {
    return this.comparison === undefined;
  }

  get valuePool(): IdentityPool | undefined {
    return this.pools.get('');
  }

  poolOf(upstream: string, name: string): IdentityPool | undefined {
    return this.pools.get(`${upstream} ${name}`);
  }

  withAlias(upstream: string, alias: string): Identity | undefined {
    return this.byAlias.get(`${upstream} ${alias}`) ?? this.byAlias.get(` ${alias}`);
  }

  /** A version 1 take has in plain much that is hidden today. Such a value has no place in that take's order. */
  isPlainInOrderedTake(value: string): boolean {
    if (this.orderedRequests.size === 0) return false;
    const spelled = JSON.stringify(value).slice(1, -1);
    const isIn = (requests: string): boolean =>
      [spelled, encodeURIComponent(Buffer.from(value).toString())].some((text) => requests.includes(text));
    return value.length >= MIN_TELLING_LENGTH && [...this.orderedRequests.values()].some(isIn);
  }

  aliasOf(entry: HiddenValue): string {
    return this.byEntry.get(entry)?.alias ?? entry.placeholder;
  }

  /** Takes come oldest first. One that is known already is passed over. */
  learn(takes: readonly Take[]): void {
    const found = takes.flatMap((take) =>
      (take.hidden ?? []).filter((entry) => !this.byEntry.has(entry)).map((entry) => ({ take, entry })),
    );
    for (const { take, entry } of found)
      if (entry.order && !this.orderedRequests.has(take))
        this.orderedRequests.set(take, take.calls.map(({ request }) => searchableText(request)).join());
    for (const inPool of this.byTakeAndPool(found)) {
      for (const { entry } of inPool)
        if (entry.role === 'password' ? entry.login : entry.role === 'caller' && inPool.length === 1)
          this.sole.add(entry);
    }
    // Callers that one take keeps apart must be known before any others are joined.
    for (const member of found) if (!this.sole.has(member.entry)) this.place(member);
    for (const member of found) if (this.sole.has(member.entry)) this.place(member);
    for (const { entry } of found) this.name(entry);
  }

  /** A session has sent a value that fits them all, each under its own salt. The first stays. */
  merge([kept, ...others]: readonly Identity[]): void {
    if (!kept) return;
    const { pool } = kept;
    const takes = new Set(kept.members.map(({ take }) => take));
    // What one take keeps apart stays apart.
    const merged = others.filter(({ members }) => !members.some(({ take }) => takes.has(take)));
    if (merged.length === 0) return;
    for (const member of merged.flatMap(({ members }) => members)) {
      kept.members.push(member);
      this.byEntry.set(member.entry, kept);
    }
    pool.identities = pool.identities.filter((identity) => !merged.includes(identity));
    for (const [label, identities] of pool.byLabel)
      pool.byLabel.set(label, [...new Set(identities.map((one) => (merged.includes(one) ? kept : one)))]);
    this.onMerge();
  }

  private byTakeAndPool(members: readonly HiddenInTake[]): Iterable<HiddenInTake[]> {
    const groups = new Map<string, HiddenInTake[]>();
    for (const member of members) {
      const key = `${member.take.recording} ${member.take.id} ${poolKeyOf(member.entry)}`;
      if (!groups.get(key)?.push(member)) groups.set(key, [member]);
    }
    return groups.values();
  }

  private poolFor(entry: HiddenValue): IdentityPool {
    const { upstream = '', role } = entry;
    const pool = this.pools.get(poolKeyOf(entry)) ?? {
      upstream,
      name: nameOf(entry),
      role,
      identities: [],
      byLabel: new Map(),
      recipes: new Set(),
      variables: new Set(),
    };
    this.pools.set(poolKeyOf(entry), pool);
    return pool;
  }

  private place(member: HiddenInTake): void {
    const { entry } = member;
    const pool = this.poolFor(entry);
    const labels = labelsOf(entry).filter((label) => !this.isExact || label === entry.fingerprint);
    const identity = this.sameAs(member, pool, labels) ??
      this.sharedWith(member, pool) ?? { alias: '', pool, members: [] };
    if (identity.members.push(member) === 1) pool.identities.push(identity);
    this.byEntry.set(entry, identity);
    for (const label of labels) {
      const labelled = pool.byLabel.get(label) ?? [];
      if (!labelled.includes(identity)) pool.byLabel.set(label, [...labelled, identity]);
    }
    if (entry.fingerprint) pool.recipes.add(recipeOf(entry.fingerprint));
    if (entry.fingerprint) this.salts.add(saltOf(entry.fingerprint));
    if (entry.variable) pool.variables.add(entry.variable);
  }

  private sameAs(member: HiddenInTake, pool: IdentityPool, labels: readonly string[]): Identity | undefined {
    const { take, entry } = member;
    // One user may have sent the right password in one take, and a wrong one in another.
    const isSame = (other: HiddenInTake): boolean =>
      other.take !== take && !(entry.login && this.comparison?.differInStatus(member, other));
    return labels
      .flatMap((label) => pool.byLabel.get(label) ?? [])
      .find(({ members }) => members.every(isSame));
  }

  /** Two people may record, and tokens expire. */
  private sharedWith(member: HiddenInTake, pool: IdentityPool): Identity | undefined {
    const { comparison, sole } = this;
    if (!comparison || !sole.has(member.entry)) return undefined;
    // A login names its user, so only a refusal can set two passwords apart.
    const disagrees = (other: HiddenInTake): boolean =>
      member.entry.role === 'password'
        ? comparison.differInStatus(member, other)
        : comparison.differ(member, other);
    // `explore` only ever stands in for a recorded caller.
    const isExplored = (other: HiddenInTake): boolean => Boolean(member.take.explored ?? other.take.explored);
    return pool.identities.find(({ members }) =>
      members.every((other) => sole.has(other.entry) && (isExplored(other) || !disagrees(other))),
    );
  }

  private name(entry: HiddenValue): void {
    const identity = this.byEntry.get(entry) as Identity;
    if (identity.alias) return;
    const { upstream } = identity.pool;
    // What the API handed out has the same placeholder in every take.
    identity.alias = nameOf(entry) ? this.numbering.next(upstream, nameOf(entry)) : entry.placeholder;
    this.byAlias.set(`${upstream} ${identity.alias}`, identity);
  }
}

function poolKeyOf(entry: HiddenValue): string {
  return entry.role === 'value' ? '' : `${entry.upstream ?? ''} ${nameOf(entry)}`;
}

/** Recordings that one process makes are often replayed together. */
const PROCESS_SALT = newSalt();

/** A new take uses the salt of an earlier one, so that equal values are seen to be equal. */
export function saltFor(takes: readonly Take[]): string {
  const fingerprint = takes
    .flatMap(({ hidden = [] }) => hidden)
    .find((entry) => entry.fingerprint)?.fingerprint;
  return fingerprint ? saltOf(fingerprint) : PROCESS_SALT;
}
