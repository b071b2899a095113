import { Ajv2020, type ErrorObject, type ValidateFunction } from 'ajv/dist/2020.js';
import { messageOf } from '../errors.js';
import { formatPath, preview } from '../json/differences.js';
import { type Json, type JsonObject, stringifyJson, valueAt } from '../json/value.js';
import type { Manifest, ToolDefinition } from './manifest.js';
import { mapSchema, pointerKeys } from './schema.js';

const SHARED = 'toolreel:shared';
const BOUNDS = { exclusiveMinimum: 'minimum', exclusiveMaximum: 'maximum' };

/** Ajv needs plain numbers. */
function plain<Value extends Json>(value: Value): Value {
  return JSON.parse(stringifyJson(value));
}

/** Respells draft-07 and OpenAPI 3.0 as 2020-12, since most tool schemas do not say which they are. */
function as2020(copy: JsonObject): JsonObject {
  const { $schema, $id, id, nullable, ...schema } = copy;
  if (Array.isArray(schema.items)) {
    schema.prefixItems = schema.items;
    schema.items = schema.additionalItems ?? true;
  }
  for (const [exclusive, bound] of Object.entries(BOUNDS)) {
    if (schema[exclusive] === true) schema[exclusive] = schema[bound] ?? false;
    if (schema[exclusive] === false) delete schema[exclusive];
  }
  if (Array.isArray(schema.required)) {
    // OpenAPI: a read-only field is required in answers only.
    const isSent = (name: Json): boolean => valueAt(schema.properties, String(name), 'readOnly') !== true;
    schema.required = schema.required.filter(isSent);
  } else delete schema.required;
  if (nullable !== true) return schema;
  if (schema.type === undefined) return { if: { type: 'null' }, else: schema };
  if (Array.isArray(schema.enum)) schema.enum = [...new Set([...schema.enum, null])];
  return { ...schema, type: [...new Set([schema.type, 'null'].flat())] };
}

/** Many patterns in the wild, such as `[\w\-]\_`, are not valid in Unicode mode. */
function lenientRegExp(pattern: string, flags: string): RegExp {
  return new RegExp(pattern, /\\[pP]\{|\\u\{/.test(pattern) ? flags : '');
}
lenientRegExp.code = 'lenientRegExp';

function faultText({ keyword, instancePath, params, message }: ErrorObject, args: JsonObject): string {
  const keys = pointerKeys(`#${instancePath}`) ?? [];
  const path = keys.map((key, depth) => (Array.isArray(valueAt(args, ...keys.slice(0, depth))) ? +key : key));
  const unknown = params.additionalProperty ?? params.unevaluatedProperty;
  if (unknown !== undefined) return `${formatPath([...path, unknown])} is not a known argument`;
  if (keyword === 'required') return `${formatPath([...path, params.missingProperty])} is missing`;
  const rules: Record<string, string> = {
    enum: `must be one of ${preview(params.allowedValues)}`,
    const: `must be ${preview(params.allowedValue)}`,
    anyOf: 'must have one of the allowed forms',
    oneOf: 'must have exactly one of the allowed forms',
  };
  const rule = rules[keyword] ?? message?.replace('NOT', 'not');
  return `${formatPath(path) || 'the arguments'} ${rule}, but is ${preview(valueAt(args, ...keys))}`;
}

/** Where no alternative fits, the complaints of each are noise. */
function worthTelling(errors: ErrorObject[]): ErrorObject[] {
  const choices = errors.filter(({ keyword }) => keyword === 'anyOf' || keyword === 'oneOf');
  const places = new Set(choices.map(({ instancePath }) => instancePath));
  return errors.filter(
    ({ keyword, instancePath }) => keyword !== 'if' && (keyword !== 'type' || !places.has(instancePath)),
  );
}

/** Checks args against their tool's schema, and gives the faults in plain words. An unknown tool has none. */
export function argsChecker(manifest: Manifest): (tool: string, args: JsonObject) => string[] {
  const ajv = new Ajv2020({
    strict: false,
    allErrors: true,
    validateFormats: false,
    validateSchema: false,
    meta: false,
    inlineRefs: false,
    ownProperties: true,
    multipleOfPrecision: 9,
    logger: false,
    code: { regExp: lenientRegExp },
  });
  if (manifest.definitions) ajv.addSchema(mapSchema(plain({ $defs: manifest.definitions }), as2020), SHARED);
  const tools = new Map(manifest.tools.map((tool) => [tool.name, tool]));
  const compiled = new Map<string, ValidateFunction | string>();

  function compile({ name, inputSchema }: ToolDefinition): ValidateFunction | string {
    const schema = mapSchema(plain(inputSchema), (copy) => {
      const keys = typeof copy.$ref === 'string' ? pointerKeys(copy.$ref) : undefined;
      const isShared = manifest.definitions && keys && valueAt(inputSchema, ...keys) === undefined;
      return as2020(isShared ? { ...copy, $ref: `${SHARED}${copy.$ref}` } : copy);
    });
    try {
      return ajv.compile(schema);
    } catch (error) {
      return `the manifest's schema for ${name} cannot be used: ${messageOf(error)}`;
    }
  }

  return (name, args) => {
    const tool = tools.get(name);
    if (!tool) return [];
    const check = compiled.get(name) ?? compile(tool);
    compiled.set(name, check);
    if (typeof check === 'string') return [check];
    if (check(plain(args))) return [];
    return [...new Set(worthTelling(check.errors ?? []).map((error) => faultText(error, args)))];
  };
}
