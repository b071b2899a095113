import { type Header, headerValue, isNamed, namesListedIn, withoutChecksums } from './wire.js';

// Trailers are kept among an answer's headers, after a `Trailer` header that names them. So they are redacted, logged
// and stored as headers are, and only the way out to the agent tells them apart.

/** `isDecoded` says that the body is no longer the bytes that a checksum would cover. */
export function asLateHeaders(trailers: Record<string, string | string[]>, isDecoded: boolean): Header[] {
  const all = Object.entries(trailers).map(([name, value]): Header => [name, [value].flat().join(', ')]);
  const kept = isDecoded ? withoutChecksums(all) : all;
  return kept.length === 0 ? [] : [['Trailer', kept.map(([name]) => name).join(', ')], ...kept];
}

export function splitTrailers(all: readonly Header[]): [headers: readonly Header[], trailers: Header[]] {
  if (headerValue(all, 'trailer') === undefined) return [all, []];
  const trailers = namesListedIn(all, 'trailer')
    .flatMap((name) => [all.findLast((header) => isNamed(header, name))])
    .filter((one) => one !== undefined);
  return [all.filter((header) => !trailers.includes(header)), trailers];
}
