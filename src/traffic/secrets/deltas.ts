import { closingQuote, tryParseJson } from '../../base/json/value.js';

const IS_DELTA = /"(?:delta|candidates)"\s*:/;
/** A piece of a model's text, or the name that starts a tool call. */
const PIECE =
  /"(content|text|delta|arguments|input|partial_json|thinking|reasoning\w*|refusal|name)"\s*:\s*(?=")/g;
const PLACE = /"\w*index"\s*:\s*\d+/g;

/** A JSON string in the stream. */
interface Piece {
  start: number;
  end: number;
  text: string;
}

/** The pieces of each text that a model streams: an answer, its reasoning, one tool call's arguments. */
function textsIn(stream: string): Piece[][] {
  const texts: Piece[][] = [];
  const open = new Map<string, Piece[]>();
  for (const { 0: event, index: offset } of stream.matchAll(/^data:.*/gm)) {
    // Gemini sends a tool call whole, and its args may have any name.
    if (!IS_DELTA.test(event) || event.includes('"functionCall"')) continue;
    const place = event.match(PLACE)?.join() ?? '';
    for (const { 0: whole, 1: field, index } of event.matchAll(PIECE)) {
      const start = index + whole.length;
      const end = closingQuote(event, start) + 1;
      const text = tryParseJson(event.slice(start, end));
      if (!text || typeof text !== 'string') continue;
      // Some servers give every tool call the same index.
      const key = `${field === 'name' ? 'arguments' : field} ${place}`;
      if (field === 'name') {
        open.delete(key);
        continue;
      }
      const pieces = open.get(key) ?? [];
      if (pieces.length === 0) texts.push(pieces);
      pieces.push({ start: offset + start, end: offset + end, text });
      open.set(key, pieces);
    }
  }
  return texts;
}

/** The pieces that must change to add up to the redacted text. The first takes what all of them now say. */
function redactedPieces(pieces: readonly Piece[], redact: (text: string) => string): Piece[] {
  const whole = pieces.map(({ text }) => text).join('');
  let rest = redact(whole);
  if (rest === whole) return [];
  let [first, last] = [0, pieces.length - 1];
  const textAt = (at: number): string => pieces[at]?.text ?? '';
  while (first < last && rest.startsWith(textAt(first))) rest = rest.slice(textAt(first++).length);
  while (first < last && rest.endsWith(textAt(last))) rest = rest.slice(0, -textAt(last--).length);
  return pieces.slice(first, last + 1).map((piece, at) => ({ ...piece, text: at === 0 ? rest : '' }));
}

/** A model streams a few characters an event, so no single event holds a whole secret. Every event stays. */
export function redactAcrossEvents(stream: string, redact: (text: string) => string): string {
  const changed = textsIn(stream).flatMap((pieces) =>
    pieces.length > 1 ? redactedPieces(pieces, redact) : [],
  );
  let [result, copied] = ['', 0];
  for (const { start, end, text } of changed.sort((a, b) => a.start - b.start)) {
    result += stream.slice(copied, start) + JSON.stringify(text);
    copied = end;
  }
  return result + stream.slice(copied);
}
