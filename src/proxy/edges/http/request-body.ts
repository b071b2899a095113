import type { IncomingMessage } from 'node:http';
import { ArrivingBytes } from '../../../base/processes/arriving-bytes.js';
import { sharedBytes } from '../../../base/processes/memory.js';
import { BodyTooLarge } from '../../../traffic/calls/compression.js';
import { NO_BYTES } from '../../../traffic/calls/wire.js';

/** Rejects with BodyTooLarge as soon as that is clear. The rest is read and dropped, so the client can hear why. */
export function readBody(request: IncomingMessage, limitBytes: number): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    const statedLength = Number(request.headers['content-length']);
    let body: ArrivingBytes | undefined = new ArrivingBytes(statedLength);
    const refuse = (): void => {
      body = undefined;
      reject(new BodyTooLarge(limitBytes));
    };
    if (statedLength > limitBytes) refuse();
    request.on('data', (piece: Buffer) => {
      if (body && body.size + piece.length > limitBytes) refuse();
      body?.add(piece);
    });
    request.on('end', () => resolve(body?.size ? sharedBytes(body.take()) : NO_BYTES));
    request.on('error', reject);
  });
}
