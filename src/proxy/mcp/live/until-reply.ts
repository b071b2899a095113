import { PassThrough } from 'node:stream';
import type { RpcMessage } from '../../../traffic/calls/rpc-message.js';
import { eventReader, isEventStream, isReply } from '../../../traffic/mcp/messages.js';
import type { LiveResponse } from '../../live/dispatcher.js';

/** Most servers end the stream at once, which keeps the connection fit for another request. */
const END_GRACE_MS = 1000;

/**
 * A server may leave a request's stream open after its reply; this ends it there. `onMessage` hears each message before
 * the reader gets its last byte.
 */
export function endingAtReply(
  live: LiveResponse,
  requests: number,
  onMessage?: (message: RpcMessage, isLast: boolean) => void,
): LiveResponse {
  if (!isEventStream(live)) return live;
  const source = live.body;
  const body = new PassThrough();
  const read = eventReader();
  let awaited = requests;
  source.on('data', (piece: Buffer) => {
    if (awaited <= 0) return;
    for (const message of read(piece)) {
      if (isReply(message.value)) awaited--;
      onMessage?.(message, awaited <= 0);
    }
    if (awaited > 0) body.write(piece);
    else body.end(piece);
  });
  source.on('end', () => body.end());
  source.on('error', (error) => awaited > 0 && body.destroy(error));
  body.once('close', () => {
    if (awaited > 0) source.destroy();
    else if (!source.readableEnded) setTimeout(() => source.destroy(), END_GRACE_MS).unref();
  });
  return { ...live, body };
}
