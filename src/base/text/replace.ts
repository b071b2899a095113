type Replacer = Parameters<string['replace']>[1];

/** `text.replace`, for a pattern that few texts hold. With a function, that is slow even where it finds nothing. */
export function replaceFound(text: string, pattern: RegExp, replacer: Replacer): string {
  return text.search(pattern) === -1 ? text : text.replace(pattern, replacer);
}
