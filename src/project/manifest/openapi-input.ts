import { canonicalJson } from '../../base/json/canonical.js';
import { objectAt } from '../../base/json/paths.js';
import { isObject, type Json, type JsonObject, valueAt } from '../../base/json/value.js';
import { dereferenced } from './openapi-refs.js';
import { partsOf } from './schema.js';

/** The arg that holds a body with no fields of its own, such as an array or a file. */
const WHOLE_BODY = 'body';

interface Input {
  properties: Map<string, Json>;
  required: Set<Json>;
  /** The body's other keywords. */
  keywords: JsonObject;
}

/** The schema of a body, parameter or response, preferring JSON. */
export function contentSchema(holder: JsonObject): JsonObject | undefined {
  const content = objectAt(holder, 'content');
  const types = Object.keys(content).sort();
  const type = types.find((name) => /[/+]json\b/i.test(name)) ?? types[0];
  const schema = holder.schema ?? valueAt(content, type ?? '', 'schema');
  return isObject(schema) ? schema : undefined;
}

function describedSchema(holder: JsonObject, document: JsonObject): JsonObject {
  const schema = dereferenced(contentSchema(holder), document);
  const texts = new Set([holder.description, schema.description].filter(Boolean));
  return texts.size > 0 ? { ...schema, description: [...texts].join('\n\n') } : schema;
}

function addProperty(properties: Map<string, Json>, name: string, schema: Json, joinedBy: string): void {
  const earlier = properties.get(name);
  const isNew = earlier === undefined || canonicalJson(earlier) === canonicalJson(schema);
  properties.set(name, isNew ? schema : { [joinedBy]: [earlier, schema] });
}

function mergedFields(parts: JsonObject[]): Input {
  const input: Input = { properties: new Map(), required: new Set(), keywords: {} };
  const clashing: JsonObject[] = [];
  for (const { $ref, allOf, type, properties, required, ...keywords } of parts) {
    for (const [name, schema] of Object.entries(objectAt(properties))) {
      addProperty(input.properties, name, schema, 'allOf');
    }
    for (const name of Array.isArray(required) ? required : []) input.required.add(name);
    for (const [keyword, value] of Object.entries(keywords)) {
      if (Object.hasOwn(input.keywords, keyword)) clashing.push({ [keyword]: value });
      else input.keywords = { ...input.keywords, [keyword]: value };
    }
  }
  if (clashing.length > 0) input.keywords.allOf = clashing;
  return input;
}

function bodyInput(body: JsonObject, document: JsonObject): Input {
  const parts = partsOf(contentSchema(body), [document]);
  // Reports a reference that leads nowhere.
  for (const part of parts) dereferenced(part, document);
  if (parts.some(({ type }) => type !== undefined && ![type].flat().includes('object'))) {
    const properties = new Map([[WHOLE_BODY, describedSchema(body, document)]]);
    return { properties, required: new Set(body.required ? [WHOLE_BODY] : []), keywords: {} };
  }
  const input = mergedFields(body.description ? [{ description: body.description }, ...parts] : parts);
  if (body.required !== false || input.required.size === 0) return input;
  const keywords = { ...input.keywords, 'x-required-with-body': [...input.required].sort() };
  return { properties: input.properties, required: new Set(), keywords };
}

/** A closed alternative for the body must still admit the parameters that now stand beside its fields. */
function admitParameters(keywords: JsonObject, names: string[], document: JsonObject): void {
  const admitted = Object.fromEntries(names.map((name) => [name, true]));
  for (const keyword of ['oneOf', 'anyOf']) {
    const alternatives = keywords[keyword];
    if (!Array.isArray(alternatives) || names.length === 0) continue;
    keywords[keyword] = alternatives.map((alternative) => {
      const schema = dereferenced(alternative, document);
      if (schema.additionalProperties !== false) return alternative;
      return { ...schema, properties: { ...admitted, ...objectAt(schema.properties) } };
    });
  }
}

/** One schema for an operation's args: its path and query parameters and its body's fields. */
export function inputSchemaOf(operation: JsonObject, pathItem: JsonObject, document: JsonObject): JsonObject {
  const { properties, required, keywords } = bodyInput(
    dereferenced(operation.requestBody, document),
    document,
  );
  const declared = [pathItem.parameters ?? [], operation.parameters ?? []].flat();
  const parameters = declared.map((parameter) => dereferenced(parameter, document));
  // The operation's own parameter replaces the path's.
  const byPlace = new Map(parameters.map((parameter) => [`${parameter.in} ${parameter.name}`, parameter]));
  const headers = new Map<string, Json>();
  const names: string[] = [];
  for (const place of [...byPlace.keys()].sort()) {
    const parameter = byPlace.get(place) ?? {};
    const name = String(parameter.name);
    const schema = describedSchema(parameter, document);
    if (parameter.in === 'header' || parameter.in === 'cookie') {
      // These are no args, but an edit to them is an edit to the tool.
      headers.set(name, { ...schema, 'x-required': parameter.required === true });
      continue;
    }
    names.push(name);
    addProperty(properties, name, schema, 'anyOf');
    if (parameter.required === true || parameter.in === 'path') required.add(name);
  }
  admitParameters(keywords, names, document);
  return {
    type: 'object',
    ...keywords,
    properties: Object.fromEntries(properties),
    ...(required.size > 0 && { required: [...required] }),
    ...(headers.size > 0 && { 'x-headers': Object.fromEntries(headers) }),
  };
}
