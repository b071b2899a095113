import escapeRegExp from 'escape-string-regexp';
import { remembering } from '../../base/remember.js';
import type { RedactConfig } from '../../project/config/proxy.js';
import { holdsUuid } from './fingerprint.js';
import type { SecretRole } from './hidden.js';
import { snakeCase } from './placeholder.js';

/** `text` is a file or a message inside a body. */
export type ValuePlace = 'header' | 'cookie' | 'query' | 'body' | 'text';

/**
 * How much a name says. `sure` and `declared` need no look at the value; `once` is a signature or an assertion, new on
 * every request; the others name a secret only if the value looks the part. `secrets` and `tokens` name several.
 */
export type NameKind =
  'declared' | 'sure' | 'once' | 'password' | 'cookie' | 'token' | 'key' | 'secrets' | 'tokens' | 'none';

const endsWith = (...words: string[]): RegExp => new RegExp(`(?:^|_)(?:${words.join('|')})$`);

const SURE = endsWith(
  '\\w*password|password_confirmation|passwd|passphrase|passcode|\\w*secret|authorization_header',
  '(?:api|secret|access|private|session|auth|app|subscription|signing|license|consumer|functions)_?key',
  '(?:encryption|master|application|admin|service_role|account)_key|secret_(?:string|binary)',
  '(?:access|refresh|id|api|auth|authentication|session|bearer|oauth|security|private|csrf|xsrf|bot)_?token',
  'jsessionid|phpsessid|mcp_session_id|rapidapi_key',
);
const ONCE = endsWith('signature|sig|hmac|sign|assertion|dpop|code_verifier|(?:amz|goog)_credential');
const NEVER = endsWith(
  '(?:page|paging|pagination|next|prev|previous|continuation|continue|cursor|skip|delta|sync|resume|start)_?(?:token|key)',
  '(?:progress|idempotency|public|publishable|partition|row|routing|sort|cache|object|websocket|primary)_?(?:token|key)',
  '(?:after|before|offset|scroll|marker|more|from|to|buy|sell|base|quote|input|output|file|folder|doc|document)_token',
  // These name a thing, such as the card to charge; without the API's key they open nothing.
  '(?:card|payment|payment_method|source|device|push|item|product|asset)_token',
);
/** `has_password` and `is_secret` say whether, not what. */
const FLAG = /^(?:is|has|use|uses|requires?|needs?|include|show|allow|enable|with)_/;
/** A `boarding_pass` is none. */
const PASSWORD =
  /(?:^|_)pwd$|(?:^|(?:^|_)(?:db|user|admin|root|auth|login|new|old|app|api|key|proxy|smtp|imap|e?mail|s?ftp|ssh|\w*sql|redis)_)pass$/;
const TOKEN = endsWith('\\w*token|jwt|auth|authorization|authentication|credentials?');
/** `sidebar`, `author`, `keyword` and `passengers` are settings. */
const SESSION_COOKIE =
  /sess|sid(?!e)|auth(?!or(?!iz))|token|jwt|login|remember|csrf|xsrf|key(?!word|board)|secret|pass(?!enger)/;

/** Every name that may be a secret holds one of these, so other text is passed over at once. */
const HINTS =
  'token|secret|key|pass|pwd|auth|sig|hmac|credential|assertion|sess|jwt|dpop|verifier|_p(?:at|w)\\b';

function builtInKind(name: string, place: ValuePlace): NameKind {
  if (NEVER.test(name)) return 'none';
  if (FLAG.test(name) && place !== 'header') return SURE.test(name) ? 'token' : 'none';
  if (SURE.test(name) || /^(proxy_)?authorization$/.test(name)) return 'sure';
  // In a body, `signature` is more often data: a model's reasoning, a commit, an e-mail's footer.
  if (ONCE.test(name)) return place !== 'body' || /assertion|verifier/.test(name) ? 'once' : 'none';
  if (PASSWORD.test(name)) return 'password';
  if (name === 'secret_id') return 'key';
  if (TOKEN.test(name)) return place === 'header' ? 'sure' : 'token';
  if (place === 'header' && /(?:^|_)session$|^x_session_id$/.test(name)) return 'key';
  const kindOfOne = /(?:key|token|secret|password)s$/.test(name) && builtInKind(name.slice(0, -1), 'body');
  if (kindOfOne === 'sure') return 'secrets';
  if (kindOfOne === 'token') return 'tokens';
  return place !== 'body' && /(?:^|_)key$|^appid$/.test(name) ? 'key' : 'none';
}

function looksLikeToken(value: string): boolean {
  const isAddress = /^0x[\da-f]+$/i.test(value);
  return (
    value.length >= 12 &&
    !isAddress &&
    !/[\s()]/.test(value) &&
    (value.length >= 24 || /\d|secret|token/i.test(value))
  );
}

