import { escapeUnicode } from '../json/escape.js';

// biome-ignore lint/suspicious/noControlCharactersInRegex: these are what it looks for
export const UNPRINTABLE = /[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]/g;

/** Text from an agent or an API cannot move the cursor, and cannot start a CI workflow command. */
export function printable(text: string): string {
  return escapeUnicode(text, UNPRINTABLE)
    .replace(/^([^\S\n]*):(?=:)/gm, '$1\\u003a')
    .replace(/##(?=(vso)?\[)/g, '#\\u0023');
}

/** Toolreel's own messages go to stderr, so that a wrapped command keeps stdout. */
export function say(message: string): void {
  process.stderr.write(`toolreel: ${printable(message).replaceAll('\n', '\n  ')}\n`);
}

/** A command's result goes to stdout. */
export function print(lines: readonly string[]): void {
  if (lines.length > 0) process.stdout.write(`${printable(lines.join('\n'))}\n`);
}
