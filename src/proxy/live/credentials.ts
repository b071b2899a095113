import { ToolreelError } from '../../base/errors.js';
import { FORM_TYPE, looksLikeJson } from '../../traffic/calls/body.js';
import { type Header, mediaTypeOf, type WireRequest } from '../../traffic/calls/wire.js';
import type { Identities } from '../../traffic/replay/hidden/identities.js';
import { editBody } from '../../traffic/secrets/body-text.js';
import {
  holdsPlaceholder,
  type Placeholder,
  replacePlaceholders,
  snakeCase,
} from '../../traffic/secrets/placeholder.js';
import type { Vault } from '../../traffic/secrets/vault.js';

export class MissingCredential extends ToolreelError {
  constructor(
    message: string,
    /** The user has it and can set it; a value that the API once handed out may be beyond anyone's reach. */
    readonly isSupplied: boolean,
  ) {
    super('missing_credential', message);
  }
}

/** It names the upstream, so that one API's key is never sent to another. */
function variableFor(upstream: string, { name, ordinal = 1 }: Placeholder): string {
  const words = ['TOOLREEL_SECRET', upstream, name, ...(ordinal > 1 ? [ordinal] : [])];
  return words.join('_').toUpperCase().replace(/\W/g, '_');
}

function encoderFor({ headers, body }: WireRequest): (value: string) => string {
  const type = mediaTypeOf(headers);
  if (looksLikeJson(body.toString())) return (value) => JSON.stringify(value).slice(1, -1);
  if (type.endsWith('xml'))
    return (value) => value.replace(/[&<>"']/g, (found) => `&#${found.charCodeAt(0)};`);
  return type === FORM_TYPE ? encodeURIComponent : String;
}

/** Puts real values, from the environment, where a recorded request has placeholders. */
export class Credentials {
  private readonly recordings: Identities[] = [];

  /** `declared` are the variables under `redact.env`. */
  constructor(
    private readonly declared: readonly string[],
    private readonly vault: Vault,
  ) {}

  /** A recording can choose only among the declared variables. */
  learnFrom(identities: Identities): void {
    this.recordings.push(identities);
  }

  private recordedVariables(upstream: string, { text }: Placeholder): string[] {
    const members = this.recordings.flatMap(
      (identities) => identities.withAlias(upstream, text)?.members ?? [],
    );
    return members.flatMap(({ entry }) => entry.variable ?? []);
  }

  private declaredVariable(recorded: readonly string[], { name, ordinal }: Placeholder): string | undefined {
    return (
      this.declared.find((variable) => recorded.includes(variable)) ??
      (ordinal === 1 ? this.declared.find((variable) => snakeCase(variable) === name) : undefined)
    );
  }

  private valueOf(upstream: string, placeholder: Placeholder): string {
    const { text, ordinal } = placeholder;
    const own = variableFor(upstream, placeholder);
    const recorded = this.recordedVariables(upstream, placeholder);
    const declared = this.declaredVariable(recorded, placeholder);
    const value =
      (ordinal === undefined && this.vault.issuedFor(text)) ||
      process.env[own]?.trim() ||
      (declared && process.env[declared]);
    if (!value) {
      const held = declared ? undefined : recorded.find((variable) => process.env[variable]);
      const otherWay = held
        ? `, or let Toolreel send ${held}: put "redact: { env: [${held}] }" in the config`
        : '';
      const message = `a credential is missing: set ${declared ?? own}${otherWay}`;
      throw new MissingCredential(message, ordinal !== undefined);
    }
    this.vault.learn(value, text);
    return value;
  }

  /** Throws MissingCredential rather than leave a placeholder in. */
  fill(upstream: string, request: WireRequest): WireRequest {
    const filled = (text: string, encode: (value: string) => string): string =>
      replacePlaceholders(text, (placeholder) => encode(this.valueOf(upstream, placeholder)));
    // The variable may hold the whole header, scheme and all.
    const header = ([name, value]: Header): Header => [
      name,
      filled(value, String).replace(/^(\w+ )\1/i, '$1'),
    ];
    const real = {
      method: request.method,
      headers: request.headers.map(header),
      target: filled(request.target, encodeURIComponent),
      body: editBody(request.body, (text) => filled(text, encoderFor(request))),
    };
    if (holdsPlaceholder(real))
      throw new MissingCredential(
        'a credential stands inside encoded data, where it cannot be put back',
        false,
      );
    return real;
  }
}
