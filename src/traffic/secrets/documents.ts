import { tryParseJson } from '../../base/json/value.js';
import { looksRandom } from './names.js';

/** Gives the text to put in the place of a value that is a secret whatever its name, or undefined to leave it. */
export type Hide = (name: string, value: string, isEncoded?: boolean) => string | undefined;

/** The quote may be escaped, as in JSON inside a JSON string. */
const PAIR = /((\\*")([^"\\]{1,253})\2\s*:\s*\2)((?:[^"\\]|(?!\2)\\.)+)(?=\2)/g;
const FLAT_OBJECT = '\\{(?:[^{}"]|"(?:[^"\\\\]|\\\\.)*")*\\}';
const ESCAPED_FLAT_OBJECT = '\\{[^{}]*\\}';
const SECRET_DATA = new RegExp(
  `"(data|stringData)(?:"\\s*:\\s*${FLAT_OBJECT}|\\\\+"\\s*:\\s*${ESCAPED_FLAT_OBJECT})`,
  'g',
);
const YAML_SECRET_DATA = /^( *)(data|stringData):\n(?:\1 +\S.*\n?)+/gm;
const YAML_PAIR = /^( +([\w.-]+): +["']?)([^\s"'|>][^\n"']*)/gm;

function inPairs(object: string, replace: (name: string, value: string) => string | undefined): string {
  return object.replace(PAIR, (whole, before: string, _quote: string, name: string, raw: string) => {
    const replacement = replace(name, String(tryParseJson(`"${raw}"`) ?? raw));
    return replacement === undefined ? whole : before + replacement;
  });
}

function inKubernetesSecrets(text: string, hide: Hide): string {
  if (/"kind\\*"\s*:\s*\\*"Secret(?:List)?\\*"/.test(text)) {
    return text.replace(SECRET_DATA, (object, field: string) =>
      inPairs(object, (name, value) => hide(name, value, field === 'data')),
    );
  }
  if (!/^[ -]*kind: Secret$/m.test(text)) return text;
  return text.replace(YAML_SECRET_DATA, (block, _indent: string, field: string) =>
    block.replace(
      YAML_PAIR,
      (_whole, before: string, name: string, value: string) =>
        before + (hide(name, value, field === 'data') ?? value),
    ),
  );
}

const VAULT_DATA = new RegExp(`"data"\\s*:\\s*${FLAT_OBJECT}`, 'g');
const UNSEAL_KEYS = /"(?:(?:unseal_|recovery_)?keys(?:_base64|_b64|_hex)?)"\s*:\s*\[[^\]]*\]/g;
/** These name a thing in Vault, and open nothing. */
const VAULT_HANDLE = /(?:^|_)(?:id|accessor|uuid|name|path|time|sha256|ciphertext|certificate)$/;

/** People name the fields of a stored secret as they like, so there the value decides. */
function inVaultAnswers(text: string, hide: Hide): string {
  if (text.includes('"root_token"')) {
    return text.replace(UNSEAL_KEYS, (list) =>
      list.replace(/(?<=[[,]\s*")[^"]+/g, (key) => hide('unseal_key', key) ?? key),
    );
  }
  if (!text.includes('"lease_duration"')) return text;
  return text.replace(VAULT_DATA, (object) =>
    inPairs(object, (name, value) =>
      looksRandom(value) && !VAULT_HANDLE.test(name) ? hide(name, value) : undefined,
    ),
  );
}

/** Meilisearch and Typesense list an API key as `key` or `value`, beside the `actions` that it allows. */
function inKeyListings(text: string, hide: Hide): string {
  if (!text.includes('"actions"') || !/"(?:indexes|collections)"/.test(text)) return text;
  return inPairs(text, (name, value) =>
    /^(?:key|value)$/.test(name) && looksRandom(value) ? hide(name, value) : undefined,
  );
}

/** A parameter of AWS Systems Manager says by its type that it is a secret. */
function inSecureParameters(text: string, hide: Hide): string {
  if (!text.includes('"SecureString"')) return text;
  return text.replace(new RegExp(FLAT_OBJECT, 'g'), (object) =>
    object.includes('"SecureString"')
      ? inPairs(object, (name, value) => (name === 'Value' ? hide(name, value) : undefined))
      : object,
  );
}

const FINDERS = [inKubernetesSecrets, inVaultAnswers, inKeyListings, inSecureParameters];
const SIGNS = /Secret|"SecureString"|"lease_duration"|"root_token"|"actions"/;

/** Replaces the values that are secrets because of the kind of document that they stand in. */
export function hideInDocuments(text: string, hide: Hide): string {
  if (!SIGNS.test(text)) return text;
  return FINDERS.reduce((current, find) => find(current, hide), text);
}
