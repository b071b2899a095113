import { type Document, isMap, isNode, isScalar, LineCounter, parseDocument, visit } from 'yaml';
import type * as z from 'zod';
import { messageOf, ToolreelError } from '../errors.js';
import { ExactNumber } from '../json/value.js';
import { type Locate, validate } from './document.js';
import { displayPath, readText } from './text.js';

const NEXT_STEP = 'Correct the file and run again.';

function locator(document: Document, lines: LineCounter): Locate {
  return (path) => {
    for (let length = path.length; length > 0; length--) {
      const parent = length > 1 ? document.getIn(path.slice(0, length - 1), true) : document.contents;
      const node = isMap(parent)
        ? parent.items.find(({ key }) => isScalar(key) && String(key.value) === path[length - 1])?.key
        : document.getIn(path.slice(0, length), true);
      if (!isNode(node) || !node.range) continue;
      const { line, col } = lines.linePos(node.range[0]);
      return `${line}:${col}`;
    }
    return undefined;
  };
}

/** Reads a file that people write (YAML, or JSON as a subset of it). Errors carry the line and column. */
export function readYamlFile<T>(file: string, schema: z.ZodType<T>): T {
  const lines = new LineCounter();
  const document = parseDocument(readText(file), { lineCounter: lines, prettyErrors: false, merge: true });
  const [fault] = document.errors;
  if (fault) {
    const { line, col } = lines.linePos(fault.pos[0]);
    throw new ToolreelError(`${displayPath(file)}:${line}:${col}: ${fault.message}`, NEXT_STEP);
  }
  visit(document, {
    Scalar(key, node) {
      const rounded = /^-?\d{16,}$/.test(node.source ?? '') && !Number.isSafeInteger(node.value);
      if (typeof node.value !== 'number' || !rounded) return;
      node.value = key === 'key' ? node.source : new ExactNumber(String(node.source));
      // The library would call toJSON on an object inside a scalar.
      node.toJSON = () => node.value;
    },
  });
  let value: unknown;
  try {
    value = document.toJS() ?? {};
  } catch (error) {
    throw new ToolreelError(`${displayPath(file)}: ${messageOf(error)}`, NEXT_STEP);
  }
  return validate(file, value, schema, locator(document, lines));
}
