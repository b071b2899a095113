import { closingQuote, isObject, tryParseJson } from '../../base/json/value.js';

const TYPES = /^(string|number|integer|boolean|array|object|null)$/i;
const KEYWORD = new RegExp(
  '^(\\$\\w+|x-.+|type|title|description|format|pattern|default|examples?|enum|const|nullable|deprecated|' +
    'items|uniqueItems|required|\\w*[pP]roperties|propertyOrdering|(any|one|all)Of|(min|max|exclusiveM)\\w+|multipleOf)$',
);

function objectEnd(text: string, start: number): number {
  let at = start + 1;
  for (let depth = 1; at < text.length && depth > 0; at++) {
    if (text[at] === '"') at = closingQuote(text, at);
    else if (text[at] === '{') depth++;
    else if (text[at] === '}') depth--;
  }
  return at;
}

/** Whether the object that starts here describes a field, as in a tool's definition, and so is no value of it. */
export function isSchemaAt(text: string, start: number): boolean {
  const found = text[start] === '{' ? tryParseJson(text.slice(start, objectEnd(text, start))) : undefined;
  if (!isObject(found) || !Object.keys(found).every((name) => KEYWORD.test(name))) return false;
  if (found.type === undefined)
    return ['anyOf', 'oneOf', 'allOf', 'enum', '$ref'].some((name) => name in found);
  return [found.type].flat().every((type) => TYPES.test(String(type)));
}
