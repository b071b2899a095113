import { sha256 } from '../../base/json/hash.js';
import { detached } from '../../base/processes/memory.js';
import { headerValue, splitTarget, type WireRequest } from '../calls/wire.js';
import { MIN_COPY_LENGTH } from './copies.js';
import { inBase64, placeholderInBase64, textInBase64, undisguisedFile } from './disguises.js';
import type { SecretRole, SuppliedSecret } from './hidden.js';
import { asksForGrant, examinesToken, userLoggedInBy } from './login.js';
import { isPasswordName, isSecret, looksRandom, type NameKind, roleOf, type ValuePlace } from './names.js';
import { findIssued, findSupplied, PLACEHOLDER_PREFIX, snakeCase } from './placeholder.js';
import type { Provenance } from './provenance.js';
import type { SecretRules } from './rules.js';
import type { Naming } from './scan.js';
import { callerOf, hasCredentialShape, isAwsKeyId, isJwt, isTokenInPath, signerOf } from './shapes.js';
import type { Sightings } from './sightings.js';
import type { Vault } from './vault.js';

export const AUTH_SCHEME =
  /^(bearer|basic|token|oauth|api-?key|key|bot|dpop|digest|hawk|signature|sharedkey\w*|negotiate|ntlm|aws[\w-]*|[\w-]*hmac[\w-]*)(?:\s+|$)/i;

/** So many of one request's hidden values get a slow fingerprint of their own. */
const FIRST_OF_A_BATCH = 32;

/** A signed request also says when it was signed, or by whom. */
const BESIDE_A_SIGNATURE =
  /(?:^|&)(?:[^=&]*(?:time|nonce|expir|date|key|token|client|app|policy|credential|salt|user)[^=&]*|t|ts|e|exp|s[epv])=/i;

export const isCertain = (kind: NameKind): boolean => kind === 'sure' || kind === 'declared';

export const sentBackAs = (name: string, value: string, place: ValuePlace): string =>
  place === 'cookie' && value.length < MIN_COPY_LENGTH ? `${name}=${value}` : value;

/** What one session knows while it looks for secrets. */
export interface SecretKnowledge {
  rules: SecretRules;
  vault: Vault;
  sightings: Sightings;
  provenance: Provenance;
  /** In replay, the values that the recording shows to be no secret. */
  recordedInPlain?: ReadonlySet<string>;
}

export function isSecretHere(
  { rules, sightings, recordedInPlain }: SecretKnowledge,
  kind: NameKind,
  value: string,
  isHandedOut = false,
): boolean {
  if (!isSecret(kind, value, isHandedOut) || rules.publicValues.has(value)) return false;
  return isCertain(kind) || !(sightings.pageTokens.has(value) || recordedInPlain?.has(value));
}

/** Gives placeholders to the secrets that the agent sends to one upstream, and decides how each will match. */
export class SentSecrets implements Naming {
  isInArchive = false;
  /** Compression or base64 hides a disguise from the search of the whole request. */
  readonly unpacked = undisguisedFile;
  /** The request that is being searched. */
  private request: WireRequest | undefined;
  private firstSecrets: string[] = [];
  /** Most calls carry the same credential as the one before. */
  private readonly lastHeaders = new Map<string, { header: string; redacted: string }>();
  private batch: string | undefined;

  constructor(
    private readonly upstream: string,
    private readonly known: SecretKnowledge,
  ) {}

  begin(request: WireRequest): void {
    this.request = request;
    this.firstSecrets = [];
    this.batch = undefined;
  }

  /** Credentials stay out of it, since a stand-in takes their place in replay. */
  private batchFor(value: string): string | undefined {
    const { firstSecrets } = this;
    if (firstSecrets.includes(value)) return undefined;
    if (firstSecrets.length < FIRST_OF_A_BATCH) firstSecrets.push(detached(value));
    else this.batch ??= sha256(JSON.stringify(firstSecrets));
    return this.batch;
  }

  private secret(name: string, value: string, role: SecretRole): SuppliedSecret {
    const identity = role === 'caller' ? callerOf(value) : value;
    return { upstream: this.upstream, name: snakeCase(name), role, value, identity };
  }

  private get user(): string | undefined {
    return this.request && userLoggedInBy(this.request);
  }

