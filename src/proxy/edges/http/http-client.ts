import type { ServerResponse } from 'node:http';
import type { OriginSwap } from '../../../traffic/calls/origins.js';
import { splitTrailers } from '../../../traffic/calls/trailers.js';
import {
  carriesBody,
  type Header,
  headerValue,
  isNamed,
  isTextType,
  mediaTypeOf,
  type WireResponse,
  withoutChecksums,
} from '../../../traffic/calls/wire.js';
import type { Client } from '../client.js';
import type { LoginServers } from './login-servers.js';
import type { WriteBack } from './write-back.js';

/** How answers change on their way to an agent that calls the proxy under its own origin. */
export interface Rewriting {
  outward: OriginSwap;
  inward: OriginSwap;
  writeBack: WriteBack;
  loginServers: LoginServers;
  /** `/_session/<id>`, or empty. */
  prefix: string;
  /** A loopback listener was called under another name, as a page does by DNS rebinding. The API must see its `Origin`. */
  keepsOrigin: boolean;
}

/** The proxy's origin is plain HTTP on another host, so a client would keep these cookies to itself. */
function forProxyOrigin(cookie: string, prefix: string): string {
  const loosened = cookie.replace(/;\s*(?:secure\s*(?=;|$)|domain=[^;]*)/gi, '');
  return prefix ? loosened.replace(/(;\s*path=)(?=\/)/i, `$1${prefix}`) : loosened;
}

function rewriteHeaders(headers: readonly Header[], { outward, prefix }: Rewriting): string[] {
  const flat: string[] = [];
  for (const header of headers) {
    let value = outward.text(header[1]);
    if (isNamed(header, 'set-cookie')) value = forProxyOrigin(value, prefix);
    // A path from the root would lead out of the session.
    else if (prefix && isNamed(header, 'location')) value = value.replace(/^(?=\/(?!\/))/, prefix);
    else if (prefix && isNamed(header, 'refresh'))
      value = value.replace(/(?<=url=['"]?)(?=\/(?!\/))/i, prefix);
    else if (prefix && isNamed(header, 'link')) value = value.replace(/<(?=\/(?!\/))/g, `<${prefix}`);
    flat.push(header[0], value);
  }
  return flat;
}

/** An agent on an HTTP connection. Without `rewriting`, as behind the forward proxy, answers pass as they are. */
export class HttpClient implements Client {
  private swap: ((piece?: Buffer) => Buffer) | undefined;
  private trailers: readonly Header[] = [];

  constructor(
    private readonly response: ServerResponse,
    private readonly rewriting: Rewriting | undefined,
  ) {}

  private flatHeaders(headers: readonly Header[]): string[] {
    return this.rewriting ? rewriteHeaders(headers, this.rewriting) : headers.flat();
  }

  /** Gives the headers to send now. Trailers need chunks, which an HTTP/1.0 client cannot read. */
  private holdTrailers(all: readonly Header[]): string[] {
    const [headers, trailers] = splitTrailers(all);
    if (headers === all) return this.flatHeaders(all);
    this.trailers = this.response.req.httpVersion === '1.0' ? [] : trailers;
    return this.flatHeaders(
      headers.filter((header) => this.trailers.length > 0 || !isNamed(header, 'trailer')),
    );
  }

  private finish(lastBytes: Buffer | undefined): void {
    if (this.trailers.length > 0) this.response.addTrailers(this.trailers as [string, string][]);
    this.response.end(lastBytes);
  }

  /** A part of a file must keep its length, or `Content-Range` would lie. */
  private outward({ status, headers }: WireResponse): OriginSwap | undefined {
    return status === 206 || headerValue(headers, 'content-range') ? undefined : this.rewriting?.outward;
  }

  send(answer: WireResponse): void {
    const { response } = this;
    if (response.headersSent) {
      this.reset();
      return;
    }
    if (!carriesBody(response.req.method ?? '', answer.status)) {
      response.writeHead(answer.status, this.flatHeaders(answer.headers)).end();
      return;
    }
    const body = this.outward(answer)?.body(answer.body, answer.headers) ?? answer.body;
    const headers = this.holdTrailers(
      body === answer.body ? answer.headers : withoutChecksums(answer.headers),
    );
    if (this.trailers.length === 0) headers.push('Content-Length', String(body.length));
    response.writeHead(answer.status, headers);
    this.finish(body);
  }

  begin(head: WireResponse): void {
    const type = mediaTypeOf(head.headers);
    this.swap = type === '' || isTextType(type) ? this.outward(head)?.stream() : undefined;
    this.response.writeHead(
      head.status,
      this.holdTrailers(this.swap ? withoutChecksums(head.headers) : head.headers),
    );
    // `flushHeaders` would write the head as UTF-8, and change every byte past ASCII.
    this.response.write('', 'latin1');
  }

  write(piece: Buffer): void {
    const swapped = this.swap?.(piece) ?? piece;
    if (swapped.length > 0) this.response.write(swapped);
  }

  end(headers?: readonly Header[]): void {
    if (headers) this.holdTrailers(this.swap ? withoutChecksums(headers) : headers);
    this.finish(this.swap?.());
  }

  reset(): void {
    const { socket } = this.response;
    // What is already written should arrive before the connection breaks.
    if (this.response.headersSent) socket?.destroySoon();
    else socket?.destroy();
  }

  onGone(listener: () => void): void {
    const { response } = this;
    if (response.destroyed) queueMicrotask(listener);
    else response.setMaxListeners(0).once('close', () => response.writableEnded || listener());
  }
}
