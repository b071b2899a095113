import { closingQuote, tryParseJson } from '../../base/json/value.js';
import { decodePairPart } from '../calls/pairs.js';
import { AssignmentFinder, replaceConnectionPasswords } from './assignments.js';
import { replaceInCollections } from './collections.js';
import { isJsonText } from './json-text.js';
import { isSecret, type NameKind, type ValuePlace } from './names.js';
import { isSchemaAt } from './schemas.js';

/** Gives the text to put in a named value's place, or undefined to leave it. */
export type Replace = (name: string, value: string, place: ValuePlace) => string | undefined;

/** The end of a string whose quotes stand behind `escapes` backslashes, as in JSON inside a JSON string. */
function stringEnd(text: string, start: number, escapes: number): number | undefined {
  for (let at = text.indexOf('"', start); at !== -1; at = text.indexOf('"', at + 1)) {
    let backslashes = 0;
    while (at - backslashes > start && text[at - backslashes - 1] === '\\') backslashes++;
    const level = backslashes % (2 * escapes + 2);
    if (level <= escapes) return level === escapes ? at - escapes : undefined;
  }
  return undefined;
}

function unescaped(text: string, escapes: number): string {
  let value = text;
  for (let level = escapes + 1; level >= 1 && value.includes('\\'); level /= 2) {
    value = String(tryParseJson(`"${value}"`) ?? value);
  }
  return value;
}

const XML_ENTITIES: Record<string, string> = {
  '&amp;': '&',
  '&lt;': '<',
  '&gt;': '>',
  '&quot;': '"',
  '&apos;': "'",
};
const fromXml = (text: string): string => text.replace(/&\w+;/g, (entity) => XML_ENTITIES[entity] ?? entity);

/** Markup inside a JSON string ends with the string, and not in the middle of an escape. */
const leavesString = (markup: string): boolean => closingQuote(`"${markup}"`, 0) !== markup.length + 1;

// These stop at their end mark without ever going back.
const CDATA_TEXT = '([^\\]]*(?:\\](?!\\]>)[^\\]]*){0,1000})';
const PART_TEXT = '([^\\r]*(?:\\r(?!\\n--)[^\\r]*){0,1000})';
const TRIMMED = '([^<\\s](?:[^<]*[^<\\s])?)';
/** `"Authorization": ["…"]`, as Go writes headers. A short word there is more likely a scope or a message. */
const ONLY_ITEM = /(\s*")([^"\\]{12,8192})"\s*\]/y;
/** A value in a wrapper that states its type, as DynamoDB and Firestore write it. */
const WRAPPED =
  /(\s*(?:"\w+"\s*:\s*(?:"\w*"|true|false)\s*,\s*){0,3}"(?:S|B|N|stringValue|value)"\s*:\s*")((?:[^"\\]|\\.)+)"/y;
