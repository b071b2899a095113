import type { IncomingMessage } from 'node:http';
import { joinPieces, sharedBytes } from '../../../base/processes/memory.js';
import { BodyTooLarge } from '../../../traffic/calls/compression.js';
import { NO_BYTES } from '../../../traffic/calls/wire.js';

/** Rejects with BodyTooLarge as soon as that is clear. The rest is read and dropped, so the client can hear why. */
export function readBody(request: IncomingMessage, limitBytes: number): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    let pieces: Buffer[] = [];
    let size = 0;
    if (Number(request.headers['content-length']) > limitBytes) {
      size = Number.POSITIVE_INFINITY;
      reject(new BodyTooLarge(limitBytes));
    }
    request.on('data', (piece: Buffer) => {
      const wasWithin = size <= limitBytes;
      size += piece.length;
      if (size <= limitBytes) pieces.push(piece);
      else if (wasWithin) {
        pieces = [];
        reject(new BodyTooLarge(limitBytes));
      }
    });
    request.on('end', () => resolve(pieces.length > 0 ? sharedBytes(joinPieces(pieces)) : NO_BYTES));
    request.on('error', reject);
  });
}
