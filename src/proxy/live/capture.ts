import { ArrivingBytes } from '../../base/processes/arriving-bytes.js';
import { BodyTooLarge } from '../../traffic/calls/compression.js';
import { asLateHeaders } from '../../traffic/calls/trailers.js';
import {
  type ChunkMark,
  headerValue,
  isStreamType,
  mediaTypeOf,
  type WireResponse,
  withoutFraming,
} from '../../traffic/calls/wire.js';
import type { LiveResponse } from './dispatcher.js';

/** An answer of unknown length that takes longer than this is treated as a stream. */
const STREAM_AFTER_MS = 50;

export interface StreamSink {
  begin(head: WireResponse): void;
  write(piece: Buffer): void;
}

export interface Captured {
  /** As much as arrived. */
  response: WireResponse;
  /** Whether the sink has had it. */
  streamed: boolean;
  error?: unknown;
}

export interface CaptureOptions {
  method: string;
  limitBytes: number;
  /** Milliseconds since the request. */
  elapsed(): number;
  /** How finely the pieces of a stream are timed. */
  marksPerMs?: number;
  /** Without one, even a stream is only collected. */
  sink?: StreamSink;
}

/** Reads a live answer to its end. A stream goes to the sink as it arrives. */
export function capture(
  live: LiveResponse,
  { method, limitBytes, elapsed, sink, marksPerMs = 1 }: CaptureOptions,
): Promise<Captured> {
  const head = {
    status: live.status,
    headers: withoutFraming(method, live.status, live.headers),
    ms: Math.round(elapsed()),
  };
  const isStream = isStreamType(mediaTypeOf(live.headers));
  const statedLength = headerValue(live.headers, 'content-length');
  const arriving = new ArrivingBytes(Math.min(Number(statedLength), limitBytes));
  const marks: ChunkMark[] = [];
  let streamed = false;

  const startStreaming = (): void => {
    streamed = true;
    sink?.begin({ ...head, body: Buffer.alloc(0), chunks: [] });
    for (const piece of arriving.pieces) sink?.write(piece);
  };
  if (sink && isStream) startStreaming();
  const mayStream = sink && !isStream && statedLength === undefined;
  const timer = mayStream ? setTimeout(startStreaming, STREAM_AFTER_MS) : undefined;

  return new Promise((resolve) => {
    const finish = (error?: unknown): void => {
      clearTimeout(timer);
      const body = arriving.take();
      const wasEncoded = headerValue(live.headers, 'content-encoding') !== undefined;
      const headers = [...head.headers, ...asLateHeaders(live.trailers ?? {}, wasEncoded)];
      resolve({
        response: { ...head, headers, body, chunks: streamed || isStream ? marks : undefined },
        streamed,
        error,
      });
    };
    live.body.on('end', finish).on('error', finish);
    live.body.on('data', (piece: Buffer) => {
      if (arriving.size + piece.length > limitBytes) {
        live.body.destroy(new BodyTooLarge(limitBytes));
        return;
      }
      arriving.add(piece);
      const ms = Math.round(elapsed() * marksPerMs) / marksPerMs;
      if (marks.at(-1)?.[0] === ms) marks.pop();
      marks.push([ms, arriving.size]);
      if (streamed) sink?.write(piece);
    });
  });
}
