/** A stretch of text that may be base64 or hex. */
export interface EncodedRun {
  /** What it stands for, where it decodes exactly. */
  bytes: Buffer | undefined;
  /** Every way to decode it, for a run that other characters are stuck to. */
  readings(): Buffer[];
  /** Other bytes, written in the same way. */
  encode(bytes: Buffer): string;
}

/** `+` and `/` as JSON and URLs escape them. */
const ESCAPED = String.raw`\\+/|\\+u002[bf]|%2[bf]`;
/** JSON inside a JSON string doubles its backslashes. */
const LINE_BREAK = String.raw`(?:\r?\n|(?:\\{1,8}r)?\\{1,8}n|(?:%0d)?%0a|(?:&#(?:1[03]|x0?[ad]);){1,2}\n?)[ \t]*`;
const PADDING = String.raw`(?:=|%3d|\\+u003d){0,2}`;
/** No address or archive fits into fewer than 16 characters. The `n` of a `\n` starts no run. */
const RUN = new RegExp(
  String.raw`(?<!\\|%\w?)(?:[\w+/-]|${ESCAPED}){16}(?:[\w+/-]+|${ESCAPED}|${LINE_BREAK}(?=[\w+/%\\-]))*${PADDING}`,
  'gi',
);
const SHORTEST_RUN = 16;
const IS_IN_RUN = Uint8Array.from({ length: 128 }, (_, code) =>
  Number(/[\w+/%\\-]/.test(String.fromCharCode(code))),
);
const LINES = new RegExp(`(${LINE_BREAK})`, 'i');
const HEX = /^[\da-f]+$/i;
/** Base64 of a port's digits or of an archive has capitals, so most names and UUIDs need no decoding. */
const MAY_BE_ENCODED = /[A-Z]|[\da-f]{16}/;
const LEAST_LINE_WIDTH = 60;

/** Most requests end here. It reads backwards from where a run could end, and so skips most of a text. */
function mayHoldRun(text: string): boolean {
  for (let start = 0; start + SHORTEST_RUN <= text.length; ) {
    let at = start + SHORTEST_RUN - 1;
    while (at >= start && IS_IN_RUN[text.charCodeAt(at)]) at--;
    if (at < start) return true;
    start = at + 1;
  }
  return false;
}

function unescaped(line: string): string {
  return line
    .replace(/(?:\\+u00|%)([\da-f]{2})/gi, (_, code: string) =>
      String.fromCharCode(Number.parseInt(code, 16)),
    )
    .replaceAll('\\', '');
}

function runOf(lines: readonly string[], lineBreak: string, isInUrl: boolean): EncodedRun {
  const text = lines.join('');
  const digits = text.replace(/=+$/, '');
  const isUnpadded = text.length % 4 !== 0;
  const encoding = HEX.test(text) ? 'hex' : /[-_]/.test(text) || isUnpadded ? 'base64url' : 'base64';
  const written = (bytes: Buffer): string => {
    const plain = bytes.toString(encoding);
    if (encoding === 'hex') return /[A-F]/.test(text) ? plain.toUpperCase() : plain;
    return text.endsWith('=') ? plain.padEnd(Math.ceil(plain.length / 4) * 4, '=') : plain;
  };
  const bytes = Buffer.from(text, encoding);
  return {
    bytes: written(bytes) === text ? bytes : undefined,
    readings: () => [bytes, ...[1, 2, 3].map((skipped) => Buffer.from(digits.slice(skipped), encoding))],
    encode(other) {
      const whole = written(other);
      const pieces =
        lines.length > 1 ? (whole.match(new RegExp(`.{1,${lines[0]?.length}}`, 'g')) ?? []) : [whole];
      return (isInUrl ? pieces.map(encodeURIComponent) : pieces).join(lineBreak);
    },
  };
}

/**
 * Of lines and their breaks in turn, the place of the last line that goes with the one at `first`. Encoders wrap at one
 * width and with one break, which tells their lines from those that only follow, such as the next key of YAML.
 */
function lastOfWrapped(parts: readonly string[], first: number): number {
  const lineAt = (at: number): string => unescaped(parts[at] ?? '');
  const width = lineAt(first).length;
  if (width < LEAST_LINE_WIDTH) return first;
  for (let last = first; ; last += 2) {
    const next = lineAt(last + 2);
    const isBoundary = next.startsWith('--') && !/[-_]/.test(lineAt(last));
    if (next === '' || next.length > width || parts[last + 1] !== parts[first + 1] || isBoundary) return last;
    if (next.length < width) return last + 2;
  }
}

/** The text with each run replaced by what `replace` gives for it; undefined keeps it. A JWT is signed, so it stays. */
export function replaceEncodedRuns(
  text: string,
  isInUrl: boolean,
  replace: (run: EncodedRun) => string | undefined,
): string {
  if (!mayHoldRun(text)) return text;
  return text.replace(RUN, (found, at: number) => {
    if (!MAY_BE_ENCODED.test(found) || (found.startsWith('eyJ') && text[at - 1] === '.')) return found;
    const parts = found.split(LINES);
    const escapes = isInUrl || found.includes('%');
    let result = '';
    for (let first = 0, last = 0; first < parts.length; first = last + 2) {
      last = lastOfWrapped(parts, first);
      const written = parts.slice(first, last + 1);
      const lines = written.filter((_, index) => index % 2 === 0).map(unescaped);
      result += replace(runOf(lines, written[1] ?? '', escapes)) ?? written.join('');
      result += parts[last + 1] ?? '';
    }
    return result;
  });
}
