import {
  binaryTag,
  floatCoreTag,
  intCoreTag,
  mapTag,
  NOT_RESOLVED,
  seqTag,
  strTag,
  type TagDefinition,
} from 'js-yaml';
import { parseLargeYaml } from '../../../base/files/large-yaml.js';
import { parseNumber } from '../../../base/json/value.js';

const PYTHON = 'tag:yaml.org,2002:python/';

/** PyYAML leaves `0815` and `12e3` unquoted when they are text, so only its own spellings are numbers. */
function numberTag(tag: typeof intCoreTag, spelling: RegExp): TagDefinition {
  return {
    ...tag,
    resolve: (source: string) => (spelling.test(source) ? parseNumber(source) : NOT_RESOLVED),
  };
}

// Every Python tag is read as the plain data under it. Nothing is ever constructed or run.
const TAGS: TagDefinition[] = [
  binaryTag,
  numberTag(intCoreTag, /^(0|-?[1-9]\d*)$/),
  numberTag(floatCoreTag, /^-?(0|[1-9]\d*)\.\d+(e[+-]\d+)?$/),
  ...[strTag, seqTag, mapTag].map((tag) => ({ ...tag, tagName: PYTHON, matchByTagPrefix: true })),
  { ...binaryTag, tagName: `${PYTHON}bytes` },
];

/** Older PyYAML put the closing quote of a text that ends in a line break in column 1, which YAML does not allow. */
const UNINDENTED_QUOTE = /(?<=\n\r?\n)'(?=[\s,\]}]|$)/g;

export function parsePythonYaml(file: string, text: string): unknown {
  return parseLargeYaml(file, text.replace(UNINDENTED_QUOTE, `${' '.repeat(64)}'`), TAGS);
}
