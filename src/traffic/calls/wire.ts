/** Pairs rather than an object: order, case and repeats survive. */
export type Header = readonly [name: string, value: string];

export interface WireRequest {
  method: string;
  /** Path and query, as sent. */
  target: string;
  headers: readonly Header[];
  /** Decompressed. */
  body: Buffer;
}

/** When a piece of a stream arrived, in milliseconds from the request, and the body's length by then. */
export type ChunkMark = readonly [ms: number, end: number];

export interface WireResponse {
  status: number;
  /** Without the framing headers: whoever sends the response describes the bytes. */
  headers: readonly Header[];
  /** Decompressed. */
  body: Buffer;
  /** Milliseconds from the request to the response's head. */
  ms?: number;
  /** Present for a stream. */
  chunks?: readonly ChunkMark[];
  /** The stream was still open when the client or the session ended. */
  unfinished?: boolean;
  /** Why redaction dropped the body. Such an answer goes into no take. */
  dropped?: string;
}

export const NO_BYTES: Buffer = Buffer.alloc(0);

export function isNamed(header: Header, lowerCaseName: string): boolean {
  const name = header[0];
  return (
    name.length === lowerCaseName.length && (name === lowerCaseName || name.toLowerCase() === lowerCaseName)
  );
}

export function headerValue(headers: readonly Header[], lowerCaseName: string): string | undefined {
  for (const header of headers) if (isNamed(header, lowerCaseName)) return header[1];
  return undefined;
}

export function withoutHeaders(headers: readonly Header[], names: ReadonlySet<string>): Header[] {
  return headers.filter(([name]) => !names.has(name.toLowerCase()));
}

/** Pairs from Node's flat list of names and values. */
export function headerPairs(flat: readonly string[]): Header[] {
  const pairs: Header[] = [];
  for (let at = 0; at < flat.length; at += 2) pairs.push([flat[at] as string, flat[at + 1] as string]);
  return pairs;
}

export function splitTarget(target: string): [path: string, query: string] {
  const mark = target.indexOf('?');
  return mark === -1 ? [target, ''] : [target.slice(0, mark), target.slice(mark + 1)];
}

const JSON_TYPE = 'application/json';

export function mediaTypeOf(headers: readonly Header[]): string {
  const type = headerValue(headers, 'content-type') ?? '';
  if (type === JSON_TYPE) return JSON_TYPE;
  const end = type.indexOf(';');
  return (end === -1 ? type : type.slice(0, end)).trim().toLowerCase();
}

export function isTextType(mediaType: string): boolean {
  return (
    mediaType === JSON_TYPE || /^text\/|json|[/+]xml$|yaml|javascript|graphql|urlencoded/.test(mediaType)
  );
}

export function isStreamType(mediaType: string): boolean {
  return /event-?stream|ndjson|jsonl|json-seq|stream\+json|x-mixed-replace/.test(mediaType);
}

/** Whether a response has a body that its length and encoding headers describe. */
export function carriesBody(method: string, status: number): boolean {
  return method !== 'HEAD' && status !== 204 && status !== 304;
}

/** A part of a compressed body cannot be decoded, so it stays as it came. */
export function isFragment(status: number, headers: readonly Header[]): boolean {
  if (status !== 206) return false;
  const [, last, size] = /^bytes 0-(\d+)\/(\d+)$/.exec(headerValue(headers, 'content-range') ?? '') ?? [];
  return Number(last) + 1 !== Number(size);
}

/** The names that a header such as `Connection` lists, in lower case. */
export function namesListedIn(headers: readonly Header[], lowerCaseName: string): string[] {
  return headers.flatMap((header) =>
    isNamed(header, lowerCaseName) ? (header[1].toLowerCase().match(/[^\s,]+/g) ?? []) : [],
  );
}

const FRAMING = [
  'connection',
  'keep-alive',
  'transfer-encoding',
  'trailer',
  'upgrade',
  'proxy-connection',
  'alt-svc',
];
const HOP_HEADERS: ReadonlySet<string> = new Set(FRAMING);
const BYTE_HEADERS: ReadonlySet<string> = new Set([...FRAMING, 'content-length']);
const UNDONE = /^(?:\s*(?:(?:x-)?gzip|br|deflate|zstd|identity)\s*(?:,|$))*$/i;

/** A response's headers once its body is decoded. A HEAD answer keeps the length that it announced. */
export function withoutFraming(method: string, status: number, headers: readonly Header[]): Header[] {
  const hasBody = carriesBody(method, status);
  const forThisHop = namesListedIn(headers, 'connection');
  const kept = withoutHeaders(headers, hasBody ? BYTE_HEADERS : HOP_HEADERS).filter(
    ([name]) => name[0] !== ':' && !forThisHop.includes(name.toLowerCase()),
  );
  if (!hasBody || isFragment(status, headers)) return kept;
  const decoded = kept.filter((header) => !(isNamed(header, 'content-encoding') && UNDONE.test(header[1])));
  return decoded.length === kept.length ? kept : withoutChecksums(decoded);
}

const CHECKSUM =
  /^(?:content-md5|(?:content-|repr-)?digest|x-amz-(?:crc32|checksum-(?:crc|sha).*)|x-goog-hash)$/i;

/** For a body that is no longer the API's bytes: a client that checks them would refuse it. */
export function withoutChecksums(headers: readonly Header[]): Header[] {
  return headers.filter(([name]) => !CHECKSUM.test(name));
}

/** An answer that is about the moment, and says nothing about what was asked. */
export function isPassingFault({ status }: WireResponse): boolean {
  return status >= 500 || status === 408 || status === 429;
}