  /** Whatever its name, a value in a vendor's shape or from a credential's variable is a credential. */
  private isCredential(name: string, value: string): boolean {
    // Vault's AppRole logs in with a `secret_id`; elsewhere that names a secret.
    if (snakeCase(name) === 'secret_id' && this.user !== undefined) return true;
    return this.isOwn(value) || (hasCredentialShape(value) && this.saysWhoCalls(value));
  }

  /** It is from a credential's variable, or the agent has used it as its credential. */
  private isOwn(value: string): boolean {
    const { provenance, vault } = this.known;
    return vault.isCredential(value) || provenance.credentialVariableOf(value) !== undefined;
  }

  /** Whether a header says who is calling. Many sites set a cookie for anyone. */
  private isAuthorized(request: WireRequest): boolean {
    return request.headers.some(([anyCase]) => {
      const name = anyCase.toLowerCase();
      if (name === 'cookie') return examinesToken(request);
      return this.known.rules.names.kindOf(name, 'header') === 'sure' && roleOf(name, 'header') === 'caller';
    });
  }

  /** Whether a value in a credential's shape is the caller's, and not what the request is about. */
  private saysWhoCalls(value: string): boolean {
    const { request } = this;
    if (!request) return true;
    if (headerValue(request.headers, 'authorization') !== undefined) return false;
    if (request.headers.some(([, header]) => header.includes(value))) return true;
    // A request that says who is calling may be about another's key, as when it revokes one or looks one up.
    if (this.isAuthorized(request) || examinesToken(request)) return false;
    const [path, query] = splitTarget(request.target);
    if (isAwsKeyId(value)) return /signature/i.test(query) || request.body.includes('ignature');
    if (path.includes(value)) return isTokenInPath(value, path);
    // A JWT in a body is data, unless it logs in.
    return !isJwt(value) || query.includes(value) || this.user !== undefined;
  }

  /** Whether an argument that is named as a credential is what the request is about. */
  private isAskedAbout(name: string, value: string, place: ValuePlace): boolean {
    const { request } = this;
    if (!request || (place !== 'query' && place !== 'body') || roleOf(name, place) !== 'caller') return false;
    if (isJwt(value) && examinesToken(request)) return true;
    return this.isAuthorized(request) && !asksForGrant(request);
  }

  /** `GET /tx?signature=…` signs nothing: it names what is asked for. */
  private namesThing(name: string, place: ValuePlace): boolean {
    if (place !== 'query' || !/sig|hmac/i.test(name) || !this.request) return false;
    const { target, body, headers } = this.request;
    const isSignedInHeaders = headers.some(([header]) => /key|timestamp|nonce/i.test(header));
    return !isSignedInHeaders && body.length === 0 && !BESIDE_A_SIGNATURE.test(splitTarget(target)[1]);
  }

  private supply(name: string, value: string, role: SecretRole, isPersonal = false): string {
    const { vault, provenance } = this.known;
    // An archive logs nobody in: what it holds is part of the upload, and the same on every run.
    if (this.isInArchive && role !== 'value' && provenance.variableOf(value) === undefined)
      return this.supply(name, value, 'value', role === 'password');
    const batch = role === 'value' ? this.batchFor(value) : undefined;
    const secret = { ...this.secret(name, value, role), isPersonal, batch };
    if (role === 'password') return vault.supply({ ...secret, user: this.user });
    if (role === 'caller' || vault.knownAs(secret)) return vault.supply(secret);
    const asCaller = this.secret(name, value, 'caller');
    return vault.supply(vault.knownAs(asCaller) || this.isCredential(name, value) ? asCaller : secret);
  }

  readonly field = (name: string, value: string, place: ValuePlace): string | undefined => {
    const { rules, vault, sightings } = this.known;
    const kind = rules.names.kindOf(name, place);
    if (kind === 'none') return undefined;
    const issued = vault.issuedAs(sentBackAs(name, value, place));
    // In replay the agent may know a declared value by itself, such as an address that the API also showed.
    if (issued && kind === 'declared')
      return vault.supply(
        { ...this.secret(name, value, 'value'), isPersonal: true, batch: this.batchFor(value) },
        issued,
      );
    if (issued) return issued;
    if (value.includes(PLACEHOLDER_PREFIX) || placeholderInBase64(value)) return undefined;
    if (!isSecretHere(this.known, kind, value) || (value === '' && place === 'body')) return undefined;
    if (kind === 'once' && !this.namesThing(name, place)) {
      // The credential of a presigned URL starts with the key's id.
      const signer = /credential$/i.test(name) ? (value.split('/')[0] as string) : '';
      return this.signature(name, value, signer);
    }
    const isNew = kind !== 'declared' && value.length >= MIN_COPY_LENGTH && !vault.placeholderOf(value);
    const shown = isNew ? sightings.find(value) : undefined;
    // A `key` from a list names an item. Whatever else the API showed must not pass for just any credential.
    if (shown?.byGet && shown.inList && kind === 'key') return undefined;
    if (shown && !(shown.byGet && kind === 'sure')) return vault.issue(snakeCase(name), value, shown.source);
    if (!this.isAskedAbout(name, value, place))
      return this.supply(name, value, roleOf(name, place), kind === 'declared');
    // A caller's own key keeps the name that it has, so that no other key passes for it here.
    const known = vault.placeholderOf(value);
    if (known) vault.copies.found.add(known);
    return known ?? this.supply(name, value, 'value', kind === 'declared');
  };

