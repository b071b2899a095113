import { splitTarget, type WireRequest } from '../calls/wire.js';

const LOGIN = 'log[-_]?[io]n|sign[-_]?[io]n|authenticate';
const LOGIN_PATH = new RegExp(`(?:${LOGIN})(?![a-z])|/(?:o?auth|tokens?|sessions?)(?:\\.\\w+)?/?$`, 'i');
/** OAuth's password grant, a GraphQL field, or the name of an RPC method or a tool. */
const LOGIN_BODY = new RegExp(
  `grant_type|(?:${LOGIN})\\s*\\(|"(?:name|method)"\\s*:\\s*"[\\w.]*(?:${LOGIN})"|UsernameToken`,
  'i',
);
/** These judge or set a password, so the password itself decides the answer. */
const ABOUT_A_PASSWORD = /strength|check|valid|score|polic|reset|change|regist|sign[-_]?up/i;
const USER =
  /(?:^|[\s"&?<(,{:])(?:user(?:_?(?:name|id))?|login|e?mail|uid)\\?"?\s*[:=>]\s*\\?"?([^\s"\\&<,)}]+)/i;
/** A login is short. */
const SEARCHED_BYTES = 8192;

/** The user that a request logs in. It is empty if the request names none, and undefined if it is no login. */
export function userLoggedInBy({ target, body }: WireRequest): string | undefined {
  const [path, query] = splitTarget(target);
  if (ABOUT_A_PASSWORD.test(path.slice(path.lastIndexOf('/')))) return undefined;
  const text = body.toString('utf8', 0, SEARCHED_BYTES);
  const inQuery = USER.exec(query)?.[1];
  // Some APIs take a user and a password in the query of every request.
  if (!inQuery && !LOGIN_PATH.test(path) && !LOGIN_BODY.test(text)) return undefined;
  return inQuery ?? USER.exec(text)?.[1] ?? /\/login\/(.+)/.exec(path)?.[1] ?? '';
}
