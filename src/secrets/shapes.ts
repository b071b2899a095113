import { canonicalJson, isObject, tryParseJson } from '../json/value.js';

/** Credentials that can be told by their form alone, wherever they stand. */
export const CREDENTIAL_SHAPES = new RegExp(
  [
    'eyJ[\\w-]{5,2000}\\.[\\w-]{2,}\\.[\\w-]*',
    '\\bsk-(?:(?:proj|ant|svcacct|admin|or)-[\\w-]{20,}|[A-Za-z\\d]{20,})',
    '\\b[sr]k_(?:live|test)_[A-Za-z\\d]{12,}',
    '\\b(?:gh[pousr]_[A-Za-z\\d]{30,}|github_pat_\\w{30,}|glpat-[\\w-]{20,}|npm_[A-Za-z\\d]{36}|hf_[A-Za-z\\d]{30,})',
    '\\bxox[abeprs]-[\\w-]{10,}',
    '\\b(?:AKIA|ASIA)[A-Z\\d]{16}\\b',
    '\\bAIza[\\w-]{35}(?![\\w+/-])',
    '\\bya29\\.[\\w.-]{20,}',
    '-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----[\\w\\s+/=\\\\:,.-]{1,20000}?-----END [A-Z ]{0,20}PRIVATE KEY-----',
  ].join('|'),
  'g',
);

/** The password in `scheme://user:password@host`. */
export const URL_PASSWORD = /(:\\?\/\\?\/[\w.%+-]{0,200}:)([^\s"'<>@/\\]{1,500})(?=@[\w[])/g;

const PER_REQUEST_CLAIMS = new Set(['iat', 'exp', 'nbf', 'jti', 'nonce', 'uri', 'uris', 'htu', 'htm', 'qsh']);

/** Whom a credential stands for. A client that signs a new JWT for every request is still one caller. */
export function identityOf(credential: string): string {
  const payload = /^eyJ[\w-]+\.([\w-]+)\./.exec(credential)?.[1];
  const claims = payload && tryParseJson(Buffer.from(payload, 'base64url').toString());
  if (!isObject(claims)) return credential;
  return canonicalJson(
    Object.entries(claims)
      .filter(([claim]) => !PER_REQUEST_CLAIMS.has(claim))
      .sort(),
  );
}

const SIGNED_SCHEME = /^(?:digest|hawk|signature|sharedkey\w*|negotiate|ntlm|aws.*|.*hmac.*)$/i;

/** For an `Authorization` value that is signed anew each time: the key id in it, or nothing. Otherwise undefined. */
export function signerOf(scheme: string, parameters: string): string | undefined {
  if (!SIGNED_SCHEME.test(scheme) && !/signature=/i.test(parameters)) return undefined;
  return /\b(?:Credential|username|oauth_token|keyId|id)="?([^",/\s]+)/i.exec(parameters)?.[1] ?? '';
}