/** `key` also names cache entries and files, so the value must look machine-made. */
export function looksRandom(value: string): boolean {
  if (!looksLikeToken(value) || /[:/]|\.[a-z\d]{2,4}$/i.test(value)) return false;
  if (holdsUuid(value)) return true;
  const runs = value.match(/[A-Za-z\d]{12,}/g) ?? [];
  return /secret|^AIza|^[sp]k[-_]/i.test(value) || runs.some((run) => /\d/.test(run) && /[a-z]/i.test(run));
}

/** How often the kind of character changes. Words and names do so seldom: `sha256HashedPassword` has four changes. */
export function changesOfKindIn(value: string): number {
  return value.match(/[a-z](?=[A-Z])|[A-Za-z](?=\d)|\d(?=[A-Za-z])/g)?.length ?? 0;
}

const PASSWORD_WORD = endsWith('\\w*password|password_confirmation|passwd|passphrase|passcode');
/** In a query or a body, these can mean nothing but a credential. A `key`, a `token` or a `secret` can. */
const CREDENTIAL = endsWith(
  '(?:api|secret|access|auth|app|subscription|consumer|functions|master|application|admin|account|rapidapi)_?key',
  '(?:access|refresh|api|auth|authentication|session|bearer|oauth|security|private|csrf|xsrf|bot)_?token',
  '(?:client|app|api|consumer)_?secret|authorization(?:_header)?|service_role_key|jsessionid|phpsessid',
);

export const isPasswordName = remembering((name: string): boolean =>
  [PASSWORD_WORD, PASSWORD].some((pattern) => pattern.test(snakeCase(name))),
);

/** How a secret under this name matches in replay, as far as the name says. */
export function roleOf(name: string, place: ValuePlace): SecretRole {
  const plain = snakeCase(name);
  if (place === 'cookie') return 'caller';
  // A password in a file that the agent sends is no login, and is the same on every run.
  if (place === 'text') return 'value';
  if (isPasswordName(plain)) return 'password';
  const isCredential = place === 'header' ? builtInKind(plain, place) === 'sure' : CREDENTIAL.test(plain);
  return isCredential ? 'caller' : 'value';
}

/** `secret="checkout-tls-cert"` may name a secret rather than be one. */
export function isLabel(name: string, value: string): boolean {
  const plain = snakeCase(name);
  return (
    /secret$/.test(plain) && !CREDENTIAL.test(plain) && /^[a-z]+(?:[-_./](?:[a-z]+\d?|\d{1,4}))*$/.test(value)
  );
}

const SECRET_VARIABLE = endsWith('\\w*(?:token|secret|apikey)|(?:api|access|secret|private)_key');
const KEY_VARIABLE = endsWith('\\w*key|pat|pw|pass|auth|bearer|cookie|creds|credentials?|secret_id');
/** `API_KEY_PROD` and `TOKEN_ALICE` say whose credential it is, and `KEY_2` which. */
const QUALIFIED_VARIABLE =
  /(?:token|secret|password|(?:api|access|private)_?key)(?=_|\d)|(?:key|pat|pass)(?=_?\d+$|_(?:prod|production|staging|dev|test|live|sandbox|old|new)$)/;
/** `TOKEN_ADDRESS` and `SECRET_NAME` are about one, and hold none. */
export const ABOUT_A_CREDENTIAL = endsWith(
  'ids?|uu?id|names?|arn|ref|version|address|addr|mint|contract|account|hash|sha\\d*|file|path|dir|ur[il]|host|endpoint|issuer|audience',
);

function isQualifiedCredential(name: string): boolean {
  const found = QUALIFIED_VARIABLE.exec(name);
  return !!found && !ABOUT_A_CREDENTIAL.test(name) && !NEVER.test(name.slice(0, found.index) + found[0]);
}

/** Such as `TELEGRAM_BOT_TOKEN`, `STRIPE_KEY` and `PGPASSWORD`. `PWD` is a folder, and `drift` learns its own as it uses them. */
export const isCredentialVariable = remembering((variable: string): boolean => {
  const name = snakeCase(variable);
  if (NEVER.test(name) || name === 'pwd' || name.startsWith('toolreel_secret_')) return false;
  return (
    isPasswordName(name) ||
    SECRET_VARIABLE.test(name) ||
    KEY_VARIABLE.test(name) ||
    isQualifiedCredential(name)
  );
});

/** Base64, and the groups of a licence key. */
const KEY_FORMS = [
  /^(?=.*\d)[A-Za-z\d+/]{32,}=*$/,
  /^[A-Za-z\d+/]{20,}={1,2}$/,
  /^(?=.*\d)(?=.*[a-z])(?:[a-z\d]{4,6}-){3,}[a-z\d]{4,6}$/i,
];

