import { replaceFound } from '../../base/text/replace.js';
import { inBase64, textInBase64 } from './disguises.js';

const CHARACTER = '[A-Za-z\\d+/]';
/** JSON inside a JSON string doubles its backslashes. */
const BREAK = String.raw`\r?\n|(?:\\{1,8}r)?\\{1,8}n`;
/** MIME, `base64` and GitHub break their lines after 76 or 60 characters. */
const BROKEN_SIGN = new RegExp(`[\\r\\n\\\\](?<=${CHARACTER}{60}[\\r\\n\\\\])`);
const FIRST_LINE = new RegExp(`(?<![A-Za-z\\d+/\\\\])(${CHARACTER}{60,76})(${BREAK})`, 'g');
const NEXT_LINE = new RegExp(`${CHARACTER}{0,76}={0,2}`, 'y');
const CONTENT = /("content\\*" ?: ?\\*")([A-Za-z\d+/]{16}[A-Za-z\d+/]*={0,2})(?=(?:\\+n)?\\*")/g;

const FIRST_BREAK = new RegExp(BREAK);

/** Most texts are a header's value or a query's, and too short for either pattern. */
const SHORTEST_CARRIER = 28;

type Edit = (text: string) => string;

/** Edits the text that a value is the base64 of, and keeps the length of its lines. Any other value stays. */
export function editBase64(encoded: string, edit: Edit): string {
  const found = FIRST_BREAK.exec(encoded);
  const [lineBreak, width] = [found?.[0] ?? '', found?.index ?? 0];
  const text = textInBase64(encoded.replaceAll(lineBreak, ''));
  const edited = text && edit(text);
  if (!edited || edited === text) return encoded;
  const whole = inBase64(edited);
  if (width === 0) return whole;
  const lines = whole.match(new RegExp(`.{1,${width}}`, 'g')) ?? [];
  return lines.join(lineBreak) + (encoded.endsWith(lineBreak) ? lineBreak : '');
}

/** It goes line by line, since one pattern for a whole file would run out of stack. */
function replaceBrokenRuns(text: string, replace: Edit): string {
  let [result, copied] = ['', 0];
  for (const { 1: first = '', 2: lineBreak = '', index } of text.matchAll(FIRST_LINE)) {
    if (index < copied) continue;
    let [line, end] = [first, index + first.length];
    while (line.length === first.length && text.startsWith(lineBreak, end)) {
      NEXT_LINE.lastIndex = end + lineBreak.length;
      line = NEXT_LINE.exec(text)?.[0] ?? '';
      end = NEXT_LINE.lastIndex;
    }
    result += text.slice(copied, index) + replace(text.slice(index, end));
    copied = end;
  }
  return result + text.slice(copied);
}

/** Edits each file that travels as base64: in lines, or as a field named `content`. */
export function editEncodedFiles(text: string, edit: Edit): string {
  if (text.length < SHORTEST_CARRIER) return text;
  const inFile = (encoded: string): string => editBase64(encoded, edit);
  const rest = replaceFound(
    text,
    CONTENT,
    (_whole, before: string, encoded: string) => before + inFile(encoded),
  );
  return BROKEN_SIGN.test(rest) ? replaceBrokenRuns(rest, inFile) : rest;
}
