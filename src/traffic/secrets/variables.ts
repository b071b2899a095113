import type { RedactConfig } from '../../project/config/proxy.js';
import { Redactor } from './redactor.js';
import { secretRules } from './rules.js';

/** Replaces the credentials among a program's variables, which the proxy may never have seen. */
export function variableScrubber(redact: RedactConfig, env: NodeJS.ProcessEnv): (text: string) => string {
  const redactor = new Redactor(secretRules(redact, env));
  return (text) => redactor.scrub(text);
}
