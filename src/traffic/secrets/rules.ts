import type { RedactConfig } from '../../project/config/proxy.js';
import { MIN_COPY_LENGTH } from './copies.js';
import { FieldFinder } from './fields.js';
import { SecretNames } from './names.js';

const CREDENTIAL_NAME = /(^|_)(API_?KEY|(ACCESS|SECRET|PRIVATE)_KEY|TOKEN|SECRET|PASSWORD|PASSWD)$/i;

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

/** A program that Toolreel starts may repeat a credential from its environment that the proxy has never seen. */
export function withCredentialsIn(env: NodeJS.ProcessEnv, config: RedactConfig): RedactConfig {
  const credentials = Object.entries(env)
    .filter(([name, value = '']) => CREDENTIAL_NAME.test(name) && value.length >= MIN_COPY_LENGTH)
    .filter((entry) => !config.except.some((exception) => entry.includes(exception)))
    .map(([name]) => name);
  return { ...config, env: [...config.env, ...credentials] };
}
