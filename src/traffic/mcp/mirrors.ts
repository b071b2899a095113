import type { Header } from '../calls/wire.js';

const MIRROR = /^mcp-(param-.+|name)$/i;
const IN_BASE64 = /^=\?base64\?(.*)\?=$/;

/**
 * MCP repeats some arguments in headers, under other names and at times in base64. `redact` gives what the body made of
 * a value; the header follows it, however short the value is.
 */
export function redactMirrors(
  sent: readonly Header[],
  redacted: readonly Header[],
  redact: (value: string) => string,
): Header[] {
  return redacted.map((header, index) => {
    const [name, raw] = sent[index] as Header;
    if (!MIRROR.test(name)) return header;
    const encoded = IN_BASE64.exec(raw)?.[1];
    const value = encoded === undefined ? raw : Buffer.from(encoded, 'base64').toString();
    const safe = redact(value);
    if (safe === value) return header;
    return [
      header[0],
      /^[\x20-\x7e]*$/.test(safe) ? safe : `=?base64?${Buffer.from(safe).toString('base64')}?=`,
    ];
  });
}
