import { closingQuote } from '../../base/json/value.js';
import { PLACEHOLDER_PREFIX } from './placeholder.js';

const IN_NUMBER = `[-\\d.]{0,400}${PLACEHOLDER_PREFIX}[\\w.+-]+`;
/** `[INFO] …` and `[2027-01-01 09:00] …` are log lines. */
const LIST_START = `\\[\\s*(?:["[{]|(?:[-\\d.eE+]+|true|false|null|${IN_NUMBER})\\s*[,\\]])`;
const JSON_START = new RegExp(`^\\s*(?:\\{\\s*"|${LIST_START}|(?:event|id|retry)?:|data: ?["[{])`);
const MAY_BE_BARE = new RegExp(`[:,[]\\s{0,400}${IN_NUMBER}\\s*[,\\]}]`);
const ESCAPE = /\\(?:u[\da-f]{4}|.)/iy;

/** JSON, JSON Lines or an event stream. */
export const isJsonText = (text: string): boolean => JSON_START.test(text);

/** A secret may have been a number, or part of one. Its placeholder needs quotes, or the text is JSON no more. */
export function quoteBarePlaceholders(text: string): string {
  if (!isJsonText(text) || !MAY_BE_BARE.test(text)) return text;
  const next = new RegExp(`"|(?<=[:,[\\s])${IN_NUMBER}(?=\\s*[,\\]}])`, 'g');
  let [result, copied] = ['', 0];
  for (let found = next.exec(text); found; found = next.exec(text)) {
    if (found[0] === '"') next.lastIndex = closingQuote(text, found.index) + 1;
    else {
      result += `${text.slice(copied, found.index)}"${found[0]}"`;
      copied = next.lastIndex;
    }
  }
  return result + text.slice(copied);
}

/** The escape, such as `\n`, that a cut at this place would split. */
function escapeAround(text: string, cut: number): [start: number, end: number] | undefined {
  const start = cut - Math.min(cut, 5) + text.slice(Math.max(0, cut - 5), cut).lastIndexOf('\\');
  let run = 0;
  while (start < cut && text[start - run] === '\\') run++;
  ESCAPE.lastIndex = start;
  return run % 2 === 1 && ESCAPE.test(text) && ESCAPE.lastIndex > cut ? [start, ESCAPE.lastIndex] : undefined;
}

/** Replaces matches in JSON, less any part that belongs to an escape or lies outside the string. */
export function replaceInJson(text: string, pattern: RegExp, replace: (value: string) => string): string {
  const search = new RegExp(pattern);
  // A pattern that spells out quotes means them; `\S+` does not.
  const meansQuotes = pattern.source.replace(/\[\^[^\]]*\]/g, '').includes('"');
  const withinStrings = (value: string): string => {
    if (meansQuotes || !value.includes('"')) return replace(value);
    const pieces = value.split(/(\\{0,7}")/);
    const replaced = pieces
      .map((piece, at) => (at % 2 ? piece : replaceInJson(piece, pattern, replace)))
      .join('');
    return replaced === value ? replace(value) : replaced;
  };
  let [result, copied] = ['', 0];
  for (let found = search.exec(text); found; found = search.exec(text)) {
    const start = found.index;
    const split = escapeAround(text, start);
    const end = escapeAround(text, search.lastIndex)?.[0] ?? search.lastIndex;
    if (split || end <= start) {
      search.lastIndex = split?.[1] ?? start + 1;
      continue;
    }
    result += text.slice(copied, start) + withinStrings(text.slice(start, end));
    copied = end;
  }
  return result + text.slice(copied);
}
