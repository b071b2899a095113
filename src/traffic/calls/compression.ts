import { Duplex, Transform } from 'node:stream';
import zlib from 'node:zlib';
import { Decompress } from 'fzstd';
import { messageOf } from '../../base/errors.js';
import { type Header, namesListedIn } from './wire.js';

export class BodyTooLarge extends Error {
  constructor(limitBytes: number) {
    super(`the body is larger than ${limitBytes / 2 ** 20} MiB (limits.bodyMb in toolreel.yaml)`);
  }
}

/** HTTP allows 8 MiB (RFC 9659). */
const MAX_ZSTD_WINDOW = 32 * 2 ** 20;
type ZstdState = { s?: { w?: Uint8Array } };

function zstd(limitBytes: number): Duplex {
  let size = 0;
  // The decoder has no backpressure, so the limit is checked block by block.
  const decoder: Decompress = new Decompress((bytes) => {
    size += bytes.length;
    if (size > limitBytes) throw new BodyTooLarge(limitBytes);
    // A frame may ask for a window of 2 GB, which the decoder would move after every block.
    if (((decoder as unknown as ZstdState).s?.w?.length ?? 0) > MAX_ZSTD_WINDOW)
      throw new Error(`its zstd window is larger than ${MAX_ZSTD_WINDOW / 2 ** 20} MiB`);
    if (bytes.length > 0) stream.push(Buffer.from(bytes));
  });
  const feed = (bytes: Uint8Array, last: boolean, done: (error?: Error) => void): void => {
    try {
      decoder.push(bytes, last);
      done();
    } catch (error) {
      done(error instanceof Error ? error : new Error(messageOf(error)));
    }
  };
  const stream: Transform = new Transform({
    transform: (bytes: Buffer, _encoding, done) => feed(bytes, false, done),
    flush: (done) => feed(new Uint8Array(), true, done),
  });
  return stream;
}

/** Starts to decode at the first byte, since servers mark even an empty body as compressed. */
function fromFirstByte(decoderFor: (first: number) => Duplex): Duplex {
  return Duplex.from(async function* (source: AsyncIterable<Buffer>) {
    const pieces = source[Symbol.asyncIterator]();
    const first = await pieces.next();
    if (first.done) return;
    const decoder = decoderFor(first.value[0] ?? 0);
    decoder.write(first.value);
    const rest = Duplex.from({ [Symbol.asyncIterator]: () => pieces });
    yield* rest.on('error', (error) => decoder.destroy(error)).pipe(decoder);
  });
}

const DECODERS: Record<string, (first: number, limitBytes: number) => Duplex> = {
  gzip: () => zlib.createGunzip(),
  'x-gzip': () => zlib.createGunzip(),
  br: () => zlib.createBrotliDecompress(),
  // `deflate` names the zlib format, but some servers send it bare.
  deflate: (first) => ((first & 0x0f) === 8 ? zlib.createInflate() : zlib.createInflateRaw()),
  zstd: (_, limitBytes) => zstd(limitBytes),
};
const MAX_ENCODINGS = 4;

/** The streams that undo a message's `Content-Encoding`, in the order to apply them. */
export function decodersFor(headers: readonly Header[], limitBytes: number): Duplex[] {
  const encodings = namesListedIn(headers, 'content-encoding');
  // Other words here, such as `identity` and `aws-chunked`, name no compression.
  const known = encodings.flatMap(
    (encoding) => (Object.hasOwn(DECODERS, encoding) && DECODERS[encoding]) || [],
  );
  if (known.length > MAX_ENCODINGS)
    throw new Error(`the body is compressed more than ${MAX_ENCODINGS} times`);
  return known.reverse().map((decoderFor) => fromFirstByte((first) => decoderFor(first, limitBytes)));
}

export async function decompress(
  bytes: Buffer,
  decoders: readonly Duplex[],
  limitBytes: number,
): Promise<Buffer> {
  let current = bytes;
  for (const decoder of decoders) {
    const pieces: Buffer[] = [];
    let size = 0;
    for await (const piece of decoder.end(current)) {
      size += piece.length;
      if (size > limitBytes) throw new BodyTooLarge(limitBytes);
      pieces.push(piece);
    }
    current = Buffer.concat(pieces);
  }
  return current;
}