/** A path or a file's name is data, however it is spelled. */
function isScrambled(value: string): boolean {
  if (value.length < 12 || /[\s/]|\.[a-z]{2,7}\d?$/.test(value)) return false;
  return changesOfKindIn(value) >= Math.min(value.length / 3, 7);
}

/** Whether such a variable's value can be told from data: `S3_KEY=q4.csv` and `PGPASSWORD=postgres` cannot. */
export function isCredentialValue(variable: string, value: string): boolean {
  const name = snakeCase(variable);
  if (/^(?:~|\.{0,2})\/[\w./-]*$|^https?:/.test(value)) return false;
  if (isPasswordName(name) || SECRET_VARIABLE.test(name))
    return value.length >= 12 || (value.length >= 8 && /[A-Za-z]/.test(value) && /[^A-Za-z_-]/.test(value));
  return looksRandom(value) || KEY_FORMS.some((form) => form.test(value)) || isScrambled(value);
}

/** Which named values are secrets: the built-in rules, and what `redact:` adds and excepts. */
export class SecretNames {
  /** The source of a pattern that finds a hint of a secret's name. */
  readonly hints: string;
  private readonly kinds: Record<Exclude<ValuePlace, 'text'>, (name: string) => NameKind>;

  constructor({ headers, fields, except }: RedactConfig) {
    const declaredWords = fields.map((field) => escapeRegExp(snakeCase(field).split('_').at(-1) ?? ''));
    this.hints = [HINTS, ...declaredWords].join('|');
    const excepted = new Set(except.map(snakeCase));
    const rule = (place: ValuePlace, names: string[]): ((name: string) => NameKind) => {
      // For a path such as `customer.email`, every field of that last name goes.
      const declared = new Set(
        names.flatMap((name) => [name, name.split('.').at(-1) ?? name]).map(snakeCase),
      );
      return remembering((name) => {
        const plain = snakeCase(name);
        if (excepted.has(plain)) return 'none';
        if (declared.has(plain) || declared.has(snakeCase(name.slice(name.lastIndexOf('[') + 1))))
          return 'declared';
        if (place === 'cookie') return SESSION_COOKIE.test(plain) ? 'sure' : 'cookie';
        const kind = builtInKind(plain, place);
        // A listing of a program's variables has `STRIPE_KEY`, where any other `key` in a body is data.
        return kind === 'none' && /^[A-Z\d]+(?:_[A-Z\d]+)+$/.test(name) && isCredentialVariable(name)
          ? 'key'
          : kind;
      });
    };
    this.kinds = {
      header: rule('header', headers),
      cookie: rule('cookie', fields),
      query: rule('query', fields),
      body: rule('body', fields),
    };
  }

  kindOf(name: string, place: ValuePlace): NameKind {
    return this.kinds[place === 'text' ? 'body' : place](name);
  }
}

/** A switch, a mask, or a blank in a URL template. */
const NO_VALUE = /^(?:true|false|null|none|yes|no|on|off|[01]|\*+|\$?\{[\w?&,.-]+\})$/i;

/** A list of secrets as often holds their names or ids: `db-creds-01`, `STRIPE_KEY_2`, a UUID, an ARN. */
function isNoName(value: string): boolean {
  if (!looksLikeToken(value) || holdsUuid(value) || /:|^[$/]/.test(value)) return false;
  return (
    /^(?=.*\d)(?=.*[a-z])[a-z\d]{20,}$/i.test(value) ||
    (/[A-Z]/.test(value) && changesOfKindIn(value) >= 6) ||
    KEY_FORMS.some((form) => form.test(value))
  );
}

/** Letters and digits with none of the marks that join the words of a name, as in `hunter2abc`. */
const looksLikePassword = (value: string): boolean => /^(?=.*\d)(?=.*[a-z])[^\s_./:{-]{8,}$/i.test(value);

/** `isHandedOut`: an answer has it. That gets a placeholder of its own, so erring there joins no two calls. */
export function isSecret(kind: NameKind, value: string, isHandedOut = false): boolean {
  switch (kind) {
    case 'none':
      return false;
    case 'declared':
      return true;
    case 'sure':
      return !NO_VALUE.test(value);
    case 'password':
      return value.length >= 8 && !value.startsWith('/');
    case 'cookie':
      return (
        value.length >= 8 && (isHandedOut || looksLikeToken(value) || /^(?=.*\d)[A-Za-z\d]+$/.test(value))
      );
    case 'once':
    case 'token':
      return looksLikeToken(value);
    case 'key':
      return looksRandom(value);
    case 'secrets':
      return (
        isNoName(value) ||
        looksLikePassword(value) ||
        /^[a-z]{2,8}(?:[-_][a-z]+)?[-_](?=[a-z]*\d)[a-z\d]{16,}$/i.test(value)
      );
    case 'tokens':
      return isNoName(value);
  }
}
