import { type Leaf, leavesOf } from '../../base/json/leaves.js';
import type { Json } from '../../base/json/value.js';
import { isCredentialVariable } from './names.js';

/** Any variable may hold a credential, but `SHLVL=1` holds the key `1` only by chance. */
const MIN_LENGTH_IN_ANY_VARIABLE = 8;
const SCHEME = /^(?:bearer|basic|token|bot) /i;

const isPasswordIn = (url: string, value: string): boolean => url.includes(`:${value}@`);

/** Where a session's secrets came from: its variables, and its case's input. */
export class Provenance {
  private credentialNames: string[] | undefined;
  private input: { caseId: string; leaves: Leaf[] } | undefined;

  /** `declared` are the variables under `redact.env`. */
  constructor(
    private variables: NodeJS.ProcessEnv,
    private readonly declared: readonly string[],
  ) {}

  addVariables(variables: NodeJS.ProcessEnv): void {
    this.variables = { ...this.variables, ...variables };
    this.credentialNames = undefined;
  }

  setInput(caseId: string, input: Json): void {
    this.input = { caseId, leaves: leavesOf(input) };
  }

  isSet(variable: string): boolean {
    return Boolean(this.variables[variable]);
  }

  /** A variable may hold a whole header, scheme and all, or a URL with its password. */
  holds(variable: string, value: string): boolean {
    const held = this.variables[variable] ?? '';
    return value !== '' && (held.trim().replace(SCHEME, '') === value || isPasswordIn(held, value));
  }

  /** The variable that holds it under a credential's name. */
  credentialVariableOf(value: string): string | undefined {
    this.credentialNames ??= [
      ...this.declared,
      ...Object.keys(this.variables).filter(isCredentialVariable).sort(),
    ];
    return this.credentialNames.find((name) => this.holds(name, value));
  }

  variableOf(value: string): string | undefined {
    const holds = (name: string): boolean =>
      value.length >= MIN_LENGTH_IN_ANY_VARIABLE
        ? this.holds(name, value)
        : isPasswordIn(this.variables[name] ?? '', value);
    return this.credentialVariableOf(value) ?? Object.keys(this.variables).sort().find(holds);
  }

  /** Such as `sign-up/password`. In a longer text it is `sign-up/task@3`, after the words that come before it. */
  placeInInput(value: string): string | undefined {
    if (!this.input || value === '') return undefined;
    const { caseId, leaves } = this.input;
    const whole = leaves.find((leaf) => String(leaf.value) === value);
    if (whole) return [caseId, ...whole.path].join('/');
    for (const { path, value: text } of leaves) {
      const before = typeof text === 'string' ? textBeforeWord(text, value) : undefined;
      if (before !== undefined) return `${[caseId, ...path].join('/')}@${before.split(/\s+/).length - 1}`;
    }
    return undefined;
  }
}

/** A part of the input's password is another password, so only quotes and a sentence's marks may touch it. */
function textBeforeWord(text: string, word: string): string | undefined {
  for (let at = text.indexOf(word); at !== -1; at = text.indexOf(word, at + 1)) {
    const [before, after] = [text.slice(0, at), text.slice(at + word.length)];
    if (/(?:^|[\s"'`(=:])$/.test(before) && /^["'`)]?[.,;?]?(?:\s|$)/.test(after)) return before;
  }
  return undefined;
}
