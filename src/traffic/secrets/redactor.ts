import { decodeEscapes } from '../calls/pairs.js';
import {
  type Header,
  splitTarget,
  type WireRequest,
  type WireResponse,
  withoutChecksums,
} from '../calls/wire.js';
import { redactMirrors } from '../mcp/mirrors.js';
import { editBody, moveMarks } from './body-text.js';
import { MIN_COPY_LENGTH } from './copies.js';
import { quoteBarePlaceholders } from './json-text.js';
import { isSecret, type NameKind, type ValuePlace } from './names.js';
import {
  findIssued,
  findSupplied,
  PLACEHOLDER_PREFIX,
  snakeCase,
  suppliedPlaceholder,
} from './placeholder.js';
import type { SecretRules } from './rules.js';
import { type Naming, redactCookies, Scan } from './scan.js';
import { signerOf } from './shapes.js';
import { type Asked, Sightings } from './sightings.js';
import { Vault } from './vault.js';

const SCHEME =
  /^(bearer|basic|token|oauth|api-?key|key|bot|dpop|digest|hawk|signature|sharedkey\w*|negotiate|ntlm|aws[\w-]*|[\w-]*hmac[\w-]*)(?:\s+|$)/i;
const PROSE = /^[\w',. ]+$/;
/** Their values are never secret, and they are on every request. */
const PLAIN_HEADERS = new Set([
  'host',
  'connection',
  'content-length',
  'content-type',
  'accept',
  'accept-encoding',
  'date',
]);

const isCertain = (kind: NameKind): boolean => kind === 'sure' || kind === 'declared';
const sentBackAs = (name: string, value: string, place: ValuePlace): string =>
  place === 'cookie' && value.length < MIN_COPY_LENGTH ? `${name}=${value}` : value;

/** Replaces the secrets of one session by placeholders. */
export class Redactor {
  readonly vault = new Vault();
  private readonly sightings = new Sightings();
  /** Declared values too short to search for; they are replaced where they are a whole path segment. */
  private readonly shortValues = new Map<string, string>();
  private readonly requestScans = new Map<string, [Scan, Naming]>();

  /** In replay, `recordedInPlain` holds the values that the recording shows to be no secret. */
  constructor(
    private readonly rules: SecretRules,
    private readonly recordedInPlain?: ReadonlySet<string>,
  ) {
    for (const [name, value] of rules.variables) {
      const placeholder = suppliedPlaceholder(snakeCase(name), 1);
      this.vault.learn(value, placeholder);
      if (!recordedInPlain) this.shortValues.set(value, placeholder);
    }
  }

  private isSecret(kind: NameKind, value: string, isHandedOut = false): boolean {
    if (!isSecret(kind, value, isHandedOut) || this.rules.publicValues.has(value)) return false;
    return isCertain(kind) || !(this.sightings.pageTokens.has(value) || this.recordedInPlain?.has(value));
  }

  private supplied(upstream: string, name: string, value: string, place: ValuePlace): string | undefined {
    const kind = this.rules.names.kindOf(name, place);
    if (kind === 'none') return undefined;
    const issued = this.vault.issuedAs(sentBackAs(name, value, place));
    if (issued) return issued;
    if (value.includes(PLACEHOLDER_PREFIX)) {
      // Another name's placeholder stands for a value that this name counts on its own.
      const other = findSupplied(value);
      if (!other || other.before || other.after || other.name === snakeCase(name)) return undefined;
    } else if (!this.isSecret(kind, value) || (value === '' && place === 'body')) return undefined;
    const isNew =
      kind !== 'once' &&
      kind !== 'declared' &&
      value.length >= MIN_COPY_LENGTH &&
      !this.vault.placeholderOf(value);
    const shown = isNew ? this.sightings.find(value) : undefined;
    // A `key` from a list names an item. Whatever else the API showed must not pass for just any first credential.
    if (shown?.byGet && shown.inList && kind === 'key') return undefined;
    if (shown && !(shown.byGet && kind === 'sure'))
      return this.vault.issue(snakeCase(name), value, shown.source);
    return this.vault.supply(upstream, snakeCase(name), value, kind === 'once' ? '' : undefined);
  }

  private authorization(upstream: string, name: string, header: string): string {
    const [prefix = '', scheme = ''] = SCHEME.exec(header) ?? [];
    const value = header.slice(prefix.length);
    const withScheme = (placeholder: string): string => (scheme ? `${scheme} ${placeholder}` : placeholder);
    const signer = signerOf(scheme, value);
    if (signer !== undefined) return withScheme(this.vault.supply(upstream, snakeCase(name), value, signer));

    const isBasic = /^basic$/i.test(scheme) && !value.includes(PLACEHOLDER_PREFIX);
    const login = isBasic
      ? (/^([^:]*):(.*)$/s.exec(Buffer.from(value, 'base64').toString())?.slice(1) ?? [])
      : [];
    const issued = login.map((part) => this.vault.issuedAs(part) ?? findIssued(part)).find(Boolean);
    const placeholder = issued ?? this.supplied(upstream, name, value, 'header') ?? value;
    // Some APIs take the key as the user name, with no password to speak of.
    const [user = '', password = ''] = login;
    this.vault.learn(password.length > 1 ? password : user, placeholder);
    return withScheme(placeholder);
  }

  private requestScan(upstream: string): [Scan, Naming] {
    let known = this.requestScans.get(upstream);
    if (!known) {
      const naming: Naming = {
        field: (name, value, place) => this.supplied(upstream, name, value, place),
        bare: (name, value) => this.vault.supply(upstream, name, value),
      };
      known = [new Scan(this.rules, this.vault, naming), naming];
      this.requestScans.set(upstream, known);
    }
    return known;
  }

  private path(path: string, scan: Scan): string {
    const scanned = scan.text(path, false);
    if (!scanned.includes('%') && this.shortValues.size === 0) return scanned;
    return scanned
      .split('/')
      .map((segment) => this.shortValues.get(segment) ?? scan.encoded(segment, decodeEscapes))
      .join('/');
  }

  /** Repeats a pass that learned a secret: a copy of it may stand earlier in the message. */
  private settled<T>(pass: (message: T) => T, message: T, again: (message: T) => T): T {
    const known = this.vault.copies.size;
    const redacted = pass(message);
    return this.vault.copies.size === known ? redacted : again(redacted);
  }

  request(upstream: string, request: WireRequest): WireRequest {
    const [scan, naming] = this.requestScan(upstream);
    const header = ([anyCase, value]: Header): Header => {
      const name = anyCase.toLowerCase();
      if (PLAIN_HEADERS.has(name)) return [name, value];
      if (name === 'cookie') return [name, redactCookies(value, naming.field)];
      if (isCertain(this.rules.names.kindOf(name, 'header')))
        return [name, this.authorization(upstream, name, value)];
      return [name, naming.field(name, value, 'header') ?? scan.text(value)];
    };
    const pass = ({ method, target, headers: sent, body }: WireRequest): WireRequest => {
      const headers = sent.map(header);
      const [path, query] = splitTarget(target);
      const redactedQuery = query && `?${scan.pairs(query)}`;
      const redactedBody = scan.body(body, sent);
      return {
        method,
        headers:
          redactedBody === body
            ? headers
            : redactMirrors(sent, headers, (value) => this.vault.placeholderOf(value) ?? scan.text(value)),
        body: redactedBody,
        target: this.path(path, scan) + redactedQuery,
      };
    };
    return this.settled(pass, request, (redacted) => ({
      ...this.withoutCopies(redacted),
      target: this.scrub(redacted.target),
    }));
  }

  response(asked: Asked, response: WireResponse, holdsSchemas = false): WireResponse {
    const requestKey = asked.key;
    this.sightings.note(asked, response);
    const naming: Naming = {
      holdsSchemas,
      bare: (name, value) => this.vault.issue(name, value, requestKey),
      field: (name, value, place) => {
        const kind = this.rules.names.kindOf(name, place);
        if (value === '' || !this.isSecret(kind, value, true) || value.includes(PLACEHOLDER_PREFIX))
          return undefined;
        // In an error, `"password": "must be longer"` is a message.
        if (response.status >= 400 && kind !== 'declared' && value.includes(' ') && PROSE.test(value))
          return undefined;
        const placeholder = this.vault.issue(
          snakeCase(name),
          value,
          requestKey,
          sentBackAs(name, value, place),
        );
        if (place !== 'cookie' && value.length < MIN_COPY_LENGTH && /token/i.test(name))
          this.shortValues.set(value, placeholder);
        return placeholder;
      },
    };
    const scan = new Scan(this.rules, this.vault, naming);
    const header = ([name, value]: Header): Header => {
      const lowerCase = name.toLowerCase();
      if (PLAIN_HEADERS.has(lowerCase)) return [name, value];
      if (lowerCase === 'set-cookie') return [name, redactCookies(value, naming.field, 1)];
      const [prefix = ''] = SCHEME.exec(value) ?? [];
      const placeholder = lowerCase.startsWith('access-control-')
        ? undefined
        : naming.field(name, value.slice(prefix.length), 'header');
      return [name, placeholder === undefined ? scan.text(value) : prefix + placeholder];
    };
    const pass = (sent: WireResponse): WireResponse => ({
      ...sent,
      body: scan.body(sent.body, sent.headers),
      headers: sent.headers.map(header),
    });
    const redacted = this.settled(pass, response, (again) => this.withoutCopies(again));
    if (redacted.body === response.body) return redacted;
    const chunks = response.chunks && moveMarks(response.chunks, response.body, redacted.body);
    return { ...redacted, headers: withoutChecksums(redacted.headers), chunks };
  }

  /** Text from outside any call, such as an agent's answer or an error message. */
  text(text: string): string {
    const [scan] = this.requestScan('');
    return this.settled(
      (plain) => scan.text(plain),
      text,
      (again) => this.scrub(again),
    );
  }

  /** Replaces copies of the secrets seen so far, and nothing else. */
  scrub(text: string): string {
    const scrubbed = this.vault.copies.scrub(text);
    return scrubbed === text ? text : quoteBarePlaceholders(scrubbed);
  }

  scrubBytes(bytes: Buffer): Buffer {
    return editBody(bytes, (text) => this.scrub(text));
  }

  withoutCopies<T extends WireRequest | WireResponse>(message: T): T {
    const headers = message.headers.map(([name, value]): Header => [name, this.scrub(value)]);
    return { ...message, headers, body: this.scrubBytes(message.body) };
  }
}
