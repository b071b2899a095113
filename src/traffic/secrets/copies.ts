import escapeRegExp from 'escape-string-regexp';
import { escapeUnicode } from '../../base/json/escape.js';
import { base64Cores } from './placeholder.js';

/** Searching for shorter values would corrupt real data: think of `Cookie: seen=1`, or the CI key `test`. */
export const MIN_COPY_LENGTH = 12;

/** A variable's value is known to be a secret, so a shorter one goes too, where it stands as a whole word. */
const MIN_WORD_LENGTH = 8;

/** No credential is longer, and each spelling of a whole document would be kept. */
const MAX_COPY_LENGTH = 16_000;

/** Any 11 characters in a row hold a whole gram that starts at a multiple of the stride. */
const GRAM = 4;
const STRIDE = 8;

interface Needle {
  placeholder: string;
  inBase64: boolean;
}
interface Hit {
  start: number;
  end: number;
  replacement: string;
}

const hex = (character: string, width: number): string =>
  character.charCodeAt(0).toString(16).padStart(width, '0');

function percentEncodings(value: string): string[] {
  const loose = encodeURIComponent(Buffer.from(value).toString());
  const strict = loose.replace(/[!'()*]/g, (found) => `%${hex(found, 2).toUpperCase()}`);
  const forms = [
    loose,
    strict,
    strict.replaceAll('%2F', '/'),
    strict.replaceAll('%20', '+'),
    encodeURIComponent(loose),
  ];
  return [
    ...forms,
    encodeURI(Buffer.from(value).toString()),
    strict.replace(/%[\dA-F]{2}/g, (found) => found.toLowerCase()),
  ];
}

function jsonEncodings(value: string): string[] {
  const json = JSON.stringify(value).slice(1, -1);
  const ascii = escapeUnicode(json, /[^ -~]/g);
  const dotNet = escapeUnicode(ascii, /[<>&'+]/g).replace(/(?<=\\u)[\da-f]{4}/g, (digits) =>
    digits.toUpperCase(),
  );
  const htmlSafe = [escapeUnicode(json, /[<>&]/g), escapeUnicode(json, /[<>&=']/g), dotNet];
  return [
    json,
    ascii,
    json.replaceAll('/', '\\/'),
    ascii.replaceAll('/', '\\/'),
    // JSON inside a JSON string.
    ...[json, ascii, json.replaceAll('/', '\\/')].map((inner) => JSON.stringify(inner).slice(1, -1)),
    ...htmlSafe,
  ];
}

function spellings(value: string): Set<string> {
  if (/^[\w.-]+$/.test(value)) return new Set([value]);
  const xml = value.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');
  const asBytes = Buffer.from(value).toString('latin1');
  return new Set([
    value,
    // A query that was not escaped: its `+` was read as a space.
    value.replaceAll(' ', '+'),
    asBytes,
    xml,
    xml.replaceAll('"', '&quot;'),
    ...percentEncodings(value),
    ...jsonEncodings(value),
  ]);
}

function gramAt(text: string, at: number): number {
  const packed = text.charCodeAt(at) ^ (text.charCodeAt(at + 1) << 7) ^ (text.charCodeAt(at + 2) << 14);
  return (packed ^ (text.charCodeAt(at + 3) << 21)) & 0x3fffffff;
}

const ALPHABETS = [
  ['base64', /[A-Za-z\d+/]/],
  ['base64url', /[\w-]/],
] as const;

/** Finds every copy of the known secrets in one pass over a text, however many secrets there are. */
export class Copies {
  /** How many values are known; it tells callers when earlier text needs another look. */
  size = 0;
  /** The placeholders that have been put in a copy's place. */
  readonly found = new Set<string>();
  /** For each known value, in order: every text that gives it away. */
  readonly signs: string[][] = [];
  private readonly words = new Map<string, string>();
  private wordPattern: RegExp | undefined;
  private readonly needles = new Map<string, Needle>();
  /** Where a needle that holds this gram would lie. Ten thousand addresses at one domain share a few such spans. */
  private readonly grams = new Map<number, { offset: number; length: number }[]>();

  add(value: string, placeholder: string): void {
    if (value.length < MIN_COPY_LENGTH || value.length > MAX_COPY_LENGTH) return;
    this.size++;
    const cores = new Set([...base64Cores(value, 'base64'), ...base64Cores(value, 'base64url')]);
    const spelled = spellings(value);
    this.signs.push([...spelled, ...cores]);
    for (const text of spelled) this.index(text, { placeholder, inBase64: false });
    for (const text of cores) this.index(text, { placeholder, inBase64: true });
  }

  /** For a value too short for `add`, and known before the first call. A plain word would match too much. */
  addWord(value: string, placeholder: string): void {
    if (value.length < MIN_WORD_LENGTH || value.length >= MIN_COPY_LENGTH || /^[A-Za-z]+$/.test(value))
      return;
    for (const text of spellings(value)) this.words.set(text, placeholder);
    const words = [...this.words.keys()].map(escapeRegExp).join('|');
    this.wordPattern = new RegExp(`(?:${words})(?![A-Za-z\\d])`, 'g');
  }

  private noted(placeholder: string): string {
    this.found.add(placeholder);
    return placeholder;
  }

  /** By its last characters: tokens of one issuer share their first ones. */
  private index(text: string, needle: Needle): void {
    if (this.needles.has(text)) return;
    this.needles.set(text, needle);
    const { length } = text;
    for (let back = 0; back < STRIDE; back++) {
      const offset = length - GRAM - back;
      const gram = gramAt(text, offset);
      const spans = this.grams.get(gram);
      if (!spans) this.grams.set(gram, [{ offset, length }]);
      else if (!spans.some((span) => span.offset === offset && span.length === length))
        spans.push({ offset, length });
    }
  }

  scrub(text: string): string {
    const scrubbed = this.scrubLong(text);
    if (!this.wordPattern) return scrubbed;
    return scrubbed.replace(this.wordPattern, (word) => this.noted(this.words.get(word) as string));
  }

  private scrubLong(text: string): string {
    if (this.size === 0) return text;
    const hits: Hit[] = [];
    let decodedUpTo = 0;
    for (let at = 0; at + GRAM <= text.length; at += STRIDE) {
      const candidates = this.grams.get(gramAt(text, at));
      if (!candidates) continue;
      for (const { offset, length } of candidates) {
        const start = at - offset;
        const needle = start < 0 ? undefined : this.needles.get(text.slice(start, start + length));
        if (!needle) continue;
        if (!needle.inBase64)
          hits.push({ start, end: start + length, replacement: this.noted(needle.placeholder) });
        const hit = needle.inBase64 && start >= decodedUpTo ? this.recode(text, start) : undefined;
        if (!hit) continue;
        hits.push(hit);
        decodedUpTo = hit.end;
      }
    }
    return hits.length === 0 ? text : replaceHits(text, hits);
  }

  /** The base64 around `aligned` is decoded, scrubbed and encoded again, so that it stays readable. */
  private recode(text: string, aligned: number): Hit | undefined {
    for (const [encoding, alphabet] of ALPHABETS) {
      let [start, end] = [aligned, aligned];
      while (alphabet.test(text[start - 1] ?? '')) start--;
      while (alphabet.test(text[end] ?? '')) end++;
      start += (aligned - start) % 4;
      const decoded = Buffer.from(text.slice(start, end), encoding).toString('latin1');
      const scrubbed = this.scrub(decoded);
      if (scrubbed === decoded) continue;
      while (text[end] === '=') end++;
      return { start, end, replacement: Buffer.from(scrubbed, 'latin1').toString(encoding) };
    }
    return undefined;
  }
}

function replaceHits(text: string, hits: Hit[]): string {
  let result = '';
  let copied = 0;
  for (const { start, end, replacement } of hits.sort((a, b) => a.start - b.start || b.end - a.end)) {
    if (end <= copied) continue;
    result += text.slice(copied, start) + replacement;
    copied = end;
  }
  return result + text.slice(copied);
}
