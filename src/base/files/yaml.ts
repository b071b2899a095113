import { type Document, isMap, isNode, isScalar, LineCounter, parseDocument, visit } from 'yaml';
import type * as z from 'zod';
import { messageOf, ToolreelError } from '../errors.js';
import { ExactNumber } from '../json/value.js';
import { displayPath } from './display-path.js';
import { type Locate, validate } from './document.js';
import { readText } from './text.js';

const NEXT_STEP = 'Correct the file and run again.';
/** A no-break space as indentation, after a key, or after a list's dash. */
const AS_SYNTAX = /(?<=^-?|^[\w$.-]{1,64}:)\u00a0/;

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

/** Text from a chat or a web page brings faults that cannot be seen, or that the library's message does not name. */
function firstFault(text: string, document: Document): { at: number; message: string } | undefined {
  const [error] = document.errors;
  const fence = error ? text.search(/^```/m) : -1;
  if (fence !== -1) return { at: fence, message: 'a Markdown code fence is not YAML; remove the ``` lines' };
  let at: number | undefined;
  visit(document, {
    Scalar(_, { type, range }) {
      const space = type === 'PLAIN' && range ? text.slice(range[0], range[1]).search(AS_SYNTAX) : -1;
      if (range && space !== -1) at ??= range[0] + space;
    },
  });
  if (at !== undefined) return { at, message: 'a no-break space stands where YAML needs a plain one' };
  return error && { at: error.pos[0], message: error.message };
}

/** Reads a file that people write (YAML, or JSON as a subset of it). Errors carry the line and column. */
export function readYamlFile<T>(file: string, schema: z.ZodType<T>): T {
  const lines = new LineCounter();
  // YAML takes a lone CR for a line end, but the library does not: a first comment would swallow the whole file.
  const text = readText(file).replace(/\r(?!\n)/g, '\n');
  const document = parseDocument(text, { lineCounter: lines, prettyErrors: false, merge: true });
  const fault = firstFault(text, document);
  if (fault) {
    const { line, col } = lines.linePos(fault.at);
    throw new ToolreelError(
      'invalid_file',
      `${displayPath(file)}:${line}:${col}: ${fault.message}`,
      NEXT_STEP,
    );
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
    throw new ToolreelError('invalid_file', `${displayPath(file)}: ${messageOf(error)}`, NEXT_STEP, {
      cause: error,
    });
  }
  return validate(file, value, schema, locator(document, lines));
}
