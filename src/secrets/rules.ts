import type { RedactConfig } from '../config/proxy.js';
import { FieldFinder } from './fields.js';
import { SecretNames } from './names.js';

/** What `redact:` and the built-in rules call a secret. It is compiled once and shared by all sessions. */
export interface SecretRules {
  names: SecretNames;
  fields: FieldFinder;
  patterns: RegExp[];
  /** The declared environment variables that are set. */
  variables: [name: string, value: string][];
  /** `except` may hold values as well as names. */
  publicValues: ReadonlySet<string>;
}

export function secretRules(config: RedactConfig, env: NodeJS.ProcessEnv): SecretRules {
  const names = new SecretNames(config);
  return {
    names,
    fields: new FieldFinder(names.hints, (name) => names.kindOf(name, 'body')),
    patterns: config.patterns.map((source) => new RegExp(source, 'g')),
    variables: config.env.flatMap((name) => (env[name] ? [[name, env[name]] as [string, string]] : [])),
    publicValues: new Set(config.except),
  };
}
