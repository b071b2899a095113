// The bytes that give JSON its shape, for readers that go through a body without making a text of it.

export const [QUOTE, BACKSLASH, COMMA, COLON] = [0x22, 0x5c, 0x2c, 0x3a];
export const [OPEN_LIST, CLOSE_LIST, OPEN_OBJECT, CLOSE_OBJECT] = [0x5b, 0x5d, 0x7b, 0x7d];

/** Where the string that opens at `start` closes. It looks no further than `limit`. */
export function endOfString(bytes: Buffer, start: number, limit = bytes.length): number {
  let at = start + 1;
  for (; at < limit && bytes[at] !== QUOTE; at++) if (bytes[at] === BACKSLASH) at++;
  return at;
}
