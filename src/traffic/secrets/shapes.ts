import { canonicalJson } from '../../base/json/canonical.js';
import { isObject, tryParseJson } from '../../base/json/value.js';
import { replaceFound } from '../../base/text/replace.js';

const PEM_TEXT = '[\\w\\s+/=\\\\:,.]*';

/** Credentials that can be told by their form alone, wherever they stand. */
const CREDENTIAL_SHAPES = new RegExp(
  [
    // With no dots it is no JWT, but it is taken all the same, so that no character is read twice.
    'eyJ[\\w-]{4}[\\w-]+(?:\\.[\\w-][\\w-]+\\.[\\w-]*)?',
    'sk-(?:(?:proj|ant|svcacct|admin|or)-[\\w-]{20,}|[A-Za-z\\d]{20,})',
    '[sr]k_(?:live|test)_[A-Za-z\\d]{12,}',
    '(?:gh[pousr]_[A-Za-z\\d]{30,}|github_pat_\\w{30,}|glpat-[\\w-]{20,}|npm_[A-Za-z\\d]{36}|hf_[A-Za-z\\d]{30,})',
    'xox[abeprs]-[\\w-]{10,}',
    '(?:AKIA|ASIA)[A-Z\\d]{16}\\b',
    'AIza[\\w-]{35}(?![\\w+/-])',
    '(?:whsec_|gsk_|tvly-(?:dev-|prod-)?|pplx-|xai-|r8_|ntn_|do[opr]_v1_|sbp_|dapi)(?=[a-zA-Z]{0,40}\\d)[A-Za-z\\d]{32,200}',
    '(?:GOCSPX-|glsa_|dckr_pat_|pypi-AgE|sq0(?:atp|csp)-|AGE-SECRET-KEY-1)[\\w-]{22,}|ATATT3[\\w=-]{40,}',
    'hv[sbr]\\.[\\w-]{24,}',
    'ya29\\.[\\w.-]{20,}',
    `-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----${PEM_TEXT}(?:-(?!----)${PEM_TEXT}){0,20}-----END [A-Z ]{0,20}PRIVATE KEY-----`,
  ].join('|'),
  'g',
);

/** A Telegram bot's token, and the end of a webhook's address at Slack or Discord. */
const TOKEN_IN_PATH =
  /(?<=\/bot)\d{5,16}(?::|%3[Aa])[\w-]{20,}|\b\d{6,16}:AA[\w-]{30,}|(?<=\/services\/T\w{6,14}\/B\w{6,14}\/)[A-Za-z\d]{20,}|(?<=\/webhooks\/\d{17,20}\/)[\w-]{60,}/g;
/** In a command, a log or a header of any name. A word such as `YOUR_ACCESS_TOKEN_HERE` has no digit. */
const BEARER = /(?<=Bearer )(?=[a-zA-Z_.~+/-]*\d)[\w.~+/-]{15,}[\w+/-]=*/g;
const PATH_SIGN = /\/(?:bot\d|services\/T|webhooks\/)|:AA/;

/** The end of a word, but not of an escape such as `\n` or `%20`. */
const IN_A_WORD = /[A-Za-z\d](?<!\\[nrtbf]|\\u[\da-fA-F]{4}|%[\da-fA-F]{2})$/;
/** Megabytes of base64url hold `-sk-` by chance. */
const IN_A_BLOB = /^(?=.*[a-z])(?=.*[A-Z])[\w-]{24}$/;
const UNMISTAKABLE = /^(?:eyJ(?:hbGci|0eXAi|raWQi)|-----)/;

/** `task-…` holds no `sk-` key, and `surveyJanuary.v2.pdf` no JWT. */
export function replaceShapes(text: string, replace: (credential: string) => string): string {
  const outsidePaths = PATH_SIGN.test(text) ? text.replace(TOKEN_IN_PATH, (found) => replace(found)) : text;
  const outsideHeaders = text.includes('Bearer ')
    ? outsidePaths.replace(BEARER, (found) => replace(found))
    : outsidePaths;
  return replaceFound(outsideHeaders, CREDENTIAL_SHAPES, (found, at: number, whole: string) => {
    if (found.startsWith('eyJ') && !found.includes('.')) return found;
    const before = whole.slice(Math.max(0, at - 24), at);
    const isInWord = IN_A_WORD.test(before) || IN_A_BLOB.test(before);
    return isInWord && !UNMISTAKABLE.test(found) ? found : replace(found);
  });
}

