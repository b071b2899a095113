import type { RedactConfig } from '../../project/config/proxy.js';
import { Redactor } from './redactor.js';
import { secretRules } from './rules.js';

/** Redacts text that did not pass through the proxy. JSON stays valid JSON. */
export function textRedactor(config: RedactConfig, env: NodeJS.ProcessEnv): (text: string) => string {
  const redactor = new Redactor(secretRules(config, env));
  return (text) => redactor.text(text);
}
