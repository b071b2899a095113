import type { Header } from '../../calls/wire.js';

export interface ImportedMessage {
  headers: Header[];
  body: Buffer;
}

export interface EntryRequest extends ImportedMessage {
  method: string;
  url: URL;
  /** A body was sent, but the file lacks it. */
  bodyLost?: boolean;
}

export interface EntryResponse extends ImportedMessage {
  status: number;
  unfinished?: boolean;
}

/** One call of another tool's file, not yet redacted. */
export interface Entry {
  /** Names it in a message, such as "entry 3". */
  place: string;
  /** Only a fixture names it. */
  tool?: string;
  request?: EntryRequest;
  response?: EntryResponse;
  /** Why the request or the response is absent. */
  fault?: string;
  /** It has no usable answer, yet the API may have acted on it. */
  inDoubt?: boolean;
  /** How many of the following entries started before this one ended. */
  overlaps?: number;
  /** Milliseconds since 1970. */
  startedAt?: number;
  durationMs?: number;
}

/** The entries that become one take. */
export interface EntryList {
  file: string;
  entries: Entry[];
  /** From a plain fixture: its answers belong to a tool and args, however they are sent. */
  fixture?: boolean;
}

/** Thrown while an entry is read. It costs that entry, not the file. */
export class Unusable extends Error {}

/** Reads as much of an entry as can be read. */
export function readEntry(
  place: string,
  request: () => EntryRequest,
  response: (request: EntryRequest) => EntryResponse,
): Entry {
  const entry: Entry = { place };
  try {
    entry.request = request();
    if (entry.request.bodyLost) throw new Unusable('the body of its request was not saved');
    entry.response = response(entry.request);
  } catch (error) {
    if (!(error instanceof Unusable)) throw error;
    entry.fault = error.message;
    entry.inDoubt = entry.request !== undefined;
  }
  return entry;
}

export function methodOf(method: unknown): string {
  if (typeof method !== 'string' || !/^[A-Za-z-]+$/.test(method)) throw new Unusable('it has no method');
  if (method.toUpperCase() === 'CONNECT') throw new Unusable('it is a tunnel, not a call');
  return method.toUpperCase();
}

export function urlOf(text: unknown): URL {
  if (typeof text !== 'string' || !URL.canParse(text)) throw new Unusable('it has no absolute URL');
  const url = new URL(text);
  if (!/^https?:$/.test(url.protocol)) throw new Unusable(`its URL is ${url.protocol}, not HTTP`);
  return url;
}

export function statusOf(code: unknown): number {
  const status = Number(code ?? 0);
  if (status === 101) throw new Unusable('it is a WebSocket');
  if (!Number.isInteger(status) || status < 200 || status > 599) {
    throw new Unusable(`it got no answer (status ${code ?? 'missing'})`);
  }
  return status;
}

/** Headers that can go on an HTTP/1.1 wire: no pseudo-headers, one value a line, a byte a character. */
export function wireHeaders(pairs: Header[]): Header[] {
  const asBytes = (value: string): string =>
    /[^\0-\xff]/.test(value) ? Buffer.from(value).toString('latin1') : value;
  return pairs
    .filter(([name]) => /^[\w!#$%&'*+.^`|~-]+$/.test(name))
    .flatMap(([name, value]) =>
      value
        .trim()
        .split(/\r?\n(?![ \t])/)
        .map((line): Header => [name, asBytes(line).replace(/[^\t -~\x80-\xff]/g, '')]),
    );
}

export function formText(fields: Header[]): string {
  return new URLSearchParams(fields.map(([name, value]): [string, string] => [name, value])).toString();
}
