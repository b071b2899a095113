import { existsSync, realpathSync, statSync } from 'node:fs';
import { applyEdits, modify } from 'jsonc-parser';
import { ToolreelError } from '../../base/errors.js';
import { writeAtomically } from '../../base/files/atomic.js';
import { displayPath } from '../../base/files/display-path.js';
import { decodeText, readBytes } from '../../base/files/text.js';
import { canonicalJson } from '../../base/json/canonical.js';
import type { JsonObject } from '../../base/json/value.js';
import { isObject, tryParseJson, valueAt } from '../../base/json/value.js';
import type { ConfigEdit } from '../../traffic/advice/settings.js';
import { withEdits } from '../../traffic/advice/settings.js';
import { parseConfigText, withYamlValue } from './yaml-edits.js';

const valueOfText = (text: string): JsonObject => parseConfigText(text).toJS() ?? {};

/** `api: URL` is short for `api: { url: URL }`. */
function withEdit(config: JsonObject, edit: ConfigEdit): JsonObject {
  const [section = '', name = ''] = edit.path;
  const url = valueAt(config, section, name);
  if (typeof url !== 'string') return withEdits(config, [edit]);
  return withEdits({ ...config, [section]: { ...(config[section] as JsonObject), [name]: { url } } }, [edit]);
}

function withJsonValue(text: string, path: readonly string[], wanted: JsonObject): string {
  const present = valueOfText(text);
  const depth = path.findIndex((_key, at) => !isObject(valueAt(present, ...path.slice(0, at + 1))));
  const place = path.slice(0, depth + 1);
  const indent = /^[ \t]+(?=")/m.exec(text)?.[0] ?? '  ';
  const formattingOptions = { insertSpaces: !indent.includes('\t'), tabSize: indent.length, eol: '\n' };
  return applyEdits(text, modify(text, place, valueAt(wanted, ...place), { formattingOptions }));
}

/** The config's text with these edits, and with every other line as it was. Undefined if it would read otherwise. */
export function editedConfigText(original: string, edits: readonly ConfigEdit[]): string | undefined {
  const lineEnd = /\r\n?|\n/.exec(original)?.[0] ?? '\n';
  let text = original.replace(/\r\n?/g, '\n');
  const withValue = isObject(tryParseJson(text)) ? withJsonValue : withYamlValue;
  for (const edit of edits) {
    const present = valueOfText(text);
    const wanted = withEdit(present, edit);
    if (canonicalJson(wanted) === canonicalJson(present)) continue;
    text = withValue(text, edit.path, wanted);
    if (parseConfigText(text).errors.length > 0 || canonicalJson(valueOfText(text)) !== canonicalJson(wanted))
      return undefined;
  }
  return text.replaceAll('\n', lineEnd);
}

/** In the encoding that the file's byte order mark names. */
function encodedLike(original: Buffer, text: string): Buffer {
  if (original[0] === 0xff) return Buffer.from(`\ufeff${text}`, 'utf16le');
  if (original[0] === 0xfe) return Buffer.from(`\ufeff${text}`, 'utf16le').swap16();
  return Buffer.from(original[0] === 0xef ? `\ufeff${text}` : text);
}

/** Creates the file if there is none. A link to it stays a link. */
export function editConfigFile(file: string, edits: readonly ConfigEdit[]): void {
  const exists = existsSync(file);
  const original = exists ? readBytes(file) : Buffer.alloc(0);
  const text = editedConfigText(decodeText(original), edits);
  if (text === undefined) {
    throw new ToolreelError(
      'unwritable_file',
      `${displayPath(file)}: cannot be edited without changing what the rest of it means, and is left as it was`,
      'Merge the settings above into it by hand.',
    );
  }
  const mode = exists ? statSync(file).mode : undefined;
  writeAtomically(exists ? realpathSync(file) : file, encodedLike(original, text), { mode });
}
