import { isObject, type Json, parseStoredJson, stringifyJson } from '../../base/json/value.js';
import type { Case } from '../../project/config/cases.js';
import type { RedactConfig } from '../../project/config/proxy.js';
import { Redactor } from '../../traffic/secrets/redactor.js';
import { secretRules } from '../../traffic/secrets/rules.js';

type Redact = (text: string) => string;

/** Free-form fields: a credential in them is found by its name or its form, as in a call. */
const FREE_FORM = ['input', 'turns', 'context', 'metadata', 'expected_output', 'description'] as const;

const redactValue = <T>(value: T, redact: Redact): T =>
  value === undefined ? value : (parseStoredJson(redact(stringifyJson(value))) as T);

/** Under these keys the names are the user's. Above them they are Toolreel's, and say nothing about secrets. */
const USER_DATA = new Set(['args', 'result', 'answer', 'turns', 'body', 'headers', 'patch']);

/** Text by text, so that the shape of a pattern or a command stays what its schema demands. */
function redactTexts<T>(root: T, redact: Redact): T {
  const nameOf = (key: string, outer: string | undefined): string | undefined => {
    if (outer === undefined) return USER_DATA.has(key) ? '' : undefined;
    return key === '$options' ? '' : key.startsWith('$') ? outer : key;
  };
  const visit = (value: Json, name: string | undefined): Json => {
    if (typeof value === 'string')
      return Object.values(redactValue({ [name ?? '']: value }, redact))[0] ?? '';
    if (Array.isArray(value)) return value.map((item) => visit(item, name));
    if (!isObject(value)) return value;
    return Object.fromEntries(
      Object.entries(value).map(([key, field]) => [key, visit(field, nameOf(key, name))]),
    );
  };
  return visit(root as Json, undefined) as T;
}

/** A case as a run folder may hold it. Unlike a trial, it has not been through the proxy. */
export function withoutSecrets(cases: readonly Case[], config: RedactConfig): Case[] {
  const rules = secretRules(config, process.env);
  return cases.map((one) => {
    const redactor = new Redactor(rules);
    const redact: Redact = (text) => redactor.text(text);
    const { overrides, approve, checks, setup, expect, script } = one;
    const free = redactValue(Object.fromEntries(FREE_FORM.map((name) => [name, one[name]])), redact);
    const shaped = redactTexts({ overrides, approve, checks, setup, expect }, redact);
    const command = script && { ...script, command: redactTexts(script.command, redact) };
    return { ...one, ...redactValue(free, (text) => redactor.scrub(text)), ...shaped, script: command };
  });
}
