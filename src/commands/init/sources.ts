import { isUtf8 } from 'node:buffer';
import { existsSync, readdirSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { ToolreelError } from '../../base/errors.js';
import { displayPath } from '../../base/files/display-path.js';
import { decodeText, readBytes } from '../../base/files/text.js';
import { sha256 } from '../../base/json/hash.js';
import { isFolder } from '../../evaluation/runs/summary.js';
import { projectPath } from '../../project/config/cases.js';

const DOCUMENT_NAME = /\.(md|mdx|markdown|txt|rst|adoc|html?|csv|json|ya?ml)$/i;

/** A text that cases are drafted from. */
export interface Source {
  /** From the project's folder. */
  path: string;
  kind: 'instructions' | 'document';
  sha256: string;
  text: string;
}

function readSource(root: string, file: string, kind: Source['kind']): Source {
  const bytes = readBytes(file);
  const text = decodeText(bytes).replaceAll('\r\n', '\n');
  if (text.startsWith('%PDF') || (text.includes('\0') && !isUtf8(bytes))) {
    throw new ToolreelError(
      'invalid_file',
      `${displayPath(file)}: is not text`,
      'Save it as Markdown or plain text.',
    );
  }
  return { path: projectPath(root, file), kind, sha256: sha256(text), text };
}

function documentsIn(path: string): string[] {
  if (!existsSync(path) || !isFolder(path)) return [path];
  const names = readdirSync(path, { recursive: true, encoding: 'utf8' }).filter(
    (name) => DOCUMENT_NAME.test(name) && !/(^|[/\\])(\.|node_modules[/\\])/.test(name),
  );
  if (names.length === 0)
    throw new ToolreelError('invalid_file', `${displayPath(path)}: holds no text documents`);
  return names.sort().map((name) => join(path, name));
}

/** A document may be a folder of them. */
export function readSources(root: string, instructions: string | undefined, documents: string[]): Source[] {
  const files = new Set(documents.flatMap((path) => documentsIn(resolve(path))));
  return [
    ...(instructions ? [readSource(root, resolve(instructions), 'instructions')] : []),
    ...[...files].map((file) => readSource(root, file, 'document')),
  ];
}
