import { isUtf8 } from 'node:buffer';
import escapeRegExp from 'escape-string-regexp';
import { bodyText, bytesOfText } from '../../../base/processes/memory.js';
import { FORM_TYPE, looksLikeJson } from '../../../traffic/calls/body.js';
import { type EncodedRun, replaceEncodedRuns } from '../../../traffic/calls/encoded-runs.js';
import type { OriginPair, OriginSwap } from '../../../traffic/calls/origins.js';
import type { Header } from '../../../traffic/calls/wire.js';
import { isTextType, mediaTypeOf } from '../../../traffic/calls/wire.js';
import { someContent } from '../../../traffic/secrets/archives/inflater.js';

/** The proxy's address stands where changing it would damage the data around it. */
export class AddressStuck extends Error {}

const COLON = String.raw`(?::|%(?:25)*3A|\\+u003A|&#58;|&#x3A;|=3A)`;
/** How many encodings inside each other are looked through. */
const MAX_DEPTH = 4;

/**
 * Keeps the proxy's address out of what an agent writes. An agent reads a file that says `https://api.example/docs`, is
 * given `http://127.0.0.1:8700/docs`, and saves the file again as base64. That base64 is decoded, gets the API's origin
 * back, and is encoded as it was. Where that cannot be done, as inside an archive, AddressStuck is thrown.
 */
export class WriteBack {
  /** The API's host by each `host:port` of the proxy. */
  private readonly hosts: Map<string, string>;
  private readonly address: RegExp;

  constructor(
    private readonly inward: OriginSwap,
    pairs: readonly OriginPair[],
  ) {
    const changing = pairs.filter(({ from, to }) => to && from !== to && new URL(from).port);
    this.hosts = new Map(changing.map(({ from, to }) => [new URL(from).host, new URL(to).host]));
    const spelled = [...this.hosts.keys()].map((host) => escapeRegExp(host).replaceAll(':', COLON));
    this.address = new RegExp(`(?:${spelled.join('|') || '(?!)'})(?!\\d)`, 'gi');
  }

  private isIn(bytes: Buffer, depth: number): boolean {
    // Without its zero bytes, UTF-16 reads as plain text.
    if (bodyText(bytes, 'latin1').replaceAll('\0', '').search(this.address) !== -1) return true;
    return depth < MAX_DEPTH && someContent(bytes, (inner) => this.isIn(inner, depth + 1)) === true;
  }

  private refuseIfIn(bytes: Buffer, depth: number): void {
    if (this.isIn(bytes, depth)) throw new AddressStuck();
  }

  private inRun({ bytes, readings, encode }: EncodedRun, depth: number): string | undefined {
    const restored = bytes && this.inBytes(bytes, false, depth);
    if (restored && restored !== bytes) return encode(restored);
    for (const reading of readings()) if (reading !== bytes) this.refuseIfIn(reading, depth);
    return undefined;
  }

  private inText(text: string, isInUrl: boolean, depth: number): string {
    const swapped = this.inward.text(text).replace(this.address, (found) => {
      const host = this.hosts.get(found.toLowerCase().replace('%3a', ':'));
      if (host === undefined) throw new AddressStuck();
      return found.includes('%') ? encodeURIComponent(host) : host;
    });
    return depth < MAX_DEPTH
      ? replaceEncodedRuns(swapped, isInUrl, (run) => this.inRun(run, depth + 1))
      : swapped;
  }

  private inBytes(bytes: Buffer, isInUrl: boolean, depth: number, isDeclaredText = false): Buffer {
    // A tar file of texts is valid UTF-8, but its zero bytes show that lengths matter.
    if (bytes.includes(0) || !(isDeclaredText || isUtf8(bytes))) {
      this.refuseIfIn(bytes, depth);
      return bytes;
    }
    const text = bodyText(bytes, 'latin1');
    const restored = this.inText(text, isInUrl, depth);
    return restored === text ? bytes : bytesOfText(restored, 'latin1');
  }

  /** A part of a form may be text beside a part that is not. */
  private inParts(body: Buffer): Buffer {
    const pieces = body.toString('latin1').split(/(\r\n--|\r\n\r\n)/);
    const restored = Buffer.concat(
      pieces.map((piece) => this.inBytes(Buffer.from(piece, 'latin1'), false, 0)),
    );
    return restored.equals(body) ? body : restored;
  }

  target(target: string): string {
    const query = target.indexOf('?');
    if (query === -1) return this.inward.text(target);
    return this.inward.text(target.slice(0, query)) + this.inText(target.slice(query), true, 0);
  }

  /** The same buffer when nothing changes. */
  body(body: Buffer, headers: readonly Header[]): Buffer {
    if (body.length === 0) return body;
    const type = mediaTypeOf(headers);
    if (type.startsWith('multipart/')) return this.inParts(body);
    // curl calls any body a form.
    const isForm = type === FORM_TYPE && !looksLikeJson(body.toString('latin1', 0, 64));
    return this.inBytes(body, isForm, 0, isTextType(type));
  }
}
