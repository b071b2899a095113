import { CLOSE_LIST, CLOSE_OBJECT, COLON, COMMA, OPEN_LIST, OPEN_OBJECT, QUOTE } from './marks.js';
import { closingQuote } from './value.js';

/** Where a value or a name stands in a text of JSON. */
export type JsonSpan = [start: number, end: number];

const SPACE = 0x20;

/**
 * The items of a list, or the names and values of an object by turns, in a text that is known to be JSON. It opens one
 * level only: a tree of the whole text would take thirty times its size.
 */
export function spansIn(text: string, [start, end]: JsonSpan): JsonSpan[] {
  const spans: JsonSpan[] = [];
  let open: JsonSpan | undefined;
  for (let at = start + 1, depth = 0; at < end - 1; at++) {
    const code = text.charCodeAt(at);
    if (code <= SPACE) continue;
    if (depth === 0 && (code === COMMA || code === COLON)) {
      open = undefined;
      continue;
    }
    if (!open) {
      open = [at, at];
      spans.push(open);
    }
    if (code === QUOTE) at = closingQuote(text, at);
    else if (code === OPEN_LIST || code === OPEN_OBJECT) depth++;
    else if (code === CLOSE_LIST || code === CLOSE_OBJECT) depth--;
    open[1] = at + 1;
  }
  return spans;
}
