import { ToolreelError } from '../../base/errors.js';
import { isObject, type Json, type JsonObject, valueAt } from '../../base/json/value.js';
import { hashedManifest } from './hash.js';
import type { Manifest, ToolDefinition } from './manifest.js';
import { mapSchema } from './schema.js';

const SCHEMA_KEYS = [
  'inputSchema',
  'input_schema',
  'parameters',
  'parametersJsonSchema',
  'parameters_json_schema',
];
const OUTPUT_KEYS = [
  'outputSchema',
  'output_schema',
  'responseJsonSchema',
  'response_json_schema',
  'response',
];
const GEMINI_TYPES = ['string', 'number', 'integer', 'boolean', 'array', 'object', 'null'];
const NEXT_STEP = 'A tool needs a name, and may have a description and a JSON Schema for its arguments.';

function schemaUnder(tool: JsonObject, keys: string[]): JsonObject | undefined {
  const key = keys.find((known) => tool[known] !== undefined && tool[known] !== null);
  if (key === undefined) return undefined;
  // Bedrock wraps the schema in `json`.
  const schema = valueAt(tool[key], 'json') ?? tool[key];
  if (!isObject(schema))
    throw new ToolreelError('invalid_manifest', `tool "${tool.name}": ${key} is not an object`, NEXT_STEP);
  return mapSchema(schema, (copy) => {
    // Gemini spells types in capitals, or by number.
    if (typeof copy.type === 'number') copy.type = GEMINI_TYPES[copy.type - 1] ?? copy.type;
    if (typeof copy.type === 'string') copy.type = copy.type.toLowerCase();
    return copy;
  });
}

function definitionOf(tool: JsonObject, name: string, isFreeText: boolean): ToolDefinition {
  const description = tool.description ?? '';
  if (typeof description !== 'string') {
    throw new ToolreelError('invalid_manifest', `tool "${name}": description is not text`, NEXT_STEP);
  }
  const text = { type: 'string', ...(tool.format ? { 'x-format': tool.format } : {}) };
  const declared = schemaUnder(tool, SCHEMA_KEYS) ?? (isFreeText ? { properties: { input: text } } : {});
  const outputSchema = schemaUnder(tool, OUTPUT_KEYS);
  // In MCP, `readOnlyHint` is false unless it is given.
  const readOnly = isObject(tool.annotations) ? tool.annotations.readOnlyHint === true : undefined;
  return {
    name,
    description,
    inputSchema: { type: 'object', ...declared },
    ...(outputSchema && { outputSchema }),
    ...(typeof readOnly === 'boolean' && { readOnly }),
  };
}

/** A tool that the provider runs and that has no definition: `{type: "web_search"}`, `{googleSearch: {}}`. */
function isBuiltIn(entry: JsonObject): boolean {
  if (typeof entry.type === 'string') return entry.type !== 'function' && entry.type !== 'custom';
  const isSetting = ([key, value]: [string, Json]): boolean =>
    isObject(value) && key !== 'function' && !SCHEMA_KEYS.includes(key);
  return Object.keys(entry).length > 0 && Object.entries(entry).every(isSetting);
}

/** The tools in one item of a list of tools; a group holds several. */
export function definitionsIn(entry: Json, place: string, prefix = ''): ToolDefinition[] {
  if (!isObject(entry)) throw new ToolreelError('invalid_manifest', `${place} is not an object`, NEXT_STEP);
  const isNamespace = entry.type === 'namespace';
  const group = isNamespace ? entry.tools : (entry.functionDeclarations ?? entry.function_declarations);
  if (Array.isArray(group)) {
    const groupPrefix = isNamespace ? `${entry.name}.` : '';
    return group.flatMap((inner, index) => definitionsIn(inner, `${place}[${index}]`, groupPrefix));
  }
  const tool = [entry.function, entry.custom, entry.toolSpec].find(isObject) ?? entry;
  if (typeof tool.name === 'string' && tool.name !== '') {
    return [definitionOf(tool, prefix + tool.name, entry.type === 'custom')];
  }
  if (tool === entry && isBuiltIn(entry)) return [];
  throw new ToolreelError('invalid_manifest', `${place} has no name`, NEXT_STEP);
}

/** The manifest of a list of tools as MCP, OpenAI, Anthropic or Gemini spells it. Throws a ToolreelError. */
export function manifestFromTools(tools: Json[]): Manifest {
  return hashedManifest({ tools: tools.flatMap((entry, index) => definitionsIn(entry, `tools[${index}]`)) });
}
