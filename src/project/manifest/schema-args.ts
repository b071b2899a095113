import { canonicalJson } from '../../base/json/canonical.js';
import { objectAt } from '../../base/json/paths.js';
import {
  ExactNumber,
  isObject,
  type Json,
  type JsonObject,
  parseNumber,
  setField,
  tryParseJson,
  valueAt,
} from '../../base/json/value.js';
import type { Manifest, ToolDefinition } from './manifest.js';
import { ANY_BRANCH, mapValues, partsOf } from './schema.js';

const NUMBER = /^-?(0|[1-9]\d*)(\.\d+)?([eE][+-]?\d+)?$/;

// These run on every call, so what a schema says is worked out once.
const propertiesOfTool = new WeakMap<ToolDefinition, Map<string, JsonObject>>();
const shapeOfSchema = new WeakMap<JsonObject, Shape>();
const toolHasDefaults = new WeakMap<ToolDefinition, boolean>();
const leadsToNoDefault = new WeakSet<JsonObject>();
const certainParts = new WeakMap<JsonObject, JsonObject[]>();

function remembered<Key extends object, Value>(
  cache: WeakMap<Key, Value>,
  key: Key,
  make: () => Value,
): Value {
  const value = cache.get(key) ?? make();
  cache.set(key, value);
  return value;
}

/** Where a schema's references are looked up: in the schema itself, then among the shared ones. */
function documentsOf(root: JsonObject, manifest: Manifest | undefined): Json[] {
  return [root, { $defs: manifest?.definitions ?? {} }];
}

/** The schema of one of a tool's args, with the tool's own definitions so that it stands alone. */
export function propertySchema(
  tool: ToolDefinition,
  name: string,
  manifest?: Manifest,
): JsonObject | undefined {
  const properties = remembered(propertiesOfTool, tool, () => {
    const { $defs, definitions } = tool.inputSchema;
    const own = { ...($defs ? { $defs } : {}), ...(definitions ? { definitions } : {}) };
    const parts = partsOf(tool.inputSchema, documentsOf(tool.inputSchema, manifest), ANY_BRANCH);
    const declared = parts.reverse().flatMap((part) => Object.entries(objectAt(part.properties)));
    return new Map(declared.map(([key, schema]) => [key, { ...own, ...objectAt(schema) }]));
  });
  return properties.get(name);
}

/** What a schema allows, in any of its alternatives. */
interface Shape {
  parts: JsonObject[];
  types: Set<Json | undefined>;
  /** The only texts that it allows. Undefined when it allows any. */
  words: Set<Json> | undefined;
}

function shapeOf(schemas: readonly (Json | undefined)[], documents: Json[]): Shape {
  const listedIn = (part: JsonObject): Json[] => [part.enum ?? part.const ?? []].flat();
  const typesOf = (part: JsonObject): Json[] =>
    part.type === undefined ? listedIn(part).map((value) => typeof value) : [part.type].flat();
  const parts = schemas.flatMap((schema) => partsOf(schema, documents, ANY_BRANCH));
  const texts = parts.filter((part) => typesOf(part).includes('string')).map(listedIn);
  const words = texts.every((listed) => listed.length > 0) ? new Set(texts.flat()) : undefined;
  return { parts, types: new Set(parts.flatMap(typesOf)), words };
}

function asScalar({ types, words }: Shape, text: string): Json {
  if (!words || words.has(text)) return text;
  if ((types.has('number') || types.has('integer')) && NUMBER.test(text)) {
    const number = parseNumber(text);
    const isWhole = number instanceof ExactNumber ? /^-?\d+$/.test(text) : Number.isInteger(number);
    if (isWhole || types.has('number')) return number;
  }
  // Python writes True and False.
  if (types.has('boolean') && /^(true|false)$/i.test(text)) return text.toLowerCase() === 'true';
  const parsed = types.has('object') ? tryParseJson(text) : undefined;
  return isObject(parsed) ? parsed : text;
}

