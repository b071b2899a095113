const ESCAPE_OR_WORD = /\\+(?:u[\da-f]{4}|[nrtbf])|%[\da-f]{2}|([a-z\d]+)/gi;

/** The words of ASCII in a text that still has its escapes. */
export function* rawWordsIn(text: string): Generator<string> {
  for (const match of text.matchAll(ESCAPE_OR_WORD)) if (match[1]) yield match[1];
}
