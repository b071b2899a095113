import type { SchemaValidateFunction } from 'ajv';
import { Ajv2020, type ErrorObject, type ValidateFunction } from 'ajv/dist/2020.js';
import { messageOf } from '../../base/errors.js';
import { formatPath, preview } from '../../base/json/differences.js';
import { objectAt } from '../../base/json/paths.js';
import { isObject, type Json, type JsonObject, stringifyJson, valueAt } from '../../base/json/value.js';
import type { Manifest } from './manifest.js';
import { ANY_BRANCH, mapSchema, partsOf, pointerKeys, resolveRef } from './schema.js';

const SHARED_REF = 'sharedRef';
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

/** A schema as Ajv gets it, with each reference to a shared schema under a keyword of its own. */
function forAjv(schema: JsonObject, shared: JsonObject): JsonObject {
  const opened = mapSchema(plain(schema), (copy) => {
    if (copy.unevaluatedProperties === undefined) return copy;
    // Ajv cannot see which properties a shared schema evaluates.
    const names = partsOf(copy, [shared], ANY_BRANCH).flatMap((part) =>
      Object.keys(objectAt(part.properties)),
    );
    const admitted = Object.fromEntries(names.map((name) => [name, true]));
    return { ...copy, properties: { ...admitted, ...objectAt(copy.properties) } };
  });
  return mapSchema(opened, (copy) => {
    const { $ref = null, ...rest } = copy;
    return as2020(resolveRef($ref, [shared]) === undefined ? copy : { ...rest, [SHARED_REF]: $ref });
  });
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
  const shared = { $defs: manifest.definitions ?? {} };
  const compiled = new Map<JsonObject, ValidateFunction>();

  function compile(schema: JsonObject): ValidateFunction {
    const check = compiled.get(schema) ?? ajv.compile(forAjv(schema, shared));
    compiled.set(schema, check);
    return check;
  }

  // Ajv would compile all that a `$ref` leads to at once, which overflows the stack on a large OpenAPI file.
  const followRef: SchemaValidateFunction = (ref: string, value, _parent, context): boolean => {
    const target = resolveRef(ref, [shared]);
    if (!isObject(target)) return target !== false;
    const check = compile(target);
    const isValid = check(value, context);
    followRef.errors = check.errors ?? undefined;
    return isValid;
  };
  ajv.addKeyword({ keyword: SHARED_REF, validate: followRef });

  const tools = new Map(manifest.tools.map((tool) => [tool.name, tool]));
  return (name, args) => {
    const tool = tools.get(name);
    if (!tool) return [];
    try {
      const check = compile(tool.inputSchema);
      if (check(plain(args))) return [];
      return [...new Set(worthTelling(check.errors ?? []).map((error) => faultText(error, args)))];
    } catch (error) {
      return [`the manifest's schema for ${name} cannot be used: ${messageOf(error)}`];
    }
  };
}
