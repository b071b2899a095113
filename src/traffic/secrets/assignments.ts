import type { Replace } from './fields.js';
import { changesOfKindIn } from './names.js';

const QUOTE = '\\\\{0,3}["\'`]';
const MAX_NAME_LENGTH = 48;
/** `sha256HashedPassword` is a name in source code. */
const MIN_CHANGES_OF_KIND = 5;

const PASSWORD_SETTING =
  /\b((password|pwd) ?= ?)(?:(')([^'"\\\n]+)(?=')|(\{)([^}"\\\n]+)(?=\})|()([^;"'\\\s][^;"\\\r\n]*)(?=[;"\r\n]|$))/gi;
const SERVER_SETTING = /(?:^|[;"\s])(?:server|host|data source|user id|uid|database|dbname)=[^\s,=]|jdbc:/i;
const SETTINGS_REACH = 200;

/**
 * The password of a connection string may be any text: `Password=a&b c;Server=db`, `host=db password='two words'`.
 * Source code has commas between its settings, and spaces round its signs.
 */
export function replaceConnectionPasswords(text: string, replace: Replace): string {
  return text.replace(PASSWORD_SETTING, (whole, start: string, name: string, ...rest: unknown[]) => {
    const [opening, value = ''] = rest.slice(0, 6).filter((part) => part !== undefined) as string[];
    const at = rest[6] as number;
    const before = text.slice(Math.max(0, at - SETTINGS_REACH), at);
    const after = text.slice(at + whole.length, at + whole.length + SETTINGS_REACH);
    const isInList =
      /; ?$/.test(before) ||
      /^['}]?; ?\w[\w ]*=/.test(after) ||
      (opening === "'" && /=[^\s,]+ $/.test(before));
    const isBlank = opening === '{' ? !/\d/.test(value) : /^[$%<{]/.test(value);
    if (!isInList || isBlank || !SERVER_SETTING.test(`${before} ${after}`)) return whole;
    const replacement = replace(name, value, 'body');
    return replacement === undefined ? whole : start + opening + replacement;
  });
}

/**
 * Finds a secret's name and its value in a text of any syntax: `password = "…"`, `{'token': '…'}`, `--api-key …`.
 * With no syntax to go by, the value must be a string with a digit in it, or look machine-made.
 */
export class AssignmentFinder {
  private readonly pattern: RegExp;

  constructor(hints: string) {
    const sign = `(?:${QUOTE})?(?: *(?:=>|:=|[:=]) *|(?<gap>, ?| ))`;
    const value = '(?<value>[^\\s"\'`\\\\,;&<>(){}[\\]]{8,8192})(?![^\\s"\'`\\\\,;&<>){}\\]])';
    this.pattern = new RegExp(
      `(?<end>(?:${hints})[\\w-]{0,${MAX_NAME_LENGTH}})${sign}(?<quote>${QUOTE})?(?:Basic |Token )?${value}`,
      'gi',
    );
  }

  /** `String.replace` would copy a large text even where every match stays as it is. */
  replaceAll(text: string, replace: Replace): string {
    let [result, copied] = ['', 0];
    for (const { 0: whole, index: at, groups = {} } of text.matchAll(this.pattern)) {
      const { end = '', gap, quote, value = '' } = groups;
      const isString = quote !== undefined && /\d/.test(value) && text.startsWith(quote, at + whole.length);
      if (!isString && changesOfKindIn(value) < MIN_CHANGES_OF_KIND) continue;
      const before = text.slice(Math.max(0, at - MAX_NAME_LENGTH), at);
      const name = `${/(?<!\\)[\w-]*$/.exec(before)?.[0] ?? ''}${end}`;
      // Only an option, or a line of `.netrc`, has its value after a gap.
      const isOption = name.startsWith('--') && !value.startsWith('-');
      if (gap && !isOption && !(name === 'password' && gap === ' ' && !quote)) continue;
      const replacement = /^[$%]|^arn:|:\/\//.test(value) ? undefined : replace(name, value, 'text');
      if (replacement === undefined || replacement === value) continue;
      result += text.slice(copied, at + whole.length - value.length) + replacement;
      copied = at + whole.length;
    }
    return result + text.slice(copied);
  }
}
