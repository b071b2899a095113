import { objectAt, ownField } from '../../base/json/paths.js';
import { isObject, type Json, type JsonObject, valueAt } from '../../base/json/value.js';
import { hashedManifest } from './hash.js';
import type { Manifest, ToolDefinition } from './manifest.js';
import { contentSchema, inputSchemaOf } from './openapi-input.js';
import { dereferenced, SharedSchemas } from './openapi-refs.js';

const METHODS = ['get', 'put', 'post', 'delete', 'options', 'head', 'patch', 'trace', 'query'];
/** How GitHub, Azure and OpenAPI itself say that a path parameter may hold slashes. */
const MULTI_SEGMENT_MARKS = ['x-multi-segment', 'x-ms-skip-url-encoding', 'allowReserved'];
const SEPARATORS = { form: ',', spaceDelimited: ' ', pipeDelimited: '|' };

function outputSchemaOf(operation: JsonObject, document: JsonObject): JsonObject | undefined {
  const responses = objectAt(operation, 'responses');
  const successes = Object.keys(responses).filter((status) => status.startsWith('2'));
  const schemas = successes.sort().map((status) => contentSchema(dereferenced(responses[status], document)));
  const declared = schemas.filter(isObject);
  return declared.length > 1 ? { anyOf: declared } : declared[0];
}

function sentAsOf(method: string, parameters: JsonObject[], body: JsonObject): ToolDefinition['sentAs'] {
  const types = Object.keys(objectAt(body, 'content'));
  const usuallyHasBody = ['post', 'put', 'patch'].includes(method);
  const isJson = types.some((type) => /[/+]json\b/i.test(type));
  const isForm = !isJson && types.some((type) => type.includes('x-www-form-urlencoded'));
  const format = isForm ? 'form' : isJson && !usuallyHasBody ? 'json' : undefined;
  const inQuery = parameters.filter((parameter) => parameter.in === 'query');
  const separators = inQuery.flatMap(({ name, style = 'form', explode = style === 'form' }) => {
    const separator = explode ? undefined : ownField(SEPARATORS, String(style));
    return separator ? [[String(name), separator]] : [];
  });
  const sentAs: ToolDefinition['sentAs'] = {
    ...((usuallyHasBody || format) &&
      inQuery.length > 0 && { query: inQuery.map(({ name }) => String(name)) }),
    ...(separators.length > 0 && { separators: Object.fromEntries(separators) }),
    ...(format && { body: format }),
  };
  return Object.keys(sentAs).length > 0 ? sentAs : undefined;
}

function multiSegmentParameters(parameters: JsonObject[]): string[] {
  return parameters
    .filter(
      (parameter) => parameter.in === 'path' && MULTI_SEGMENT_MARKS.some((mark) => parameter[mark] === true),
    )
    .map(({ name }) => String(name));
}

export function serverUrlOf(server: Json | undefined): string {
  return String(valueAt(server, 'url') ?? '').replace(/\{([^}]*)\}/g, (whole, name: string) =>
    String(valueAt(server, 'variables', name, 'default') ?? whole),
  );
}

function basePathOf(server: Json): string {
  const path = serverUrlOf(server)
    .replace(/^([^/]*:)?\/\/[^/]*/, '')
    .replace(/^\.?\/|\/+$/g, '');
  return path && `/${path}`;
}

export function manifestFromOpenApi(document: JsonObject): Manifest {
  const shared = new SharedSchemas(document);
  const tools: ToolDefinition[] = [];
  const servers: Json[] = [document.servers ?? []];
  for (const [path, item] of Object.entries(objectAt(document, 'paths'))) {
    if (path.startsWith('x-')) continue;
    const pathItem = dereferenced(item, document);
    for (const method of METHODS) {
      const operation = pathItem[method];
      if (!isObject(operation)) continue;
      const http = `${method.toUpperCase()} ${path}`;
      const texts = [operation.summary ?? pathItem.summary, operation.description ?? pathItem.description];
      const outputSchema = outputSchemaOf(operation, document);
      const parameters = [pathItem.parameters ?? [], operation.parameters ?? []]
        .flat()
        .map((parameter) => dereferenced(parameter, document));
      const multiSegment = multiSegmentParameters(parameters);
      const sentAs = sentAsOf(method, parameters, dereferenced(operation.requestBody, document));
      servers.push(operation.servers ?? pathItem.servers ?? []);
      tools.push({
        name: String(operation.operationId || http),
        description: texts
          .filter(Boolean)
          .map((text) => String(text).trim())
          .join('\n\n'),
        inputSchema: shared.adopt(inputSchemaOf(operation, pathItem, document)),
        ...(outputSchema && { outputSchema: shared.adopt(outputSchema) }),
        http,
        ...(multiSegment.length > 0 && { multiSegment }),
        ...(sentAs && { sentAs }),
      });
    }
  }
  const definitions = shared.definitions();
  const basePaths = [...new Set(servers.flat().map(basePathOf))].filter(Boolean);
  return hashedManifest({
    tools,
    ...(definitions && { definitions }),
    ...(basePaths.length > 0 && { basePaths }),
  });
}
