import { createHmac, randomBytes, scrypt, scryptSync } from 'node:crypto';
import { remembering } from '../../base/remember.js';

/** `METHOD:SALT:DIGEST`. Each names its own salt, so takes from two branches merge with no file in common. */
export const FINGERPRINT = /^(?:hmac|scrypt|batch):[\da-f]{16}:[\da-f]+$/;

/** Each guess costs 4 MiB and some 10 ms, and one in 16 million fits by chance. */
const SCRYPT_COST = { N: 2 ** 12, r: 8, p: 1 };
const SCRYPT_BYTES = 32;
const SLOW_DIGITS = 6;
const QUICK_DIGITS = 16;

const UUID = /[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}/i;
/** Words, dates and counters change between letters and digits only a few times. */
const MIN_TURNS = 8;

export function holdsUuid(text: string): boolean {
  return UUID.test(text);
}

function couldBeGuessed(text: string): boolean {
  if (holdsUuid(text)) return false;
  const runs = text.match(/[A-Za-z\d]{20,}/g) ?? [];
  return !runs.some((run) => (run.match(/\d+|[A-Za-z]+/g) ?? []).length >= MIN_TURNS);
}

export function newSalt(): string {
  return randomBytes(8).toString('hex');
}

export function saltOf(fingerprint: string): string {
  return fingerprint.split(':')[1] as string;
}

/** `METHOD:SALT`: all that it takes to work out the same fingerprint again. */
export function recipeOf(fingerprint: string): string {
  return fingerprint.slice(0, fingerprint.lastIndexOf(':'));
}

/** What a fingerprint is made of. */
export interface Fingerprinted {
  text: string;
  /** Personal data can be guessed, however random it looks. */
  isPersonal?: boolean;
  /**
   * A request with thousands of secrets cannot wait for a slow hash of each. Its later ones get a quick hash under a key
   * that only its first ones give, and this is their text.
   */
  batch?: string;
}

/** `SALT TEXT`. */
const slowHash = remembering((saltAndText: string): string => {
  const cut = saltAndText.indexOf(' ');
  return scryptSync(
    saltAndText.slice(cut + 1),
    saltAndText.slice(0, cut),
    SCRYPT_BYTES,
    SCRYPT_COST,
  ).toString('hex');
});

function quickHash(key: string, text: string): string {
  return createHmac('sha256', key).update(text).digest('hex').slice(0, QUICK_DIGITS);
}

/** Undefined where the recipe does not apply to it. */
export function fingerprintBy(recipe: string, { text, batch }: Fingerprinted): string | undefined {
  const salt = saltOf(recipe);
  if (recipe.startsWith('hmac')) return `${recipe}:${quickHash(salt, text)}`;
  if (recipe.startsWith('batch'))
    return batch && `${recipe}:${quickHash(slowHash(`${salt} ${batch}`), text)}`;
  return batch ? undefined : `${recipe}:${slowHash(`${salt} ${text}`).slice(0, SLOW_DIGITS)}`;
}

/**
 * Slow and short for personal data and whatever else could be guessed; quick for a long random value. The slow hash runs
 * on another thread, since live calls of other sessions are under way.
 */
export async function fingerprintOf(secret: Fingerprinted, salt: string): Promise<string | undefined> {
  if (!secret.isPersonal && !couldBeGuessed(secret.text)) return fingerprintBy(`hmac:${salt}`, secret);
  if (secret.batch) return fingerprintBy(`batch:${salt}`, secret);
  const hash = await new Promise<Buffer>((resolve, reject) =>
    scrypt(secret.text, salt, SCRYPT_BYTES, SCRYPT_COST, (error, key) =>
      error ? reject(error) : resolve(key),
    ),
  );
  return `scrypt:${salt}:${hash.toString('hex').slice(0, SLOW_DIGITS)}`;
}
