import type * as z from 'zod';
import { messageOf, ToolreelError } from '../errors.js';
import { formatPath } from '../json/differences.js';
import { isObject, type Json, parseJson, setField, valueAt } from '../json/value.js';
import { truncatedItems } from '../text/figures.js';
import { displayPath } from './display-path.js';

type Issue = z.core.$ZodIssue;
/** Finds `line:column` for a path in the file. */
export type Locate = (path: readonly PropertyKey[]) => string | undefined;

const MAX_ISSUES_SHOWN = 5;

/** Of a union's failed branches, the one that the value came closest to. */
function mostSpecific(issue: Issue): Issue[] {
  if (issue.code !== 'invalid_union') return [issue];
  const near = issue.errors.filter((branch) =>
    branch.some((i) => i.path.length > 0 || i.code !== 'invalid_type'),
  );
  const [branch] = near.sort((a, b) => a.length - b.length);
  return (
    branch?.flatMap((inner) => mostSpecific({ ...inner, path: [...issue.path, ...inner.path] })) ?? [issue]
  );
}

/** Where only a number will do, `"5"` can mean nothing else. Says whether it changed the value. */
function unquoteNumber(root: unknown, issue: Issue): boolean {
  if (issue.code !== 'invalid_type' || !['number', 'int'].includes(issue.expected)) return false;
  const path = issue.path.map(String);
  const [parent, text] = [valueAt(root as Json, ...path.slice(0, -1)), valueAt(root as Json, ...path)];
  if (typeof text !== 'string' || !/^-?\d{1,15}(\.\d+)?$/.test(text) || !isObject(parent)) return false;
  setField(parent, path.at(-1) as string, Number(text));
  return true;
}

/** Checks a file's content against its schema; the error names the file and each faulty place. */
export function validate<T>(file: string, value: unknown, schema: z.ZodType<T>, locate?: Locate): T {
  const result = schema.safeParse(value);
  if (result.success) return result.data;
  const issues = result.error.issues.flatMap(mostSpecific);
  if (issues.filter((issue) => unquoteNumber(value, issue)).length > 0)
    return validate(file, value, schema, locate);
  const lines = issues.map((issue) => {
    const place = locate?.(
      issue.code === 'unrecognized_keys' ? [...issue.path, ...issue.keys.slice(0, 1)] : issue.path,
    );
    const field = issue.path.length > 0 ? `${formatPath(issue.path)}: ` : '';
    const message =
      issue.code === 'invalid_key' ? (issue.issues[0]?.message ?? issue.message) : issue.message;
    return `${displayPath(file)}${place ? `:${place}` : ''}: ${field}${message}`;
  });
  throw new ToolreelError(
    'invalid_file',
    truncatedItems(lines, MAX_ISSUES_SHOWN).join('\n'),
    'Correct the file and run again.',
  );
}

function lineAt(text: string, offset: number): number {
  return text.slice(0, offset).split('\n').length;
}

export function parseJsonText(file: string, text: string, parse: (text: string) => Json = parseJson): Json {
  try {
    return parse(text);
  } catch (error) {
    const conflict = text.search(/^<{7} /m);
    if (conflict !== -1) {
      throw new ToolreelError(
        'invalid_file',
        `${displayPath(file)}:${lineAt(text, conflict)}: holds a merge conflict`,
        'Resolve the conflict and run again.',
        { cause: error },
      );
    }
    const position = /position (\d+)/.exec(messageOf(error))?.[1];
    throw new ToolreelError(
      'invalid_file',
      `${displayPath(file)}${position ? `:${lineAt(text, Number(position))}` : ''}: not valid JSON (${messageOf(error)})`,
      'Correct the file, or restore it from git.',
      { cause: error },
    );
  }
}
