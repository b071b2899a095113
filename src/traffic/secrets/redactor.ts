import type { Json } from '../../base/json/value.js';
import { lowerCaseName } from '../calls/headers.js';
import { decodeEscapes } from '../calls/pairs.js';
import { PROTOCOLS } from '../calls/protocols.js';
import {
  type Header,
  NO_BYTES,
  splitTarget,
  type WireRequest,
  type WireResponse,
  withoutChecksums,
} from '../calls/wire.js';
import { editThroughArchives, isArchive, isArchiveStandIn } from './archives/archives.js';
import { CompressedParts } from './archives/compressed-parts.js';
import { isPackagePath } from './archives/packages.js';
import { editBody, moveMarks } from './body-text.js';
import { CleanMessages } from './clean-messages.js';
import { redactAcrossEvents } from './deltas.js';
import { undisguised } from './disguises.js';
import { IssuedSecrets } from './issued-secrets.js';
import { quoteBarePlaceholders } from './json-text.js';
import { isPasswordName } from './names.js';
import { snakeCase } from './placeholder.js';
import { Provenance } from './provenance.js';
import { type SecretRules, secretVariables } from './rules.js';
import { redactCookies, Scan } from './scan.js';
import { AUTH_SCHEME, isCertain, type SecretKnowledge, SentSecrets } from './sent-secrets.js';
import { type Asked, Sightings } from './sightings.js';
import { type Recognizer, Vault } from './vault.js';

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

/** What a session that is served from a recording knows of it. */
export interface RecordedSecrets<R extends Recognizer = Recognizer> {
  recognizerFor(provenance: Provenance): R;
  /** The values that the recording shows to be no secret. Absent where a call may still go live. */
  recordedInPlain?: ReadonlySet<string>;
}

/** Replaces the secrets of one session by placeholders. */
export class Redactor<R extends Recognizer = Recognizer> {
  readonly vault: Vault;
  readonly recognizer: R | undefined;
  private readonly known: SecretKnowledge;
  /** Values too short to search for; they are replaced where they are a whole path segment. */
  private readonly shortValues = new Map<string, string>();
  private readonly compressedParts = new CompressedParts();
  private readonly requestScans = new Map<string, [Scan, SentSecrets, CleanMessages]>();

  constructor(
    private readonly rules: SecretRules,
    recorded?: RecordedSecrets<R>,
  ) {
    const provenance = new Provenance(rules.env, rules.config.env);
    this.recognizer = recorded?.recognizerFor(provenance);
    this.vault = new Vault(provenance, this.recognizer);
    const { recordedInPlain } = recorded ?? {};
    this.known = { rules, vault: this.vault, sightings: new Sightings(), provenance, recordedInPlain };
    this.learnVariables(rules.variables);
  }

  private learnVariables(variables: SecretRules['variables']): void {
    for (const [variable, value] of variables) {
      const name = snakeCase(variable);
      const role = isPasswordName(name) ? 'password' : 'caller';
      const placeholder = this.vault.supply({ upstream: '', name, role, value, identity: value });
      this.vault.copies.addWord(value, placeholder);
      if (!this.known.recordedInPlain) this.shortValues.set(value, placeholder);
    }
  }

  /** Tells it, before the first call, what a trial's agent is given beyond Toolreel's own variables. */
  learnTrial(variables: NodeJS.ProcessEnv, caseId: string, input: Json): void {
    this.known.provenance.addVariables(variables);
    this.known.provenance.setInput(caseId, input);
    this.learnVariables(secretVariables(variables, this.rules.config));
  }

  private requestScan(upstream: string): [Scan, SentSecrets, CleanMessages] {
    let known = this.requestScans.get(upstream);
    if (!known) {
      const naming = new SentSecrets(upstream, this.known);
      known = [new Scan(this.rules, this.vault, naming), naming, new CleanMessages()];
      this.requestScans.set(upstream, known);
    }
    return known;
  }

  private segment(segment: string, scan: Scan): string {
    const placeholder = this.shortValues.get(segment);
    if (placeholder) this.vault.copies.found.add(placeholder);
    return placeholder ?? scan.encoded(segment, decodeEscapes);
  }

  private path(path: string, scan: Scan): string {
    const scanned = scan.text(path, false);
    if (!scanned.includes('%') && this.shortValues.size === 0) return scanned;
    return scanned
      .split('/')
      .map((segment) => this.segment(segment, scan))
      .join('/');
  }

