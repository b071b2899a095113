import { ToolreelError } from '../../base/errors.js';
import { isObject, type Json, type JsonObject, setField } from '../../base/json/value.js';
import { mapSchema, pointerKeys, resolveRef } from './schema.js';

export function refTarget(ref: string, document: JsonObject): Json {
  const target = resolveRef(ref, [document]);
  if (target !== undefined) return target;
  if (ref.startsWith('#'))
    throw new ToolreelError('invalid_manifest', `$ref "${ref}" points at nothing`, 'Correct the reference.');
  throw new ToolreelError(
    'invalid_manifest',
    `$ref "${ref}" points outside the file, where the hash would not see an edit`,
    'Bundle the description into one file, as `npx @redocly/cli bundle` does.',
  );
}

/** An object with its own `$ref` followed. Keys beside a `$ref` win over the target's. */
export function dereferenced(value: Json | undefined, document: JsonObject): JsonObject {
  const seen = new Set<string>();
  let current = isObject(value) ? value : {};
  while (typeof current.$ref === 'string') {
    const { $ref, ...beside } = current;
    if (seen.has($ref))
      throw new ToolreelError(
        'invalid_manifest',
        `$ref "${$ref}" points at itself`,
        'Correct the reference.',
      );
    seen.add($ref);
    const target = refTarget($ref, document);
    current = { ...(isObject(target) && target), ...beside };
  }
  return current;
}

/** Collects each schema that the tools reach once, however often it is shared and whatever loops it is in. */
export class SharedSchemas {
  private readonly refsByName = new Map<string, string>();

  constructor(private readonly document: JsonObject) {}

  /** The schema, with its references pointing at `#/$defs/<name>`. */
  adopt(schema: JsonObject): JsonObject {
    return mapSchema(schema, (copy) => {
      if (typeof copy.$ref !== 'string') return copy;
      const path = pointerKeys(copy.$ref)?.join('/') ?? copy.$ref;
      const name = path.replace(/^components\/schemas\//, '');
      this.refsByName.set(name, copy.$ref);
      const key = encodeURIComponent(name.replaceAll('~', '~0').replaceAll('/', '~1'));
      return { ...copy, $ref: `#/$defs/${key}` };
    });
  }

  definitions(): JsonObject | undefined {
    const definitions: JsonObject = {};
    // The map grows while it is walked.
    for (const [name, ref] of this.refsByName) {
      const target = refTarget(ref, this.document);
      setField(definitions, name, isObject(target) ? this.adopt(target) : target);
    }
    return this.refsByName.size > 0 ? definitions : undefined;
  }
}