  shaped(value: string): string {
    return this.supply('token', value, this.saysWhoCalls(value) ? 'caller' : 'value');
  }

  declared(name: string, value: string): string {
    return this.supply(name, value, 'value', true);
  }

  /** One from a variable has a stand-in in CI. Any other is part of what is asked, and matches only itself. */
  urlPassword(value: string, user: string): string {
    const { vault, provenance } = this.known;
    return provenance.variableOf(value) === undefined
      ? vault.supply({
          ...this.secret('password', value, 'value'),
          isPersonal: true,
          batch: this.batchFor(value),
        })
      : vault.supply({ ...this.secret('password', value, 'password'), user });
  }

  readonly inDocument = (name: string, value: string, isEncoded = false): string | undefined => {
    const { vault } = this.known;
    const echoed = isEncoded ? placeholderInBase64(value) : undefined;
    if (echoed || value.includes(PLACEHOLDER_PREFIX)) return undefined;
    const text = (isEncoded && textInBase64(value)) || value;
    const issued = vault.issuedAs(value) ?? vault.issuedAs(text);
    if (issued) return issued;
    const placeholder = this.supply(name, text, isPasswordName(name) ? 'password' : 'value');
    return isEncoded ? inBase64(placeholder) : placeholder;
  };

  private signature(name: string, value: string, signer: string): string {
    const { vault } = this.known;
    const named = vault.issuedAs(signer) ?? findIssued(signer) ?? (findSupplied(signer) && signer);
    return (
      named || vault.supply({ ...this.secret(name, value, 'caller'), identity: signer, isSignature: true })
    );
  }

  private basic(name: string, value: string): string | undefined {
    const { vault } = this.known;
    const login = /^([^:]*):(.*)$/s.exec(Buffer.from(value, 'base64').toString());
    if (!login) return undefined;
    const [, user = '', password = ''] = login;
    const named = [password, user]
      .map((part) => vault.issuedAs(part) ?? findIssued(part) ?? (findSupplied(part) && part))
      .find(Boolean);
    // Some APIs take the key as the user name, with no password to speak of.
    const held = password.length > 1 ? password : user;
    const isKey = held === user || hasCredentialShape(held) || (held.length >= 32 && looksRandom(held));
    const placeholder =
      named ||
      vault.issuedAs(value) ||
      vault.supply({ ...this.secret(name, value, 'caller'), held, user: isKey ? undefined : user });
    vault.learn(held, placeholder);
    return placeholder;
  }

  /** A header that is sure to hold a secret. Its scheme stays. */
  authorization(name: string, header: string): string {
    const last = this.lastHeaders.get(name);
    if (last?.header === header) return last.redacted;
    const redacted = this.newAuthorization(name, header);
    // What `redact:` declares may be part of this request's batch.
    if (roleOf(name, 'header') === 'caller') this.lastHeaders.set(name, { header, redacted });
    return redacted;
  }

  private newAuthorization(name: string, header: string): string {
    const [prefix = '', scheme = ''] = AUTH_SCHEME.exec(header) ?? [];
    const value = header.slice(prefix.length);
    const signer = findSupplied(value)?.before === '' ? undefined : signerOf(scheme, value);
    const isBasic = /^basic$/i.test(scheme) && !value.includes(PLACEHOLDER_PREFIX);
    const placeholder =
      signer === undefined
        ? ((isBasic ? this.basic(name, value) : undefined) ?? this.field(name, value, 'header') ?? value)
        : this.signature(name, value, signer);
    return scheme ? `${scheme} ${placeholder}` : placeholder;
  }
}
