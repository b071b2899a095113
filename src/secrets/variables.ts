import type { RedactConfig } from '../config/proxy.js';
import { MIN_COPY_LENGTH } from './copies.js';
import { Redactor } from './redactor.js';
import { secretRules } from './rules.js';

const CREDENTIAL_NAME = /(^|_)(API_?KEY|(ACCESS|SECRET|PRIVATE)_KEY|TOKEN|SECRET|PASSWORD|PASSWD)$/i;

/** Replaces the credentials among a program's variables, which the proxy may never have seen. */
export function variableScrubber(redact: RedactConfig, env: NodeJS.ProcessEnv): (text: string) => string {
  const credentials = Object.entries(env)
    .filter(([name, value = '']) => CREDENTIAL_NAME.test(name) && value.length >= MIN_COPY_LENGTH)
    .filter((entry) => !redact.except.some((exception) => entry.includes(exception)))
    .map(([name]) => name);
  const redactor = new Redactor(secretRules({ ...redact, env: [...redact.env, ...credentials] }, env));
  return (text) => redactor.scrub(text);
}
