import { CORE_SCHEMA, intCoreTag, load, mergeTag, type TagDefinition, YAMLException } from 'js-yaml';
import { messageOf, ToolreelError } from '../errors.js';
import { ExactNumber, MAX_JSON_DEPTH } from '../json/value.js';
import { displayPath } from './display-path.js';

const MAX_VALUES_FROM_ALIASES = 2_000_000;

const exactIntegerTag: TagDefinition = {
  ...intCoreTag,
  resolve: (source, isExplicit, tagName) =>
    /^-?[1-9]\d{15,}$/.test(source) && !Number.isSafeInteger(Number(source))
      ? new ExactNumber(source)
      : intCoreTag.resolve(source, isExplicit, tagName),
};

/** How many values there are once aliases are written out; Infinity when one holds itself. */
function expandedSize(value: unknown, sizes: Map<object, number>): number {
  if (typeof value !== 'object' || value === null || value instanceof Uint8Array) return 1;
  const known = sizes.get(value);
  if (known !== undefined) return known;
  sizes.set(value, Number.POSITIVE_INFINITY);
  let size = 1;
  for (const inner of Object.values(value)) size += expandedSize(inner, sizes);
  sizes.set(value, size);
  return size;
}

/** Parses YAML that a program wrote: much faster than `readYamlFile`, but only syntax errors have a line. */
export function parseLargeYaml(file: string, text: string, tags: TagDefinition[] = []): unknown {
  let value: unknown;
  try {
    const schema = CORE_SCHEMA.withTags(mergeTag, exactIntegerTag, tags);
    value = load(text, { schema, maxDepth: MAX_JSON_DEPTH });
  } catch (error) {
    const mark = error instanceof YAMLException ? error.mark : undefined;
    const place = mark ? `:${mark.line + 1}:${mark.column + 1}` : '';
    const reason = error instanceof YAMLException ? error.reason : messageOf(error);
    throw new ToolreelError(
      'invalid_file',
      `${displayPath(file)}${place}: not valid YAML (${reason})`,
      'Correct the file and run again.',
      { cause: error },
    );
  }
  if (expandedSize(value, new Map()) > text.length + MAX_VALUES_FROM_ALIASES) {
    throw new ToolreelError(
      'invalid_file',
      `${displayPath(file)}: its YAML aliases form a loop, or expand to more than ${MAX_VALUES_FROM_ALIASES} values`,
      'Write the repeated parts out, or use $ref.',
    );
  }
  return value;
}