export function hasCredentialShape(value: string): boolean {
  return value !== '' && replaceShapes(value, () => '') === '';
}

/** The password in `scheme://user:password@host`. */
export const URL_PASSWORD =
  /(:\\?\/\\?\/[\w.%+-]{0,200}:)(?!\d{1,5}[,;|?#])([^\s"'<>@/\\]{1,500}(?:@[^\s"'<>@/\\,;&?:]{1,200})?)(?=@[\w[])/g;

/** The same with a slash in it, as base64 has. What starts like a port is a port, and the rest a path. */
export const URL_PASSWORD_WITH_SLASH =
  /((?<!file):\\?\/\\?\/[\w.%+-]{0,200}:)(?!(?:\d{1,5}|port)\\?\/|[$%])((?:[\w+=.~!*%$^-]|\\?\/){1,200})(?=@[\w[])/gi;

/** A key in the user's place, as in a Sentry DSN or a Git remote: `https://key@host`. */
export const URL_KEY = /(?<=:\\?\/\\?\/)(?=[a-z_-]{0,200}\d)[\w-]{20,200}(?=:?@[\w[])/gi;

/** A password as Go's database drivers and Oracle's write it: `user:password@tcp(host)`, `oracle:thin:user/password@host`. */
export const DSN_PASSWORD =
  /(\b\w{1,64}:(?=[^\s"'<>@/\\]{1,200}@(?:tcp|unix)\()|:thin:\w{1,64}\/)([^\s"'<>@/\\]{1,200})(?=@)/g;
export const DSN_SIGN = /@(?:tcp|unix)\(|:thin:/;

/** It names a key, and opens nothing without a signature. */
export const isAwsKeyId = (value: string): boolean => /^(?:AKIA|ASIA)[A-Z\d]{16}$/.test(value);

/** Whether it stands where a bot or a webhook has its credential. */
export const isTokenInPath = (value: string, path: string): boolean =>
  path.match(TOKEN_IN_PATH)?.includes(value) ?? false;

export const isJwt = (value: string): boolean => /^eyJ[\w-]+\.[\w-]+\./.test(value);

const PER_REQUEST_CLAIMS = new Set(['iat', 'exp', 'nbf', 'jti', 'nonce', 'uri', 'uris', 'htu', 'htm', 'qsh']);

/** Whom a credential stands for. A client that signs a new JWT for every request is still one caller. */
export function callerOf(credential: string): string {
  const payload = /^eyJ[\w-]+\.([\w-]+)\./.exec(credential)?.[1];
  const claims = payload && tryParseJson(Buffer.from(payload, 'base64url').toString());
  if (!isObject(claims)) return credential;
  const lasting = Object.entries(claims).filter(([claim]) => !PER_REQUEST_CLAIMS.has(claim));
  const isSignedAnew = lasting.length > 0 && lasting.length < Object.keys(claims).length;
  return isSignedAnew ? canonicalJson(Object.fromEntries(lasting)) : credential;
}

const SIGNED_SCHEME = /^(?:digest|hawk|signature|sharedkey\w*|negotiate|ntlm|aws.*|.*hmac.*)$/i;

/** For an `Authorization` value that is signed anew each time: the key id in it, or nothing. Otherwise undefined. */
export function signerOf(scheme: string, parameters: string): string | undefined {
  if (!SIGNED_SCHEME.test(scheme) && !/signature=/i.test(parameters)) return undefined;
  const named = /\b(?:Credential|username|oauth_token|keyId|id)="?([^",/\s]+)/i.exec(parameters);
  return (named ?? /^([\w.-]+):/.exec(parameters))?.[1] ?? '';
}