  /** A request is redacted before it is understood, so every protocol has its turn. */
  private withMirrorsRedacted(sent: readonly Header[], redacted: Header[], scan: Scan): Header[] {
    const redact = (value: string): string => this.vault.placeholderOf(value) ?? scan.text(value);
    return PROTOCOLS.reduce(
      (headers, protocol) => protocol.redactMirrors?.(sent, headers, redact) ?? headers,
      redacted,
    );
  }

  /** Repeats a pass that learned a secret: a copy of it may stand earlier in the message. */
  private settled<T>(pass: (message: T) => T, message: T, again: (message: T) => T): T {
    const known = this.vault.copies.size;
    const redacted = pass(message);
    return this.vault.copies.size === known ? redacted : again(redacted);
  }

  request(upstream: string, request: WireRequest): WireRequest {
    const [scan, naming, messages] = this.requestScan(upstream);
    naming.begin(request);
    const header = ([anyCase, value]: Header): Header => {
      const name = lowerCaseName(anyCase);
      if (PLAIN_HEADERS.has(name)) return [name, value];
      if (name === 'cookie') return [name, redactCookies(value, naming.field)];
      if (isCertain(this.rules.names.kindOf(name, 'header')))
        return [name, naming.authorization(name, value)];
      return [name, naming.field(name, value, 'header') ?? scan.text(value)];
    };
    const pass = ({ method, target, headers: sent, body }: WireRequest): WireRequest => {
      const headers = sent.map(header);
      const [path, query] = splitTarget(target);
      const redactedQuery = query && `?${scan.pairs(query)}`;
      const redactedBody = messages.redact(body, this.vault.copies.size, (bytes) => scan.body(bytes, sent));
      return {
        method,
        headers: redactedBody === body ? headers : this.withMirrorsRedacted(sent, headers, scan),
        body: redactedBody,
        target: this.path(path, scan) + redactedQuery,
      };
    };
    const redacted = this.settled(pass, undisguised(request), (again) => ({
      ...this.withoutCopies(again),
      target: this.scrub(again.target),
    }));
    // A copy in base64 has just become a placeholder in base64.
    return this.vault.hasIssued ? undisguised(redacted) : redacted;
  }

  response(asked: Asked, response: WireResponse, holdsSchemas = false): WireResponse {
    this.known.sightings.note(asked, response);
    const naming = new IssuedSecrets(asked, response.status, this.known, this.shortValues, holdsSchemas);
    const scan = new Scan(this.rules, this.vault, naming);
    const header = ([name, value]: Header): Header => {
      const lowerCase = name.toLowerCase();
      if (PLAIN_HEADERS.has(lowerCase)) return [name, value];
      if (lowerCase === 'set-cookie') return [name, redactCookies(value, naming.field, 1)];
      const [prefix = ''] = AUTH_SCHEME.exec(value) ?? [];
      const placeholder = lowerCase.startsWith('access-control-')
        ? undefined
        : naming.field(name, value.slice(prefix.length), 'header');
      return [name, placeholder === undefined ? scan.text(value) : prefix + placeholder];
    };
    const [path] = splitTarget(asked.request?.target ?? '');
    const isPackage = isArchive(response.body) && isPackagePath(path);
    const pass = (sent: WireResponse): WireResponse => ({
      ...sent,
      body: isPackage ? this.scrubBytes(sent.body) : scan.body(sent.body, sent.headers),
      headers: sent.headers.map(header),
    });
    const dropping = (dropped: string): WireResponse => ({
      ...pass({ ...response, body: NO_BYTES }),
      chunks: undefined,
      dropped,
    });
    const holdsSecret = (decoded: Buffer): boolean => scan.body(decoded, response.headers) !== decoded;
    if (!this.compressedParts.mayKeep(path, response, holdsSecret))
      return dropping('it is a part of a compressed body that may hold a secret');
    const redacted = this.settled(pass, response, (again) => this.withoutCopies(again));
    if (redacted.body === response.body) return redacted;
    if (isArchiveStandIn(redacted.body))
      return dropping('it is an archive too large to search, or cut short with a secret in it');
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
    const scrub = (text: string): string => this.scrub(text);
    const scrubFile = (file: Buffer): Buffer =>
      editBody(file, (text) => scrub(redactAcrossEvents(text, scrub)));
    return editThroughArchives(bytes, scrubFile);
  }

  withoutCopies<T extends WireRequest | WireResponse>(message: T): T {
    const headers = message.headers.map(([name, value]): Header => [name, this.scrub(value)]);
    return { ...message, headers, body: this.scrubBytes(message.body) };
  }
}