/** `password=password` and `api_key=config.key` are source code. */
const CODE = /^[A-Za-z_.]+$|^[\w.]+[([]|^[$%{<]/;
/** What comes before a setting in a connection string: another setting. */
const OTHER_SETTING = /\w=[^\s,]*(?:; ?| )$/;
const NUMBER = /-?\d[\d.eE+-]*/y;

/**
 * Finds named values by pattern and replaces them where they stand. Parsing and serialising would change the other
 * bytes, and would miss the JSON inside event streams and strings.
 */
export class FieldFinder {
  private readonly hint: RegExp;
  private readonly jsonName: RegExp;
  private readonly inUrl: RegExp;
  private readonly inXml: RegExp[];
  private readonly inMultipart: RegExp;
  /** Quick tests that spare most texts the patterns after them. */
  private readonly settingSign: RegExp;
  private readonly entrySign: RegExp;
  private readonly inSettings: RegExp;
  private readonly inEntries: RegExp[];
  private readonly assignments: AssignmentFinder;

  constructor(
    hints: string,
    private readonly kindOf: (name: string) => NameKind,
  ) {
    const name = (characters: string): string => `[${characters}]{0,48}?(?:${hints})[${characters}]{0,48}`;
    const xmlName = name('\\w.:-');
    const element = `<(${xmlName})(?:\\s[^<>]{0,500})?(?<!/)>\\s*(?!\\s)`;
    this.hint = new RegExp(hints, 'i');
    this.assignments = new AssignmentFinder(hints);
    // A quoted name, or a bare one as in GraphQL's `login(password: "…")`.
    this.jsonName = new RegExp(
      `(?:"(${name('\\w .$\\[\\]-')})\\\\{0,7}"|[(,] ?(${name('\\w')}))\\s*:\\s*(\\\\{0,7}"|[-\\d[{])`,
      'gi',
    );
    this.inUrl = new RegExp(
      `((?:[?&#]|&amp;|\\\\u0026)(${name('\\w.%\\[\\]-')})=)((?:[^&\\s"'<>\\\\#;,)]|\\\\/){1,8192})`,
      'gi',
    );
    this.inXml = [
      new RegExp(`(${element}<!\\[CDATA\\[)${CDATA_TEXT}`, 'gi'),
      new RegExp(`(${element})(?=[^<]*<\\\\?/)${TRIMMED}`, 'gi'),
      new RegExp(`(<name>(${xmlName})</name>\\s*<value>\\s*(?:<string>\\s*)?)${TRIMMED}`, 'gi'),
      new RegExp(
        `(\\s(?:name|key)=\\\\?"(${xmlName})\\\\?"\\s+(?:(?:type|id|class)=\\\\?"[^"<>]{0,200}"\\s+){0,3}(?:value|content)=\\\\?")([^"<]+?)(?=\\\\?")`,
        'gi',
      ),
      new RegExp(
        `(<(?:property|entry|param|setting)\\s(?:name|key)=\\\\?"(${xmlName})\\\\?">)${TRIMMED}(?=<\\\\?/)`,
        'gi',
      ),
      new RegExp(`(\\s(?!xmlns)(${xmlName})=\\\\?")([^"<]+?)(?=\\\\?")`, 'gi'),
      new RegExp(`(\\s(?!xmlns)(${xmlName})=')([^"'<]+)(?=')`, 'gi'),
    ];
    const word = name('\\w./-');
    const hinted = `(?:${hints})[\\w./%\\[\\]-]{0,48}`;
    this.settingSign = new RegExp(`=(?<=${hinted} ?=)`, 'i');
    this.entrySign = new RegExp(`:(?<=(?:val(?:ue)?\\\\{0,3}"? ?|${hinted}):)`, 'i');
    this.inSettings = new RegExp(
      `(?<=^|[;\\s"'+]|\\\\n)((${word})=(?:\\\\?["'](?=[^"'\\s]*\\d))?)((?:[^;\\s"'<>&,\\\\]|\\\\/){1,8192})`,
      'gi',
    );
    // The name is one field's value and the secret another's: `{ name: DB_PASSWORD, value: … }`.
    const quote = '\\\\{0,3}"';
    const label = `${quote}(?:(?:parameter|option|field|variable)_?)?(?:name|key|variable|(?<caption>id|label))${quote}\\s*:\\s*${quote}(?<name>${word})${quote}`;
    const valueStart = `"(?:Parameter)?val(?:ue)?(?<escapes>\\\\{0,3})"\\s*:\\s*\\k<escapes>"`;
    const text = '(?<raw>(?:[^"\\\\]|(?!\\k<escapes>")\\\\.)+)';
    this.inEntries = [
      new RegExp(`(?<before>${label}\\s*,[^{}]{0,100}?${valueStart})${text}`, 'gi'),
      new RegExp(`(?<before>${valueStart})${text}(?=${quote}\\s*,[^{}]{0,100}?${label})`, 'gi'),
      new RegExp(
        `(?<before>name: ["']?(?<name>${word})["']?(?:,|\\r?\\n\\+?|\\\\n) *value: (?:\\\\?["'])?)(?<raw>[^\\s"'\\\\,}]+)`,
        'gi',
      ),
      // A line of YAML. Without a digit, the value is more likely a type or a sentence.
      new RegExp(
        `(?<before>(?:^|\\\\n)[+ ]*(?<name>${word}): ["']?)(?<raw>(?=[^\\s\\\\]*\\d)[^\\s"'\\\\,;()$<{[]+)(?=["']?(?:$|\\\\n))`,
        'gim',
      ),
    ];
    this.inMultipart = new RegExp(
      `(; ?name="?(${name('\\w.\\[\\]-')})"?\\r\\n(?:[^\\r\\n]{1,500}\\r\\n){0,4}\\r\\n)${PART_TEXT}`,
      'gi',
    );
  }

  /** In a text that `holdsSchemas`, an object under a declared name describes the field, and is no value of it. */
  replaceAll(text: string, replace: Replace, holdsSchemas = false): string {
    if (!this.hint.test(text)) return text;
    const isJson = isJsonText(text);
    const by = (
      current: string,
      pattern: RegExp,
      place: ValuePlace,
      decode: (raw: string) => string,
    ): string =>
      current.replace(pattern, (whole, before: string, name: string, raw: string) => {
        if (raw === '' || (isJson && leavesString(whole))) return whole;
        const replacement = replace(decodePairPart(name), decode(isJson ? unescaped(raw, 0) : raw), place);
        return replacement === undefined ? whole : before + replacement;
      });
    let result = replaceInCollections(this.inJson(text, replace, holdsSchemas), this.kindOf, replace);
    if (this.settingSign.test(result)) {
      result = by(result, this.inUrl, 'query', (raw) => decodePairPart(raw.replaceAll('\\/', '/')));
      result = this.inConnectionStrings(replaceConnectionPasswords(result, replace), replace);
    }
    if (this.entrySign.test(result)) result = this.inNamedEntries(result, replace);
    if (/<\\?\/|\/>|<(?:input|meta) /i.test(result)) {
      for (const pattern of this.inXml) result = by(result, pattern, 'body', fromXml);
    }
    result = this.assignments.replaceAll(result, replace);
    return text.includes('\r\n--') ? by(result, this.inMultipart, 'body', String) : result;
  }

  /** `AccountKey=…;`, `host=db password=…`, and the lines of a `.env` file. */
  private inConnectionStrings(text: string, replace: Replace): string {
    const isJson = isJsonText(text);
    return text.replace(this.inSettings, (whole, before: string, name: string, raw: string, at: number) => {
      const isAmongSettings = OTHER_SETTING.test(text.slice(Math.max(0, at - 300), at));
      if (
        (isJson && before.endsWith('="')) ||
        raw.startsWith('=') ||
        (CODE.test(raw) && !(isAmongSettings && /^\w+$/.test(raw)))
      )
        return whole;
      const replacement = replace(name, raw.replaceAll('\\/', '/'), 'body');
      return replacement === undefined ? whole : before + replacement;
    });
  }

  private inNamedEntries(text: string, replace: Replace): string {
    const inEntry = (whole: string, ...rest: unknown[]): string => {
      const {
        before,
        name = '',
        raw = '',
        escapes = '',
        caption,
      } = rest.at(-1) as Record<string, string | undefined>;
      // `{ label: Password, value: password }` is a choice in a form.
      if (caption && !isSecret('secrets', raw)) return whole;
      const replacement = replace(name, unescaped(raw, escapes.length), 'body');
      return replacement === undefined ? whole : before + replacement;
    };
    return this.inEntries.reduce((current, pattern) => current.replace(pattern, inEntry), text);
  }

  private inJson(text: string, replace: Replace, holdsSchemas: boolean): string {
    let result = '';
    let copied = 0;
    const isJson = isJsonText(text);
    const put = (start: number, end: number, replacement: string | undefined): void => {
      if (replacement === undefined) return;
      result += text.slice(copied, start) + replacement;
      copied = end;
    };
    /** A number has no quotes, and a placeholder needs them. */
    const putNumber = (name: string, start: number, quote: string): number => {
      NUMBER.lastIndex = start;
      const digits = NUMBER.exec(text)?.[0] ?? '';
      const replacement = digits && replace(name, digits, 'body');
      put(start, start + digits.length, replacement ? quote + replacement + quote : undefined);
      return start + digits.length;
    };

    for (const found of text.matchAll(this.jsonName)) {
      const [whole, quoted, bare, opening = ''] = found;
      const name = quoted ?? bare ?? '';
      const start = found.index + whole.length;
      if (found.index < copied) continue;
      if (opening.endsWith('"')) {
        // In `{"prompt":"user, password: "}` that quote closes a string.
        const closes = quoted ? !whole.startsWith(opening, quoted.length + 1) : isJson && opening === '"';
        const end = closes ? undefined : stringEnd(text, start, opening.length - 1);
        if (end !== undefined)
          put(start, end, replace(name, unescaped(text.slice(start, end), opening.length - 1), 'body'));
      } else if (quoted && opening !== '[' && opening !== '{') {
        putNumber(name, start - 1, /\\*"(?=\s*:)/.exec(whole)?.[0] ?? '"');
      } else if (opening === '[' && this.kindOf(name) === 'sure') {
        ONLY_ITEM.lastIndex = start;
        const [, lead = '', value] = ONLY_ITEM.exec(text) ?? [];
        const from = start + lead.length;
        if (value && /\d/.test(value)) put(from, from + value.length, replace(name, value, 'body'));
      } else if (opening === '{' && this.kindOf(name) !== 'declared') {
        WRAPPED.lastIndex = start;
        const [, lead = '', raw] = WRAPPED.exec(text) ?? [];
        const from = start + lead.length;
        if (raw) put(from, from + raw.length, replace(name, unescaped(raw, 0), 'body'));
      } else if (quoted && !holdsSchemas && this.kindOf(name) === 'declared' && !whole.includes('\\')) {
        if (isSchemaAt(text, start - 1)) continue;
        // Every value under a declared name goes; the shape stays.
        for (let at = start, depth = 1; at < text.length && depth > 0; at++) {
          const character = text[at] as string;
          if ('[{'.includes(character)) depth++;
          else if (']}'.includes(character)) depth--;
          else if (/[-\d]/.test(character)) at = Math.max(at, putNumber(name, at, '"') - 1);
          else if (character === '"') {
            const end = closingQuote(text, at);
            const isKey = /^\s*:/.test(text.slice(end + 1, end + 20));
            if (!isKey) put(at + 1, end, replace(name, unescaped(text.slice(at + 1, end), 0), 'body'));
            at = end;
          }
        }
      }
    }
    return copied === 0 ? text : result + text.slice(copied);
  }
}
