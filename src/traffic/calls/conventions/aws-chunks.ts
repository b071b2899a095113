import { type Header, headerValue } from '../wire.js';

const LINE_END = '\r\n';

/**
 * The content of an `aws-chunked` body, without the signatures and checksums between its chunks. Undefined for any
 * other body. A take keeps the header that this goes by, and not `Content-Encoding`.
 */
export function unchunked(body: Buffer, headers: readonly Header[]): Buffer | undefined {
  if (headerValue(headers, 'x-amz-decoded-content-length') === undefined) return undefined;
  const chunks: Buffer[] = [];
  for (let at = 0; ; ) {
    const lineEnd = body.indexOf(LINE_END, at);
    const digits = /^([\da-f]+)(?:;|$)/i.exec(body.toString('latin1', at, Math.max(at, lineEnd)))?.[1];
    if (digits === undefined) return undefined;
    const start = lineEnd + LINE_END.length;
    const end = start + Number.parseInt(digits, 16);
    if (end === start) return Buffer.concat(chunks);
    if (end > body.length) return undefined;
    chunks.push(body.subarray(start, end));
    at = end + LINE_END.length;
  }
}
