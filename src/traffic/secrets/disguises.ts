import { isUtf8 } from 'node:buffer';
import type { Header, WireRequest } from '../calls/wire.js';
import { editThroughArchives } from './archives/archives.js';
import { editBody } from './body-text.js';
import { isIssued, PLACEHOLDER_PREFIX } from './placeholder.js';

// A client may look inside what the API hands out, so in an answer a placeholder wears the shape of its value. In a
// request it is bare again, and so the same in every take.

const encoded = (value: object): string => Buffer.from(JSON.stringify(value)).toString('base64url');

/** From 2020 to 2100. The real claims may be personal, and differ from take to take. The placeholder is the signature. */
const JWT_START = `${encoded({ alg: 'HS256', typ: 'JWT' })}.${encoded({ iat: 1577836800, exp: 4102444800 })}.`;
const JWT = /^eyJ[\w-]+\.eyJ[\w-]+\.[\w-]*$/;

const BASE64_START = Buffer.from(PLACEHOLDER_PREFIX).toString('base64');
const IN_BASE64 = new RegExp(`${BASE64_START}[A-Za-z\\d]+(?:=|%3[Dd]|\\\\u003[Dd]){0,2}`, 'g');

export const inBase64 = (placeholder: string): string => Buffer.from(placeholder).toString('base64');

export function isBase64(value: string): boolean {
  return value.length % 4 === 0 && /^[A-Za-z\d+/]+={0,2}$/.test(value);
}

/** Undefined unless the value is text in base64. */
export function textInBase64(value: string): string | undefined {
  const bytes = isBase64(value) ? Buffer.from(value, 'base64') : undefined;
  return bytes && isUtf8(bytes) && !bytes.includes(0) ? bytes.toString() : undefined;
}

/** A token in letters and digits is base64 only by chance, but a key that is may well be decoded. */
function mayBeDecoded(name: string, value: string): boolean {
  if (value.length < 16 || !isBase64(value) || !/[a-z]/.test(value) || !/[A-Z]/.test(value)) return false;
  return /[+/=]/.test(value) || /key$|secret$/i.test(name);
}

/** The placeholder in the shape of the value. `name` is given for a field of a body. */
export function disguised(placeholder: string, value: string, name?: string): string {
  if (!isIssued(placeholder)) return placeholder;
  if (JWT.test(value)) return JWT_START + placeholder;
  return name !== undefined && mayBeDecoded(name, value) ? inBase64(placeholder) : placeholder;
}

/** The placeholder that this value is the base64 of, if any. */
export function placeholderInBase64(value: string): string | undefined {
  const text = value.startsWith(BASE64_START) ? Buffer.from(value, 'base64').toString() : '';
  return /^\w+$/.test(text) ? text : undefined;
}

const DISGUISES = [JWT_START, BASE64_START];
const DISGUISES_AS_BYTES = DISGUISES.map((start) => Buffer.from(start));

const holdsDisguise = (text: string): boolean =>
  text.length > BASE64_START.length && DISGUISES.some((start) => text.includes(start));

export function undisguisedText(text: string): string {
  if (!holdsDisguise(text)) return text;
  return text.replaceAll(JWT_START, '').replace(IN_BASE64, (found) => {
    const placeholder = placeholderInBase64(found.replace(/[%\\].*/, ''));
    return placeholder && isIssued(placeholder) ? placeholder : found;
  });
}

export const undisguisedFile = (file: Buffer): Buffer => editBody(file, undisguisedText);

export function undisguised(request: WireRequest): WireRequest {
  const { target, headers, body } = request;
  const isInBody = DISGUISES_AS_BYTES.some((start) => body.includes(start));
  if (!isInBody && !holdsDisguise(target) && !headers.some(([, value]) => holdsDisguise(value)))
    return request;
  return {
    ...request,
    target: undisguisedText(target),
    headers: headers.map(([name, value]): Header => [name, undisguisedText(value)]),
    body: editThroughArchives(body, undisguisedFile),
  };
}