function asShape(shape: Shape, value: Json, documents: Json[]): Json {
  const { parts, types, words } = shape;
  if (parts.length === 0) return value;
  const itemShape = (): Shape =>
    shapeOf(
      parts.map(({ items }) => items),
      documents,
    );
  // `metadata[0]=a` reads as a list, until the schema says that 0 is a name.
  if (isObject(value) || (Array.isArray(value) && types.has('object') && !types.has('array'))) {
    return mapValues({ ...value } as JsonObject, (field, name) => {
      const schemas = parts.map((part) => valueAt(part.properties, name) ?? part.additionalProperties);
      return asShape(shapeOf(schemas, documents), field, documents);
    });
  }
  if (Array.isArray(value)) {
    const inner = types.has('array') ? itemShape() : shape;
    return value.map((item) => asShape(inner, item, documents));
  }
  if (typeof value !== 'string') return value;
  const scalar = asScalar(shape, value);
  if (scalar !== value || !words || words.has(value) || !types.has('array')) return scalar;
  const parsed = value.startsWith('[') ? tryParseJson(value) : undefined;
  if (parsed !== undefined) return parsed;
  // In a list of strings a comma may be part of the one item.
  const inner = itemShape();
  const items = value.split(',').map((item) => asScalar(inner, item));
  return items.some((item) => typeof item === 'string') ? [value] : items;
}

/** A query, path or form value as the type that its schema declares, at any depth; as it came when it does not fit. */
export function asDeclaredType(schema: Json | undefined, value: Json, manifest?: Manifest): Json {
  if (!isObject(schema)) return value;
  const documents = documentsOf(schema, manifest);
  return asShape(
    remembered(shapeOfSchema, schema, () => shapeOf([schema], documents)),
    value,
    documents,
  );
}

/** The schemas that certainly apply to a value. Of alternatives, that is only the one beside `null`. */
function applying(schema: Json | undefined, documents: Json[]): JsonObject[] {
  if (!isObject(schema)) return [];
  return remembered(certainParts, schema, () => {
    const parts = new Set(partsOf(schema, documents));
    for (const part of parts) {
      const alternatives = [part.anyOf ?? part.oneOf ?? []].flat();
      const [only, ...others] = alternatives.filter((branch) => valueAt(branch, 'type') !== 'null');
      if (others.length === 0) for (const inner of partsOf(only, documents)) parts.add(inner);
    }
    return [...parts];
  });
}

function hasDefaults(schema: JsonObject, documents: Json[]): boolean {
  const reached = new Set<Json | undefined>([schema]);
  for (const outer of reached) {
    if (!isObject(outer) || leadsToNoDefault.has(outer)) continue;
    for (const part of applying(outer, documents)) {
      if (part.default !== undefined) return true;
      for (const inner of [part.items, ...Object.values(objectAt(part.properties))]) reached.add(inner);
    }
  }
  for (const searched of reached) if (isObject(searched)) leadsToNoDefault.add(searched);
  return false;
}

function dropDefaults(value: Json, parts: JsonObject[], documents: Json[]): Json {
  if (parts.length === 0) return value;
  if (Array.isArray(value)) {
    const itemParts = parts.flatMap((part) => (part.prefixItems ? [] : applying(part.items, documents)));
    return value.map((item) => dropDefaults(item, itemParts, documents));
  }
  if (!isObject(value)) return value;
  const kept: JsonObject = {};
  for (const [name, field] of Object.entries(value)) {
    const fieldParts = parts.flatMap((part) => applying(valueAt(part.properties, name), documents));
    const fallback = fieldParts.find((part) => part.default !== undefined)?.default;
    // Leaving out a required arg is an error, whatever its default.
    const isRequired = parts.some(({ required }) => Array.isArray(required) && required.includes(name));
    if (fallback !== undefined && !isRequired && canonicalJson(fallback) === canonicalJson(field)) continue;
    setField(kept, name, dropDefaults(field, [...new Set(fieldParts)], documents));
  }
  return kept;
}

/** The args less those that equal their schema's default, at any depth. */
export function withoutDefaults(args: JsonObject, tool: ToolDefinition, manifest?: Manifest): JsonObject {
  if (toolHasDefaults.get(tool) === false) return args;
  const documents = documentsOf(tool.inputSchema, manifest);
  if (!remembered(toolHasDefaults, tool, () => hasDefaults(tool.inputSchema, documents))) return args;
  return dropDefaults(args, applying(tool.inputSchema, documents), documents) as JsonObject;
}
