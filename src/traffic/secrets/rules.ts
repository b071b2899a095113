import type { RedactConfig } from '../../project/config/proxy.js';
import { FieldFinder } from './fields.js';
import { isCredentialValue, isCredentialVariable, SecretNames } from './names.js';
import type { SecretScanner } from './scanner.js';

/** What `redact:` and the built-in rules call a secret. It is compiled once and shared by all sessions. */
export interface SecretRules {
  config: RedactConfig;
  names: SecretNames;
  fields: FieldFinder;
  patterns: RegExp[];
  env: NodeJS.ProcessEnv;
  /** The variables whose values are secrets wherever they stand. */
  variables: [name: string, value: string][];
  /** `except` may hold values as well as names. */
  publicValues: ReadonlySet<string>;
  /** Present where calls go live. */
  scanner?: SecretScanner;
}

/** Those under `redact.env`, and those that hold a credential by their name and their value. */
export function secretVariables(env: NodeJS.ProcessEnv, config: RedactConfig): SecretRules['variables'] {
  const set = Object.entries(env).filter((entry): entry is [string, string] => Boolean(entry[1]));
  const credentials = set
    .filter(([name, value]) => isCredentialVariable(name) && isCredentialValue(name, value))
    .filter((entry) => !config.except.some((exception) => entry.includes(exception)));
  return [...set.filter(([name]) => config.env.includes(name)), ...credentials.sort()];
}

export function secretRules(config: RedactConfig, env: NodeJS.ProcessEnv): SecretRules {
  const names = new SecretNames(config);
  return {
    config,
    names,
    fields: new FieldFinder(names.hints, (name) => names.kindOf(name, 'body')),
    patterns: config.patterns.map((source) => new RegExp(source, 'g')),
    env: { ...env },
    variables: secretVariables(env, config),
    publicValues: new Set(config.except),
  };
}
