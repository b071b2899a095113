import { type CanonicalWriter, canonicalJson, canonicalText } from '../../base/json/canonical.js';
import { hashJson, sha256 } from '../../base/json/hash.js';
import { isLargeJson } from '../../base/json/large.js';
import { isObject, type Json, type JsonObject } from '../../base/json/value.js';
import type { Manifest } from '../../project/manifest/manifest.js';
import { asDeclaredType, propertySchema, withoutDefaults } from '../../project/manifest/schema-args.js';
import { changeAt, normalize } from './arg-rules.js';
import { nestedFields } from './brackets.js';
import type { KeyParts, LoosenedValue } from './call.js';
import type { Tool } from './tools.js';

/** Short keys are their own text: hashing them would cost more than it saves. */
const MAX_PLAIN_KEY_LENGTH = 320;

export function keyOf(
  upstream: string,
  { method, path, query, headers, format, body, input, bracketedLists, reusesIdempotencyKey }: KeyParts,
): string {
  const writeHead = (writer: CanonicalWriter): CanonicalWriter => {
    writer.raw(upstream).raw(' ').raw(method).raw(' ').value(path).raw(' ');
    return writer.value(query).raw(' ').value(headers).raw(' ').raw(format).raw(' ');
  };
  let after = input ? ` ${canonicalJson(input)}` : '';
  if (bracketedLists) after += ` ${JSON.stringify(bracketedLists)}`;
  if (reusesIdempotencyKey) after += ` ${reusesIdempotencyKey}`;
  if (isLargeJson(body)) return hashJson(body, canonicalText(writeHead), after);
  const text = canonicalText((writer) => writeHead(writer).value(body).raw(after));
  return text.length > MAX_PLAIN_KEY_LENGTH ? sha256(text) : text;
}

/** A query's or a form's fields, nested as far as the tool's schema does not declare them with their brackets. */
export function nestedFor(
  fields: JsonObject,
  { definition }: Tool,
  manifest: Manifest | undefined,
): JsonObject {
  return nestedFields(
    fields,
    (name) => definition !== undefined && propertySchema(definition, name, manifest) !== undefined,
  );
}

/** Path, query and form values as the types that the tool's schema declares. */
export function typedFields(
  fields: JsonObject,
  { definition }: Tool,
  manifest: Manifest | undefined,
): JsonObject {
  if (!definition) return fields;
  const typed = Object.entries(fields).map(([name, value]) => [
    name,
    asDeclaredType(propertySchema(definition, name, manifest), value, manifest),
  ]);
  return Object.fromEntries(typed);
}

/** The value less what `ignore` names, with `normalize` applied. `loosened` collects what is taken out. */
export function evenOut(value: Json, tool: Tool, loosened?: LoosenedValue[]): Json {
  let evened = value;
  for (const { name, paths } of tool.ignoreEntries) {
    const takeOut = (found: Json, field: string, item: string): undefined =>
      void loosened?.push({ name, field, value: found, ...(item && { item }) });
    for (const path of paths) evened = changeAt(evened, path, takeOut) ?? null;
  }
  for (const [path, normalizers] of tool.normalize) {
    evened = changeAt(evened, path, (found) => normalize(found, normalizers)) ?? null;
  }
  return evened;
}

/** Args as they count in a key. `carriedAs` says whether their values are all text. */
export function keyedArgs(
  value: Json,
  carriedAs: 'json' | 'text',
  tool: Tool,
  manifest: Manifest | undefined,
  loosened?: LoosenedValue[],
): Json {
  if (!isObject(value) || !tool.definition) return evenOut(value, tool, loosened);
  if (carriedAs === 'json') return evenOut(withoutDefaults(value, tool.definition, manifest), tool, loosened);
  const kept = withoutDefaults(typedFields(value, tool, manifest), tool.definition, manifest);
  return evenOut(
    Object.fromEntries(Object.entries(value).filter(([name]) => Object.hasOwn(kept, name))),
    tool,
    loosened,
  );
}
