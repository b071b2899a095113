import escapeRegExp from 'escape-string-regexp';

/*
 * A value is stored in many spellings. `say "hi" é` is also found as
 *
 *   say \"hi\" \u00e9          in JSON
 *   say \\\"hi\\\" \\u00e9     in JSON that stands in a JSON string
 *   say+%22hi%22+%C3%A9        in an address or a form
 */

/** A longer pattern may be refused. Whatever holds the whole text holds its start. */
const LONGEST_WANTED = 1000;
/** Each level of JSON doubles the backslashes; this is enough for three. */
const ESCAPE = '\\\\{1,7}';
const SPACE = `(?:\\s|\\+|%20|%0[9ad]|${ESCAPE}(?:[nrt]|u000d))+`;

function spellingsOf(character: string): string {
  if (/\w/.test(character)) return character;
  const forms = [...new Set([character, character.toLowerCase(), character.toUpperCase()])];
  const escaped = (form: string): string =>
    form.replace(/./gs, (unit) => `${ESCAPE}u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`);
  const inAddress = (form: string): string =>
    Array.from(new TextEncoder().encode(form), (byte) => `%${byte.toString(16).padStart(2, '0')}`).join('');
  const plain = `${/["'/]/.test(character) ? `(?:${ESCAPE})?` : ''}${escapeRegExp(character)}`;
  return `(?:${[plain, ...forms.map(escaped), ...forms.map(inAddress)].join('|')})`;
}

/** Finds the text in any case, and however JSON or an address spells it. */
export function searchPattern(wanted: string): RegExp {
  const pieces =
    wanted
      .slice(0, LONGEST_WANTED)
      .replace(/[\ud800-\udbff]$/, '')
      .match(/\s+|\\+"?|./gsu) ?? [];
  const parts = pieces.map((piece, at) => {
    if (/^\s/.test(piece)) return SPACE;
    if (piece.startsWith('\\'))
      return piece.endsWith('"') ? '(?:\\\\{0,64}"|(?:%5c)+%22)' : '(?:\\\\{1,64}|(?:%5c)+)';
    // JSON is shown indented, and may have been copied from where it is not.
    const pair = piece + (pieces[at + 1] ?? ' ');
    const mayBreak = /^[:,[{]\S|^\S[\]}]/.test(pair);
    return spellingsOf(piece) + (mayBreak ? '\\s*' : '');
  });
  return new RegExp(parts.join(''), 'i');
}
