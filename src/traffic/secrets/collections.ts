import type { Replace } from './fields.js';
import { ABOUT_A_CREDENTIAL, type NameKind } from './names.js';
import { snakeCase } from './placeholder.js';

const SIGN = /(?:key|token|secret|password)s\\{0,7}"?\s*:/i;
const PLURAL = '[\\w-]{0,48}(?:key|token|secret|password)s';
/** The quotes may be escaped, as in JSON inside a JSON string. */
const JSON_START = new RegExp(`"(${PLURAL})(\\\\{0,7}")\\s*:\\s*(?=[[{])`, 'gi');
const YAML_BLOCK = new RegExp(`^( *)(${PLURAL}): *\\r?\\n(?:\\1(?: +|- ).*\\r?\\n?){1,1000}`, 'gim');
const YAML_ITEM = /^( *(?:- +)?(?:([\w.-]+): +)?["']?)([^\s"':]+)(?=["']?\r?$)/gm;
/** In a record that describes a secret, only these hold it. `SS` is DynamoDB's list of strings. */
const HOLDS_SECRET = /^(?:key|value|SS)$/i;
const ABOUT_A_LIST = /cursor|next|page|etag|type|prefix|fingerprint|_by$/;

function mayHoldSecret(field: string | undefined, isNested: boolean): boolean {
  if (field === undefined) return true;
  const name = snakeCase(field);
  return isNested ? HOLDS_SECRET.test(field) : !ABOUT_A_CREDENTIAL.test(name) && !ABOUT_A_LIST.test(name);
}

/** Replaces the strings of the list or object that starts here, and says where it ends. */
function inCollection(
  text: string,
  start: number,
  quote: string,
  hide: (value: string) => string | undefined,
): [redacted: string, end: number] {
  const mark = quote.replaceAll('\\', '\\\\');
  const content = `[^"\\\\]*(?:(?!${mark})\\\\.[^"\\\\]*){0,10000}`;
  const piece = new RegExp(`[[\\]{}]|${mark}(${content})(${mark})?(\\s*:)?`, 'g');
  piece.lastIndex = start;
  /** For each open bracket: the field that is being read. A list has that of the object around it. */
  const fields: (string | undefined)[] = [];
  let [redacted, copied] = ['', start];
  for (let found = piece.exec(text); found; found = piece.exec(text)) {
    const [whole, value, closing, colon] = found;
    if (whole === '[' || whole === '{') fields.push(fields.at(-1));
    else if (value === undefined) fields.pop();
    else if (colon) fields[fields.length - 1] = value;
    else if (closing && mayHoldSecret(fields.at(-1), fields.length > 1)) {
      const replacement = hide(value.replaceAll('\\/', '/'));
      if (replacement === undefined) continue;
      redacted += text.slice(copied, found.index) + quote + replacement + quote;
      copied = piece.lastIndex;
    }
    if (fields.length === 0) return [redacted + text.slice(copied, piece.lastIndex), piece.lastIndex];
  }
  return [redacted + text.slice(copied), text.length];
}

/** Replaces the secrets in a list or a map whose name is a secret's plural: `api_keys: […]`, `secrets: {…}`. */
export function replaceInCollections(
  text: string,
  kindOf: (name: string) => NameKind,
  replace: Replace,
): string {
  if (!SIGN.test(text)) return text;
  const namesSeveral = (name: string): boolean => ['secrets', 'tokens'].includes(kindOf(name));
  let [result, copied] = ['', 0];
  for (const { 0: whole, 1: name = '', 2: quote = '', index } of text.matchAll(JSON_START)) {
    if (index < copied || !namesSeveral(name)) continue;
    const start = index + whole.length;
    const [redacted, end] = inCollection(text, start, quote, (value) => replace(name, value, 'text'));
    result += text.slice(copied, start) + redacted;
    copied = end;
  }
  return (result + text.slice(copied)).replace(YAML_BLOCK, (block, _indent: string, name: string) => {
    if (!namesSeveral(name)) return block;
    const isList = /\n *- /.test(block);
    return block.replace(YAML_ITEM, (line, before: string, field: string | undefined, value: string) =>
      mayHoldSecret(field, isList) ? before + (replace(name, value, 'text') ?? value) : line,
    );
  });
}
