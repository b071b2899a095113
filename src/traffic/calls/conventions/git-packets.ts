import type { Json } from '../../../base/json/value.js';

const LENGTH_DIGITS = 4;
const ABOUT_CLIENT = /(?:^| )(?:agent|session-id)=\S*/g;

/** A git request as its lines, without the client's version. Each line is led by its length in hex. */
export function withoutGitClient(body: Json): Json {
  if (typeof body !== 'string') return body;
  const lines: string[] = [];
  for (let at = 0; at < body.length; ) {
    const digits = body.slice(at, at + LENGTH_DIGITS);
    if (!/^[\da-f]{4}$/.test(digits)) return body;
    // The lengths below 4 are markers between sections, and have no line.
    const end = at + Math.max(Number.parseInt(digits, 16), LENGTH_DIGITS);
    lines.push((body.slice(at + LENGTH_DIGITS, end) || digits).replace(ABOUT_CLIENT, '').trim());
    at = end;
  }
  return lines.filter(Boolean);
}
