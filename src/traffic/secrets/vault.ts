import { sha256 } from '../../base/json/hash.js';
import { Copies } from './copies.js';
import { issuedPlaceholder, PLACEHOLDER_PREFIX, snakeCase, suppliedPlaceholder } from './placeholder.js';
import { callerOf } from './shapes.js';

/** The secrets that one session has seen, and the placeholder of each. It lives in memory only. */
export class Vault {
  readonly copies = new Copies();
  private readonly placeholders = new Map<string, string>();
  private readonly issuedValues = new Map<string, string>();
  private readonly issuedCounts = new Map<string, number>();
  /** For each upstream and name: the identities seen, in order. */
  private readonly callers = new Map<string, Map<string, number>>();

  placeholderOf(value: string): string | undefined {
    return this.placeholders.get(value);
  }

  issuedAs(value: string): string | undefined {
    return this.issuedValues.get(value);
  }

  /** The value that the API handed out under this placeholder. */
  issuedFor(placeholder: string): string | undefined {
    return [...this.placeholders].findLast(([, known]) => known === placeholder)?.[0];
  }

  /** The secrets that were learned last, each with its placeholder. */
  latest(count: number): [value: string, placeholder: string][] {
    return [...this.placeholders].slice(-count);
  }

  learn(value: string, placeholder: string): void {
    if (value === '' || this.placeholders.has(value) || value.includes(PLACEHOLDER_PREFIX)) return;
    this.placeholders.set(value, placeholder);
    // Quotes around a value are not part of it, and JSON needs its own.
    this.copies.add(value.replace(/^"|"$/g, ''), placeholder);
  }

  /** Each upstream that was given this value as a credential, with the placeholder that it has there. */
  suppliedAs(value: string): [upstream: string, placeholder: string][] {
    return [...this.callers].flatMap(([place, seen]): [string, string][] => {
      const [upstream = '', name = ''] = place.split(' ');
      const ordinal = seen.get(callerOf(value));
      return upstream && ordinal ? [[upstream, suppliedPlaceholder(name, ordinal)]] : [];
    });
  }

  /** The placeholder that `supply` would give, without taking note of the value. */
  wouldSupply(upstream: string, name: string, value: string): string {
    const seen = this.callers.get(`${upstream} ${name}`);
    return suppliedPlaceholder(snakeCase(name), seen?.get(callerOf(value)) ?? (seen?.size ?? 0) + 1);
  }

  /** `name` is in snake case. With a `signer`, the value is a signature: it is neither remembered nor searched for. */
  supply(upstream: string, name: string, value: string, signer?: string): string {
    const seen = this.callers.get(`${upstream} ${name}`) ?? new Map<string, number>();
    const identity = signer ?? callerOf(value);
    if (!seen.has(identity)) this.callers.set(`${upstream} ${name}`, seen.set(identity, seen.size + 1));
    const placeholder = suppliedPlaceholder(name, seen.get(identity) as number);
    if (signer === undefined) this.learn(value, placeholder);
    return placeholder;
  }

  /** `sentBackAs` is how to know the value again: a short cookie means something only beside its name. */
  issue(name: string, value: string, requestKey: string, sentBackAs: string = value): string {
    const known = this.issuedValues.get(sentBackAs) ?? this.placeholders.get(value);
    if (known && (sentBackAs === value || this.issuedValues.has(sentBackAs))) return known;
    const digest = sha256(requestKey);
    const ordinal = (this.issuedCounts.get(name + digest) ?? 0) + 1;
    const placeholder = issuedPlaceholder(name, digest, ordinal);
    this.issuedCounts.set(name + digest, ordinal);
    this.issuedValues.set(sentBackAs, placeholder);
    this.learn(value, placeholder);
    return placeholder;
  }
}
