import * as z from 'zod';
import { section } from '../../project/config/fields.js';
import { FINGERPRINT, type Fingerprinted } from './fingerprint.js';
import { changesOfKindIn } from './names.js';

/**
 * How a hidden value matches in replay. A `caller` is a credential, and matches the same caller. A `value` matches only
 * itself. A `password` has no fingerprint unless a machine made it, and matches by where it came from.
 */
const roleSchema = z.enum(['caller', 'value', 'password']);
export type SecretRole = z.infer<typeof roleSchema>;

/** What a take keeps about one placeholder, so that replay can tell the value again without knowing it. */
export const hiddenValueSchema = section({
  placeholder: z.string(),
  /** Absent where the placeholder means the same on every upstream. */
  upstream: z.string().optional(),
  role: roleSchema,
  fingerprint: z.string().regex(FINGERPRINT).optional(),
  /** The environment variable that held it. */
  variable: z.string().optional(),
  /** Its place in a case's input. */
  input: z.string().optional(),
  /** It is the only password that its user logged in with. For a caller: the fingerprint is of the user's name. */
  login: z.boolean().optional(),
  /** Nothing is known but that it was the first, second, … value under its name. */
  order: z.int().min(1).optional(),
});
export type HiddenValue = z.infer<typeof hiddenValueSchema>;

/** A secret that the agent sent, as a session sees it. It lives in memory only. */
export interface SuppliedSecret extends Omit<Fingerprinted, 'text'> {
  /** Empty where it belongs to no one upstream. */
  upstream: string;
  /** In snake case. */
  name: string;
  role: SecretRole;
  value: string;
  /** What tells it from the others under its name: for a signature, the key that signed. */
  identity: string;
  /** The part that a variable would hold, where that is not the identity: the password of a `Basic` header. */
  held?: string;
  /** The user that it logs in. It is empty for a login that names none. */
  user?: string;
  /** It is new on every request, so it is neither remembered nor searched for. */
  isSignature?: boolean;
}

/** No list of guesses holds what a password manager makes. */
const isMachineMade = (password: string): boolean => password.length >= 16 && changesOfKindIn(password) >= 7;

/** A password that a person chose gets no fingerprint, so a `Basic` caller is known by its user. */
export function fingerprintedPartOf({
  role,
  identity,
  user,
  isPersonal,
  batch,
}: SuppliedSecret): Fingerprinted | undefined {
  if (role === 'password') return isMachineMade(identity) ? { text: identity, isPersonal: true } : undefined;
  return identity === '' ? undefined : { text: user ?? identity, isPersonal, batch };
}
