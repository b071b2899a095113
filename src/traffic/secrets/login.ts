import { splitTarget, type WireRequest } from '../calls/wire.js';

const LOGIN = 'log[-_]?[io]n|sign[-_]?[io]n|authenticate';
const LOGIN_PATH = new RegExp(`(?:${LOGIN})(?![a-z])|/(?:o?auth|tokens?|sessions?)(?:\\.\\w+)?/?$`, 'i');
/** OAuth's password grant, a GraphQL field, or the name of an RPC method or a tool. */
const LOGIN_BODY = new RegExp(
  `grant_type|(?:${LOGIN})\\s*\\(|"(?:name|method)"\\s*:\\s*"[\\w.]*(?:${LOGIN})"|UsernameToken`,
  'i',
);
/** These judge or set a password, so the password itself decides the answer. */
const ABOUT_A_PASSWORD =
  /strength|check|valid|score|polic|rule|pwn|breach|leak|reset|change|regist|sign[-_]?up/i;
/** Symfony's and the Servlet standard's. */
const LOGIN_CHECK = /\/(?:login|j_security)_check$/;
const USER =
  /(?:^|[\s"&?<(,{:])(?:user(?:_?(?:name|id))?|login|e?mail|uid)\\?"?\s*[:=>]\s*\\?"?([^\s"\\&<,)}]+)/i;
const XML_RPC_USER = /<name>(?:user(?:_?name)?|login)<\/name>\s*<value>\s*(?:<string>)?([^<\s]+)/i;
const PROCEDURE = /<methodName>([\w.]+)<|"method"\s*:\s*"([\w.]+)"/;
const FETCHING_PROCEDURE = /(?:^|[._])(?:get|list|info)(?![a-z])/;
const PROCEDURE_ON_SECRETS = /pass|pw|secret|cred|breach|leak|hash|crypt/i;
/** A login is short. */
const SEARCHED_BYTES = 8192;

/** A procedure that only fetches something has no use for a user and a password but to log in. */
function fetchesAsUser(text: string): boolean {
  const procedure = PROCEDURE.exec(text)?.slice(1).join('') ?? '';
  if (ABOUT_A_PASSWORD.test(procedure) || PROCEDURE_ON_SECRETS.test(procedure)) return false;
  return FETCHING_PROCEDURE.test(procedure) && userIn(text) !== undefined;
}

function userIn(text: string): string | undefined {
  return (XML_RPC_USER.exec(text) ?? USER.exec(text))?.[1];
}

/** The user that a request logs in. It is empty if the request names none, and undefined if it is no login. */
export function userLoggedInBy({ target, body }: WireRequest): string | undefined {
  const [path, query] = splitTarget(target);
  const isLoginCheck = LOGIN_CHECK.test(path);
  const ending = /(?:\/[^/]*)?\/[^/]*pass[^/]*(?:\/[^/]*)?$|\/[^/]*$/i.exec(path)?.[0] ?? '';
  if (ABOUT_A_PASSWORD.test(ending) && !isLoginCheck) return undefined;
  const text = body.toString('utf8', 0, SEARCHED_BYTES);
  const inQuery = USER.exec(query)?.[1];
  // Some APIs take a user and a password in the query of every request, or among each procedure's parameters.
  if (!inQuery && !isLoginCheck && !LOGIN_PATH.test(path) && !LOGIN_BODY.test(text) && !fetchesAsUser(text))
    return undefined;
  return inQuery ?? userIn(text) ?? /\/login\/(.+)/.exec(path)?.[1] ?? '';
}

const ABOUT_A_TOKEN =
  /introspect|token_?info|\/(?:(?:token|jwt|key)[-_]?)?(?:verify|validate|decode|inspect|revoke)(?:[-_]?(?:token|jwt|key))?\/?$/i;

/** Whether a request asks about a token, so that the token itself decides the answer. */
export function examinesToken({ target }: WireRequest): boolean {
  return ABOUT_A_TOKEN.test(splitTarget(target)[0]);
}

/** OAuth's request for a token may have one credential in a header, and another among its fields. */
export function asksForGrant({ target, body }: WireRequest): boolean {
  return target.includes('grant_type=') || body.subarray(0, SEARCHED_BYTES).includes('grant_type');
}
