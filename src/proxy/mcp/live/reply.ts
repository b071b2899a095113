import { PassThrough, Readable } from 'node:stream';
import type { RpcMessage } from '../../../traffic/calls/rpc-message.js';
import type { Header } from '../../../traffic/calls/wire.js';
import { eventOf, isReply, JSON_HEADERS, STREAM_HEADERS } from '../../../traffic/mcp/messages.js';
import type { LiveResponse } from '../../live/dispatcher.js';

export function wholeResponse(status: number, text = '', extra: readonly Header[] = []): LiveResponse {
  const body = Buffer.from(text);
  const headers: Header[] = [
    ...(text ? JSON_HEADERS : []),
    ['content-length', String(body.length)],
    ...extra,
  ];
  return { status, headers, body: Readable.from(text ? [body] : [], { objectMode: false }) };
}

/** What a stdio server says to one HTTP request: JSON if the reply is all, else an event stream. */
export class Reply {
  readonly response: Promise<LiveResponse>;
  private settle!: { resolve(response: LiveResponse): void; reject(error: Error): void };
  private stream: PassThrough | undefined;

  /** `awaited` is how many requests it has to answer. */
  constructor(
    private awaited: number,
    private readonly headers: readonly Header[] = [],
  ) {
    this.response = new Promise((resolve, reject) => {
      this.settle = { resolve, reject };
    });
  }

  open(): PassThrough {
    if (!this.stream) {
      // The reader may attach a moment after an error.
      this.stream = new PassThrough().on('error', () => {});
      this.settle.resolve({ status: 200, headers: [...STREAM_HEADERS, ...this.headers], body: this.stream });
    }
    return this.stream;
  }

  add(message: RpcMessage): void {
    const isAnswer = isReply(message.value);
    if (isAnswer && this.awaited === 1 && !this.stream) {
      this.settle.resolve(wholeResponse(200, message.text, this.headers));
      return;
    }
    this.open().write(eventOf(message));
    if (isAnswer) this.giveUpOne();
  }

  /** One request needs nothing more. */
  giveUpOne(): void {
    if (--this.awaited <= 0) this.open().end();
  }

  fail(cause: Error): void {
    this.settle.reject(cause);
    this.stream?.destroy(cause);
  }
}
