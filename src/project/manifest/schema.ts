import { unescape as unescapeUrl } from 'node:querystring';
import { isObject, type Json, type JsonObject, valueAt } from '../../base/json/value.js';

// Keywords that hold schemas. Any other (`default`, `enum`, `examples`) holds data, which is never rewritten.
const HOLDS_SCHEMAS = new Set([
  'additionalItems',
  'additionalProperties',
  'allOf',
  'anyOf',
  'contains',
  'contentSchema',
  'else',
  'if',
  'items',
  'not',
  'oneOf',
  'prefixItems',
  'propertyNames',
  'then',
  'unevaluatedItems',
  'unevaluatedProperties',
]);
const HOLDS_NAMED_SCHEMAS = new Set([
  '$defs',
  'definitions',
  'dependencies',
  'dependentSchemas',
  'patternProperties',
  'properties',
  'x-headers',
]);

export const ANY_BRANCH = ['allOf', 'anyOf', 'oneOf'];

export function mapValues(object: JsonObject, change: (value: Json, key: string) => Json): JsonObject {
  return Object.fromEntries(Object.entries(object).map(([key, value]) => [key, change(value, key)]));
}

/** Rebuilds a schema from the inside out. `change` gets a copy of each subschema, which it may edit. */
export function mapSchema(schema: JsonObject, change: (copy: JsonObject) => JsonObject): JsonObject {
  const inner = (value: Json): Json => {
    if (Array.isArray(value)) return value.map(inner);
    return isObject(value) ? mapSchema(value, change) : value;
  };
  const copy = mapValues(schema, (value, keyword) => {
    if (HOLDS_SCHEMAS.has(keyword)) return inner(value);
    return HOLDS_NAMED_SCHEMAS.has(keyword) && isObject(value) ? mapValues(value, inner) : value;
  });
  return change(copy);
}

/** The keys that a reference within the same document, such as `#/$defs/Order`, walks through. */
export function pointerKeys(ref: string): string[] | undefined {
  if (ref !== '#' && !ref.startsWith('#/')) return undefined;
  const keys = ref.split('/').slice(1);
  return keys.map((key) => unescapeUrl(key).replaceAll('~1', '/').replaceAll('~0', '~'));
}

/** What a reference points at, in the first of the documents that has it. */
export function resolveRef(ref: Json | undefined, documents: Json[]): Json | undefined {
  const keys = typeof ref === 'string' ? pointerKeys(ref) : undefined;
  return keys && documents.map((document) => valueAt(document, ...keys)).find((found) => found !== undefined);
}

/** A schema and those that it includes through `$ref` and the given keywords, each once. */
export function partsOf(schema: Json | undefined, documents: Json[], keywords = ['allOf']): JsonObject[] {
  const parts = new Set(isObject(schema) ? [schema] : []);
  for (const part of parts) {
    const included = [resolveRef(part.$ref, documents), ...keywords.flatMap((keyword) => part[keyword])];
    for (const other of included) if (isObject(other)) parts.add(other);
  }
  return [...parts];
}
