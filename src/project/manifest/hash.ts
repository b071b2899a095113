import { ToolreelError } from '../../base/errors.js';
import { hashJson } from '../../base/json/hash.js';
import { isObject, type Json, type JsonObject } from '../../base/json/value.js';
import type { Manifest, ToolDefinition } from './manifest.js';
import { mapSchema, mapValues } from './schema.js';

/** One spelling for schemas that say the same. */
function canonicalSchema(schema: Json): Json {
  if (!isObject(schema)) return schema;
  return mapSchema(schema, (copy) => {
    delete copy.$schema;
    if (typeof copy.description === 'string') copy.description = copy.description.trim();
    if (isObject(copy.properties) && Object.keys(copy.properties).length === 0) delete copy.properties;
    if (Array.isArray(copy.required)) {
      if (copy.required.length === 0) delete copy.required;
      else copy.required = [...new Set(copy.required)].sort();
    }
    return copy;
  });
}

/** The part of a tool that the hash covers. */
export function canonicalTool({ name, description, inputSchema, outputSchema }: ToolDefinition): JsonObject {
  return {
    name,
    description: description.trim(),
    inputSchema: canonicalSchema(inputSchema),
    ...(outputSchema && { outputSchema: canonicalSchema(outputSchema) }),
  };
}

export function canonicalDefinitions(definitions: JsonObject = {}): JsonObject {
  return mapValues(definitions, canonicalSchema);
}

/** Sorts the tools and adds the hash. */
export function hashedManifest(content: Omit<Manifest, 'hash'>): Manifest {
  const tools = content.tools.toSorted((a, b) => Number(a.name > b.name) - Number(a.name < b.name));
  const repeated = tools.find((tool, index) => tool.name === tools[index + 1]?.name);
  if (repeated) {
    throw new ToolreelError(
      'invalid_manifest',
      `two tools are named "${repeated.name}"`,
      'Give each tool its own name.',
    );
  }
  const hash = hashJson({
    tools: tools.map(canonicalTool),
    definitions: canonicalDefinitions(content.definitions),
  });
  return { hash, ...content, tools };
}
