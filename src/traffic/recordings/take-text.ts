import type { StoredCall } from './format.js';
import type { CallReference } from './shared-calls.js';

const PIECE_LENGTH = 2 ** 20;
/** A string holds no line break, so this finds only lists of two numbers. */
const RUN_OF_LINES = /\[\n +(\d+),\n +(\d+)\n +\]/g;

function callText(call: StoredCall | CallReference): string {
  if ('same' in call) return `\n    ${JSON.stringify(call)}`;
  // Inside two lists, it comes out indented for its place in the file.
  const indented = JSON.stringify([[call]], null, 2).slice('[\n  ['.length, -'\n  ]\n]'.length);
  return call.request.change || call.response?.change ? indented.replace(RUN_OF_LINES, '[$1, $2]') : indented;
}

/** A file of calls, piece by piece. Each of the `trailing` fields stands on one line, out of a reviewer's way. */
export function* takeText(
  leading: object,
  calls: readonly (StoredCall | CallReference)[],
  trailing: object,
): Generator<string> {
  let text = `${JSON.stringify(leading, null, 2).slice(0, -2)},\n  "calls": [`;
  for (const [position, call] of calls.entries()) {
    text += (position > 0 ? ',' : '') + callText(call);
    if (text.length < PIECE_LENGTH) continue;
    yield text;
    text = '';
  }
  const lines = Object.entries(trailing).map(([name, value]) => `,\n  "${name}": ${JSON.stringify(value)}`);
  yield `${text}\n  ]${lines.join('')}\n}\n`;
}
