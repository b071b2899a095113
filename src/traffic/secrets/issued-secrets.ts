import { MIN_COPY_LENGTH } from './copies.js';
import { disguised, inBase64, placeholderInBase64, textInBase64 } from './disguises.js';
import { isLabel, isPasswordName, type ValuePlace } from './names.js';
import { PLACEHOLDER_PREFIX, snakeCase } from './placeholder.js';
import type { Naming } from './scan.js';
import { isSecretHere, type SecretKnowledge, sentBackAs } from './sent-secrets.js';
import type { Asked } from './sightings.js';

const PROSE = /^[\w',. ]+$/;

/** Gives placeholders to the secrets in one answer. */
export class IssuedSecrets implements Naming {
  /** `shortTokens` gets the tokens that are too short to search for, with their placeholders. */
  constructor(
    private readonly asked: Asked,
    private readonly status: number,
    private readonly known: SecretKnowledge,
    private readonly shortTokens: Map<string, string>,
    readonly holdsSchemas: boolean,
  ) {}

  /** A value that the agent sent first is the agent's own: in replay it sends that value again, and no placeholder. */
  private issue(name: string, value: string, sentBack = value, isPersonal = false): string {
    const { vault, sightings } = this.known;
    const isNew = value.length >= MIN_COPY_LENGTH && !vault.placeholderOf(value);
    if (!isNew || !sightings.wasSent(value))
      return vault.issue(snakeCase(name), value, this.asked.key, sentBack);
    const role = isPasswordName(name) ? 'password' : 'value';
    const upstream = this.asked.upstream ?? '';
    return vault.supply({ upstream, name: snakeCase(name), role, value, identity: value, isPersonal });
  }

  readonly field = (name: string, value: string, place: ValuePlace): string | undefined => {
    const kind = this.known.rules.names.kindOf(name, place);
    if (value === '' || !isSecretHere(this.known, kind, value, true)) return undefined;
    if (value.includes(PLACEHOLDER_PREFIX) || placeholderInBase64(value)) return undefined;
    const isDeclared = kind === 'declared';
    // In an error, `"password": "must be longer"` is a message.
    if (this.status >= 400 && !isDeclared && value.includes(' ') && PROSE.test(value)) return undefined;
    const mayBeLabel = !isDeclared && isLabel(name, value) && !this.known.vault.placeholderOf(value);
    if (mayBeLabel && this.known.sightings.wasSent(value)) return undefined;
    const placeholder = this.issue(name, value, sentBackAs(name, value, place), isDeclared);
    if (place !== 'cookie' && value.length < MIN_COPY_LENGTH && /token/i.test(name))
      this.shortTokens.set(value, placeholder);
    return disguised(placeholder, value, place === 'body' && !isDeclared ? name : undefined);
  };

  shaped(value: string): string {
    return disguised(this.issue('token', value), value);
  }

  declared(name: string, value: string): string {
    return this.issue(name, value, value, true);
  }

  urlPassword(value: string): string {
    return this.issue('password', value);
  }

  readonly inDocument = (name: string, value: string, isEncoded = false): string | undefined => {
    if (value.includes(PLACEHOLDER_PREFIX) || placeholderInBase64(value)) return undefined;
    if (!isEncoded) return disguised(this.issue(name, value), value, name);
    return inBase64(this.issue(name, textInBase64(value) ?? value));
  };
}
