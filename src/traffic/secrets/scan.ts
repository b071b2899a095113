import { FORM_TYPE, looksLikeJson } from '../calls/body.js';
import { decodePairPart, splitPair } from '../calls/pairs.js';
import { type Header, isTextType, mediaTypeOf } from '../calls/wire.js';
import { editThroughArchives } from './archives/archives.js';
import { editBody } from './body-text.js';
import { MIN_COPY_LENGTH } from './copies.js';
import { redactAcrossEvents } from './deltas.js';
import { type Hide, hideInDocuments } from './documents.js';
import { editEncodedFiles } from './encoded-files.js';
import type { Replace } from './fields.js';
import { isJsonText, quoteBarePlaceholders, replaceInJson } from './json-text.js';
import { looksRandom } from './names.js';
import { PLACEHOLDER_PREFIX } from './placeholder.js';
import type { SecretRules } from './rules.js';
import {
  DSN_PASSWORD,
  DSN_SIGN,
  replaceShapes,
  URL_KEY,
  URL_PASSWORD,
  URL_PASSWORD_WITH_SLASH,
} from './shapes.js';
import type { Vault } from './vault.js';

/** Requests and responses are searched alike; they differ in how a secret that is found gets its name. */
export interface Naming {
  field: Replace;
  holdsSchemas?: boolean;
  /** The scan sets it while it is inside an archive. */
  isInArchive?: boolean;
  /** What to make of a file in an archive before it is searched. */
  unpacked?(file: Buffer): Buffer;
  inDocument: Hide;
  /** For a credential that was told by its form alone. */
  shaped(value: string): string;
  /** For a match of `redact.patterns`. */
  declared(name: string, value: string): string;
  urlPassword(value: string, user: string): string;
}

/** One pass over the texts of one message. */
export class Scan {
  constructor(
    private readonly rules: SecretRules,
    private readonly vault: Vault,
    private readonly naming: Naming,
  ) {}

  /** For a value that has no name. */
  private bare(value: string, name: (value: string) => string): string {
    if (value === '' || value.includes(PLACEHOLDER_PREFIX) || this.rules.publicValues.has(value))
      return value;
    return this.vault.placeholderOf(value) ?? name(value);
  }

  /** The scanner has the last word. What it finds is learned, and goes as any other copy does. */
  private byScanner(text: string): string {
    const found = text.length < MIN_COPY_LENGTH ? [] : (this.rules.scanner?.(text) ?? []);
    for (const value of found) this.bare(value, (secret) => this.naming.shaped(secret));
    return found.length > 0 ? this.vault.copies.scrub(text) : text;
  }

  text(text: string, withFields = true): string {
    const { fields, patterns } = this.rules;
    const { naming } = this;
    let result = withFields
      ? fields.replaceAll(hideInDocuments(text, naming.inDocument), naming.field, naming.holdsSchemas)
      : text;
    if (withFields) result = editEncodedFiles(result, (file) => this.text(file));
    result = replaceShapes(this.vault.copies.scrub(result), (value) =>
      this.bare(value, (secret) => naming.shaped(secret)),
    );
    if (result.includes('@')) result = this.withoutUrlPasswords(result);
    patterns.forEach((pattern, index) => {
      result = this.byPattern(result, pattern, `pattern${index + 1}`);
    });
    result = this.byScanner(result);
    return result === text ? text : quoteBarePlaceholders(result);
  }

  private withoutUrlPasswords(text: string): string {
    const hide = (_whole: string, before: string, value: string): string =>
      before + this.bare(value.replaceAll('\\/', '/'), (secret) => this.naming.urlPassword(secret, before));
    const rest = text
      .replace(URL_PASSWORD, hide)
      .replace(URL_PASSWORD_WITH_SLASH, hide)
      .replace(URL_KEY, (user) =>
        looksRandom(user) ? this.bare(user, (key) => this.naming.shaped(key)) : user,
      );
    return DSN_SIGN.test(rest) ? rest.replace(DSN_PASSWORD, hide) : rest;
  }

  private byPattern(text: string, pattern: RegExp, name: string): string {
    const replace = (value: string): string =>
      this.bare(value, (secret) => this.naming.declared(name, secret));
    const isJson = isJsonText(text);
    // Placeholders are stepped over: a pattern for long words would match inside them.
    const pieces = text.split(new RegExp(`(${PLACEHOLDER_PREFIX}\\w+)`)).map((piece, at) => {
      if (at % 2 === 1) return piece;
      return isJson ? replaceInJson(piece, pattern, replace) : piece.replace(pattern, replace);
    });
    return pieces.join('');
  }

  /** Searches percent-encoded text as what it stands for. Untouched text keeps its spelling. */
  encoded(raw: string, decode: (raw: string) => string): string {
    const decoded = decode(raw);
    const redacted = this.text(decoded);
    if (redacted === decoded) return raw;
    return decoded === raw ? redacted : encodeURIComponent(redacted);
  }

  /** A query or a form. */
  pairs(text: string): string {
    const redacted = text.split('&').map((pair) => {
      const [name, raw] = splitPair(pair);
      if (!pair.includes('=')) return this.encoded(pair, decodePairPart);
      const shown = name.length < MIN_COPY_LENGTH ? name : this.encoded(name, decodePairPart);
      return `${shown}=${this.naming.field(decodePairPart(name), decodePairPart(raw), 'query') ?? this.encoded(raw, decodePairPart)}`;
    });
    return redacted.join('&');
  }

  body(bytes: Buffer, headers: readonly Header[]): Buffer {
    return editThroughArchives(
      bytes,
      (file) => this.archivedFile(file),
      (plain) => this.file(plain, headers),
    );
  }

  private archivedFile(bytes: Buffer): Buffer {
    this.naming.isInArchive = true;
    try {
      return this.file(this.naming.unpacked?.(bytes) ?? bytes, []);
    } finally {
      this.naming.isInArchive = false;
    }
  }

  private file(bytes: Buffer, headers: readonly Header[]): Buffer {
    return editBody(bytes, (text, isText) => {
      const type = mediaTypeOf(headers);
      const isForm =
        type === FORM_TYPE
          ? !looksLikeJson(text) && !text.startsWith('<')
          : /^\w+=[^\s"<]*$/.test(text.slice(0, 4096));
      if (isForm && isText) return this.pairs(text);
      if (type === 'text/event-stream')
        return this.text(redactAcrossEvents(text, (whole) => this.text(whole)));
      // In an archive or an image a name means nothing, and a changed length would break the file.
      return this.text(
        text,
        (isText && !text.includes('\0')) || isTextType(type) || type.startsWith('multipart/'),
      );
    });
  }
}

/** Replaces the values of a `Cookie` header, or the first one of a `Set-Cookie` header. */
export function redactCookies(header: string, replace: Replace, limit = Number.POSITIVE_INFINITY): string {
  const redacted = header.split(';').map((pair, index) => {
    const [name, value] = splitPair(pair);
    const replacement =
      index < limit && value
        ? replace(name.trim(), value.trim().replace(/^"(.*)"$/, '$1'), 'cookie')
        : undefined;
    return replacement === undefined ? pair : `${name}=${replacement}`;
  });
  return redacted.join(';');
}
