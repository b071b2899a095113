import { preview } from '../../../base/json/differences.js';
import { type Json, valueAt } from '../../../base/json/value.js';
import { bodyValue } from '../../../traffic/calls/body.js';
import type { RpcMessage } from '../../../traffic/calls/rpc-message.js';
import type { WireResponse } from '../../../traffic/calls/wire.js';
import {
  eventReader,
  isEventStream,
  isReply,
  messagesIn,
  rpcMessage,
} from '../../../traffic/mcp/messages.js';
import type { Client } from '../client.js';

const INTERNAL_ERROR = -32603;

/** An agent on stdio, for one call. Stdio has no statuses, so whatever is no reply becomes a JSON-RPC error. */
export class StdioClient implements Client {
  head: WireResponse | undefined;
  /** Settles when the call has ended. */
  readonly ended: Promise<void>;
  private finish!: () => void;
  private readonly read = eventReader();
  private readonly pieces: Buffer[] = [];
  private readonly goneListeners: (() => void)[] = [];
  private isGone = false;

  /** `awaited` holds the ids of the call's requests. */
  constructor(
    readonly awaited: Set<Json | undefined>,
    private readonly tell: (message: RpcMessage) => void,
  ) {
    this.ended = new Promise((resolve) => {
      this.finish = resolve;
    });
  }

  private pass(messages: readonly RpcMessage[]): void {
    for (const message of messages)
      if (!isReply(message.value) || this.awaited.delete(message.value.id)) this.tell(message);
  }

  private fail(error: Json): void {
    for (const id of this.awaited) this.tell(rpcMessage({ id: id ?? null, error }));
    this.awaited.clear();
    this.finish();
  }

  send(response: WireResponse): void {
    this.head = response;
    this.pass(messagesIn(response));
    const body = this.awaited.size > 0 ? bodyValue(response.body, response.headers) : null;
    const error = valueAt(body, 'error');
    const message = valueAt(error, 'message') ?? `HTTP ${response.status}: ${preview(body, 300)}`;
    this.fail(
      typeof valueAt(error, 'code') === 'number' ? (error as Json) : { code: INTERNAL_ERROR, message },
    );
  }

  begin(head: WireResponse): void {
    this.head = head;
  }

  write(piece: Buffer): void {
    if (this.head && isEventStream(this.head)) this.pass(this.read(piece));
    else this.pieces.push(piece);
  }

  end(): void {
    if (this.head && !isEventStream(this.head)) this.send({ ...this.head, body: Buffer.concat(this.pieces) });
    else this.reset('The stream ended before the server replied.');
  }

  reset(message = 'The connection to the server broke.'): void {
    this.fail({ code: INTERNAL_ERROR, message });
  }

  onGone(listener: () => void): void {
    if (this.isGone) queueMicrotask(listener);
    else this.goneListeners.push(listener);
  }

  /** The agent has cancelled the call or left, and wants no reply. */
  leave(): void {
    this.isGone = true;
    this.awaited.clear();
    for (const listener of this.goneListeners.splice(0)) listener();
    this.finish();
  }
}
