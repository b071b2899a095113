/** Writes each UTF-16 unit that the global pattern finds as JSON's `\uXXXX`. */
export function escapeUnicode(text: string, which: RegExp): string {
  return text.replace(which, (found) => `\\u${found.charCodeAt(0).toString(16).padStart(4, '0')}`);
}
