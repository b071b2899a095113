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
/** The break may be escaped, as in YAML that a tool gives inside a JSON string. */
const LINE_BREAK = /(\r?\n|(?:\\r)?\\n)/;
const YAML_KIND = /(?:^|\\n|")[ +-]*kind: \\?["']?Secret(?:List)?\\?["']?(?:$|\\[rn]|")/m;
/** The first line of a text in JSON has that JSON before it. */
const YAML_DATA = /(?:^[ +-]*|")(data|stringData): *$/;
const YAML_PAIR = /^([ +-]*?([\w.][\w.-]*): +(?:\\?["'])?)((?:[^"'\\]|\\(?!"))+)/;
const YAML_LINE = /^([ +-]* )((?:[^"\\]|\\(?!"))+)/;
/** The items of a list have no `kind`. */
const JSON_KIND =
  /"kind\\*"\s*:\s*\\*"Secret(?:List)?\\*"|"type\\*"\s*:\s*\\*"(?:Opaque|kubernetes\.io\/(?:tls|\w+-auth|docker\w+|service-account-token))\\*"/;

function inPairs(object: string, replace: (name: string, value: string) => string | undefined): string {
  return object.replace(PAIR, (whole, before: string, _quote: string, name: string, raw: string) => {
    const replacement = replace(name, String(tryParseJson(`"${raw}"`) ?? raw));
    return replacement === undefined ? whole : before + replacement;
  });
}

function inYamlSecrets(text: string, hide: Hide): string {
  let data: { indent: number; isEncoded: boolean } | undefined;
  /** The field whose value goes on over the lines below it. */
  let block: { indent: number; name: string } | undefined;
  const inLine = (line: string): string => {
    const indent = line.search(/[^ +-]|-{3}|$/);
    if (data && indent <= data.indent && line.trim() !== '') data = undefined;
    if (!data || (block && indent <= block.indent && line.trim() !== '')) block = undefined;
    if (!data) {
      const field = YAML_DATA.exec(line)?.[1];
      if (field) data = { indent: line.includes('"') ? 0 : indent, isEncoded: field === 'data' };
      return line;
    }
    const { isEncoded } = data;
    const blockName = block?.name;
    if (blockName)
      return line.replace(
        YAML_LINE,
        (_all, before: string, value: string) => before + (hide(blockName, value, isEncoded) ?? value),
      );
    return line.replace(YAML_PAIR, (whole, before: string, name: string, value: string) => {
      if (!/^[|>][+-]?$/.test(value)) return before + (hide(name, value, isEncoded) ?? value);
      block = { indent, name };
      return whole;
    });
  };
  const parts = text.split(LINE_BREAK);
  return parts.map((part, at) => (at % 2 === 0 ? inLine(part) : part)).join('');
}

function inKubernetesSecrets(text: string, hide: Hide): string {
  const rest = YAML_KIND.test(text) ? inYamlSecrets(text, hide) : text;
  if (!JSON_KIND.test(rest)) return rest;
  return rest.replace(SECRET_DATA, (object, field: string) =>
    inPairs(object, (name, value) => hide(name, value, field === 'data')),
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

/** For each store of secrets: what tells its answers, and the field that holds the secret. */
const STORES = [
  { sign: /\.vault\.azure\.net\\?\/secrets\\?\//, field: /^value$/, isEncoded: false },
  { sign: /"projects\/[^"]+\/secrets\/[^"]+\/versions\//, field: /^data$/, isEncoded: true },
  {
    sign: /"keyName"[^{}]{0,300}"permissions"|"permissions"[^{}]{0,300}"keyName"/,
    field: /^value$/,
    isEncoded: false,
  },
  {
    sign: /"primaryConnectionString"|"secondaryKey"\s*:\s*"[^"]{32}/,
    field: /^(?:primary|secondary)Key$/,
    isEncoded: false,
  },
];

function inSecretStores(text: string, hide: Hide): string {
  const store = STORES.find(({ sign }) => sign.test(text));
  if (!store) return text;
  return inPairs(text, (name, value) =>
    store.field.test(name) ? hide(name, value, store.isEncoded) : undefined,
  );
}

function inKubeconfigs(text: string, hide: Hide): string {
  return text.replace(
    /(?<=client-key-data\\?"?: ?\\?"?)[A-Za-z\d+/]{16,}=*/g,
    (key) => hide('client_key', key, true) ?? key,
  );
}

const FINDERS = [
  inKubernetesSecrets,
  inVaultAnswers,
  inKeyListings,
  inSecureParameters,
  inSecretStores,
  inKubeconfigs,
];
const SIGNS =
  /Secret|Opaque|"kubernetes\.io\/|\/secrets|"keyName"|"(?:primary|secondary)Key"|client-key-data|"SecureString"|"lease_duration"|"root_token"|"actions"/;

export const mayNameDocument = (text: string): boolean => SIGNS.test(text);

/** Replaces the values that are secrets because of the kind of document that they stand in. */
export function hideInDocuments(text: string, hide: Hide): string {
  if (!mayNameDocument(text)) return text;
  return FINDERS.reduce((current, find) => find(current, hide), text);
}
