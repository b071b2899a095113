import { remembering } from '../../base/remember.js';

export const PLACEHOLDER_PREFIX = 'TOOLREEL_REDACTED_';

/** `apiKey`, `X-Api-Key` and `user[api_key]` all end in `api_key`. */
export const snakeCase = remembering((name: string): string => {
  const words = name
    .replace(/([a-z\d])([A-Z])/g, '$1_$2')
    .toLowerCase()
    .match(/[a-z\d]+/g);
  return words?.join('_') ?? 'value';
});

/** For a credential that the user supplies: the first, second, … value seen under that name. */
export function suppliedPlaceholder(name: string, ordinal: number): string {
  return `${PLACEHOLDER_PREFIX}${name}_${ordinal}`;
}

/** For one that the API hands out: named after the request that asked for it, so that takes agree. */
export function issuedPlaceholder(name: string, requestDigest: string, ordinal: number): string {
  return `${PLACEHOLDER_PREFIX}${name}_x${requestDigest.slice(0, 8)}n${ordinal}`;
}

const SUPPLIED = new RegExp(`${PLACEHOLDER_PREFIX}([a-z\\d_]+)_\\d+(?![a-z\\d_])`);
const ISSUED = new RegExp(`${PLACEHOLDER_PREFIX}[a-z\\d_]+_x[\\da-f]{8}n\\d+`);

export interface FoundPlaceholder {
  name: string;
  before: string;
  after: string;
}

export function findSupplied(text: string): FoundPlaceholder | undefined {
  const found = SUPPLIED.exec(text);
  if (!found) return undefined;
  return {
    name: found[1] as string,
    before: text.slice(0, found.index),
    after: text.slice(found.index + found[0].length),
  };
}

const ANY = new RegExp(`${PLACEHOLDER_PREFIX}([a-z\\d_]+)_(?:x[\\da-f]{8}n\\d+|(\\d+))(?![a-z\\d_])`, 'g');

export interface Placeholder {
  text: string;
  name: string;
  /** Undefined for a value that the API handed out. */
  ordinal: number | undefined;
}

export function replacePlaceholders(text: string, replace: (placeholder: Placeholder) => string): string {
  return text.replace(ANY, (whole, name: string, ordinal: string | undefined) =>
    replace({ text: whole, name, ordinal: ordinal === undefined ? undefined : Number(ordinal) }),
  );
}

export function isIssued(text: string): boolean {
  return findIssued(text) === text;
}

export function findIssued(text: string): string | undefined {
  return ISSUED.exec(text)?.[0];
}

/** What base64 makes of a text whatever surrounds it, for each of the three ways it can be aligned. */
export function base64Cores(text: string, encoding: 'base64' | 'base64url'): string[] {
  const bytes = Buffer.from(text);
  return [0, 1, 2].map((skip) => bytes.toString(encoding, skip, bytes.length - ((bytes.length - skip) % 3)));
}

/** The base64 of a placeholder may stand in a file that travels as base64. */
const SIGNS = [PLACEHOLDER_PREFIX, btoa(PLACEHOLDER_PREFIX)]
  .flatMap((sign) => [sign, ...base64Cores(sign, 'base64')])
  .filter((sign, at, all) => all.indexOf(sign) === at);

const LONGEST_PLACEHOLDER = 1024;
/** In base64 a placeholder starts up to a group of four before its sign. */
const BEFORE_SIGN = 4;

/** The short stretches of a body that hold its placeholders, also those in base64. */
export function placeholderStretches(body: Buffer): string[] {
  const stretches = new Set<string>();
  for (const sign of SIGNS) {
    for (let at = body.indexOf(sign); at !== -1; at = body.indexOf(sign, at + 1)) {
      const [word] = /^[\w+/-]*/.exec(body.toString('latin1', at, at + LONGEST_PLACEHOLDER)) ?? [];
      stretches.add(body.toString('latin1', Math.max(0, at - BEFORE_SIGN), at) + word);
    }
  }
  return [...stretches];
}

export function holdsPlaceholder({
  target = '',
  headers,
  body,
}: {
  target?: string;
  headers: readonly (readonly string[])[];
  body: Buffer;
}): boolean {
  const head = `${target}\n${headers.join('\n')}`;
  return SIGNS.some((sign) => head.includes(sign) || body.includes(sign));
}
