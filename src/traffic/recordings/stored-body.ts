import { isUtf8 } from 'node:buffer';
import * as z from 'zod';
import { changeSchema } from '../../base/changes/change.js';
import { escapeUnicode } from '../../base/json/escape.js';
import { isDeeperThan, type Json } from '../../base/json/value.js';
import { bodyText } from '../../base/processes/memory.js';
import { bodyValue, looksLikeJson } from '../calls/body.js';
import { NO_BYTES } from '../calls/wire.js';
import { placeholderStretches } from '../secrets/placeholder.js';
import {
  bodyPartsOf,
  filePartsIn,
  joinedParts,
  MAX_INLINE_BINARY_BYTES,
  MAX_INLINE_TEXT_BYTES,
  partsSchema,
} from './body-parts.js';

const LAYOUTS = {
  compact: (value: unknown): string => JSON.stringify(value),
  spaced: (value: unknown): string =>
    JSON.stringify(value, null, 1).replace(/,\n */g, ', ').replace(/\n */g, ''),
  indent2: (value: unknown): string => JSON.stringify(value, null, 2),
  indent4: (value: unknown): string => JSON.stringify(value, null, 4),
  tab: (value: unknown): string => JSON.stringify(value, null, '\t'),
};
type Layout = keyof typeof LAYOUTS;

/** Indenting a deeper body helps no reviewer, and multiplies the file. */
const MAX_INDENTED_DEPTH = 32;

export const storedBodyShape = {
  /** How `json` is serialised: a layout, then `+ascii` and `+newline` where they apply. */
  style: z
    .string()
    .regex(/^(compact|spaced|indent2|indent4|tab)(\+ascii)?(\+newline)?$/)
    .optional(),
  json: z.unknown().optional(),
  /** A list is the text's lines, each with its own line end. */
  text: z.union([z.string(), z.array(z.string())]).optional(),
  base64: z.string().optional(),
  /** Only in a file: reading it turns this into `text`. */
  change: changeSchema.optional(),
  /** A large or binary body. */
  parts: partsSchema.optional(),
};
export type StoredBody = z.infer<z.ZodObject<typeof storedBodyShape>>;

function serialise(value: unknown, style: string): string {
  const [layout, ...extras] = style.split('+');
  let text = LAYOUTS[layout as Layout](value);
  if (extras.includes('ascii')) {
    text = escapeUnicode(text, /[\x7f-\uffff]/g);
  }
  return extras.includes('newline') ? `${text}\n` : text;
}

function styleOf(text: string, value: Json): string | undefined {
  const extras = `${/\\u(?!00[01])/.test(text) ? '+ascii' : ''}${text.endsWith('\n') ? '+newline' : ''}`;
  const layouts = text.trimEnd().includes('\n') ? ['indent2', 'indent4', 'tab'] : ['compact', 'spaced'];
  return layouts.map((layout) => layout + extras).find((style) => serialise(value, style) === text);
}

/** A new take is read several times while it is written and reviewed, and need not be serialised each time. */
const storedBytes = new WeakMap<object, { style: string; bytes: Buffer }>();

const isBinary = (bytes: Buffer): boolean => !isUtf8(bytes) || bytes.includes(0);

/** Undefined for a body that belongs in the take itself. */
export function sideBody(bytes: Buffer, contentType: string | undefined): StoredBody | undefined {
  const isAside =
    bytes.length > MAX_INLINE_TEXT_BYTES || (bytes.length > MAX_INLINE_BINARY_BYTES && isBinary(bytes));
  return isAside ? { parts: bodyPartsOf(bytes, contentType) } : undefined;
}

/** The most readable form that gives these exact bytes back. */
export function storeBody(bytes: Buffer, contentType?: string): StoredBody {
  if (bytes.length === 0) return {};
  const aside = sideBody(bytes, contentType);
  if (aside) return aside;
  if (isBinary(bytes)) return { base64: bytes.toString('base64') };
  const text = bytes.toString();
  const mayIndent = looksLikeJson(text) && !isDeeperThan(MAX_INDENTED_DEPTH, text);
  const json = mayIndent ? bodyValue(bytes, []) : undefined;
  const style = typeof json === 'object' && json ? styleOf(text, json) : undefined;
  if (style) storedBytes.set(json as object, { style, bytes });
  if (style) return style === 'compact' ? { json } : { style, json };
  const lines = text.split(/(?<=\n)(?![\r\n])/);
  return { text: lines.length > 1 ? lines : text };
}

/** A request or response with another body. */
export function withStoredBody<T extends StoredBody>(message: T, body: StoredBody): T {
  const rest = Object.entries(message).filter(([name]) => !Object.hasOwn(storedBodyShape, name));
  return { ...Object.fromEntries(rest), ...body } as T;
}

export function bodyBytes({ json, style = 'compact', text, base64, parts }: StoredBody): Buffer {
  if (parts) return joinedParts(parts);
  const known = storedBytes.get(json as object);
  if (known?.style === style) return known.bytes;
  if (json !== undefined) return Buffer.from(serialise(json, style));
  if (text !== undefined) return Buffer.from(typeof text === 'string' ? text : text.join(''));
  return base64 === undefined ? NO_BYTES : Buffer.from(base64, 'base64');
}

/** The text to search for the placeholders in a request or response. */
export function placeholderTextOf(message: StoredBody): string {
  const inFiles = filePartsIn(message.parts).flatMap(({ bytes }) => placeholderStretches(bytes));
  return [JSON.stringify(message), ...inFiles].join('\n');
}

/** A request or response as one text to search, with what its side files hold. */
export function searchableText(message: StoredBody): string {
  return JSON.stringify(message) + (message.parts ? bodyText(bodyBytes(message)) : '');
}
