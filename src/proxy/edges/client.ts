import type { WireResponse } from '../../traffic/calls/wire.js';

/** The agent's end of one call. Each transport has its own; everything behind it is shared. */
export interface Client {
  /** A whole answer. */
  send(response: WireResponse): void;
  /** The head of a stream. `write` and then `end` or `reset` follow. */
  begin(head: WireResponse): void;
  write(piece: Buffer): void;
  /** `headers` are the answer's, once more, where trailers came only with its end. */
  end(headers?: WireResponse['headers']): void;
  /** Drops the connection. */
  reset(): void;
  /** Calls back if the agent leaves before the answer has ended. */
  onGone(listener: () => void): void;
  /** Hears the call's `seq`, before any source is asked. */
  numbered?(seq: number): void;
}
