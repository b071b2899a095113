import { bodyText, detached } from '../../base/processes/memory.js';
import type { Call } from '../calls/call.js';
import { parsePairs } from '../calls/pairs.js';
import { headerValue, splitTarget, type WireRequest, type WireResponse } from '../calls/wire.js';

export type Asked = Pick<Call, 'key'> & Partial<Pick<Call, 'request' | 'kind' | 'upstream'>>;

/** Where an answer showed a value. */
export interface Sighting {
  /** The call, and the value's place in its answer. */
  source: string;
  /** A login is a POST. */
  byGet: boolean;
  inList: boolean;
}

const PAGING_FIELD =
  /"\w{0,24}(?:next(?!cloud)|prev(?!iew)|cursor|continu|(?<!home|web)page|marker)\w{0,24}"\s*:\s*"([^"\s]{12,4096})"/gi;
const MAX_ANSWERS = 200;
/** Between two answers. A bulk upload of passwords must not search them all. */
const MAX_SEARCHES = 50;
const MAX_BYTES = 2 * 2 ** 20;
const OPENERS = Buffer.from('">');
const CLOSERS = Buffer.from('"<\\');

/** How many strings and elements open before the value; unlike an offset, it does not move when a date gets longer. */
function placeOfWhole(body: Buffer, value: string): number | undefined {
  const length = Buffer.byteLength(value);
  for (let at = body.indexOf(value); at !== -1; at = body.indexOf(value, at + length)) {
    if (!OPENERS.includes(body[at - 1] ?? 0) || !CLOSERS.includes(body[at + length] ?? 0)) continue;
    return body.subarray(0, at).reduce((count, byte) => count + Number(byte === 0x22 || byte === 0x3e), 0);
  }
  return undefined;
}

function holds({ target, headers, body }: WireRequest, value: string): boolean {
  const inUrl = encodeURIComponent(Buffer.from(value).toString());
  const inHeader = headers.some(([, text]) => text.includes(value));
  return inHeader || [value, inUrl].some((text) => target.includes(text) || body.includes(text));
}

/** What the API has shown a session. A value that comes back from there is not one that the user supplied. */
export class Sightings {
  /** They may come back under a name such as `token`. */
  readonly pageTokens = new Set<string>();
  private readonly latest: { asked: Asked; body: Buffer; size: number }[] = [];
  private bytes = 0;
  private searches = 0;

  note(asked: Asked, response: WireResponse): void {
    this.notePageTokens(response);
    this.searches = 0;
    // A model repeats what it was told, and says something else on every run.
    if (asked.kind === 'model') return;
    const size = response.body.length + (asked.request?.body.length ?? 0);
    while (this.latest.length >= MAX_ANSWERS || (this.bytes > 0 && this.bytes + size > MAX_BYTES))
      this.bytes -= this.latest.shift()?.size ?? 0;
    this.latest.push({ asked: { key: asked.key, request: asked.request }, body: response.body, size });
    this.bytes += size;
  }

  private notePageTokens({ headers, body }: WireResponse): void {
    const links = headerValue(headers, 'link')?.match(/(?<=<)[^>]*/g) ?? [];
    const fields = [...bodyText(body, 'latin1').matchAll(PAGING_FIELD)].map(([, value]) =>
      detached(value as string),
    );
    for (const value of [...links, ...fields]) {
      const query = splitTarget(value.replaceAll('\\u0026', '&').replaceAll('\\/', '/'))[1];
      for (const token of [value, ...Object.values(parsePairs(query))]) this.pageTokens.add(String(token));
    }
  }

  /** Whether the agent sent it in a recent request before any answer had it. */
  wasSent(value: string): boolean {
    if (++this.searches > MAX_SEARCHES) return false;
    const first = this.latest.findIndex(({ asked }) => asked.request && holds(asked.request, value));
    return first !== -1 && !this.latest.slice(0, first).some(({ body }) => body.includes(value));
  }

  /** The first recent answer that has it as a whole value, unless the agent sent it before that. */
  find(value: string): Sighting | undefined {
    if (++this.searches > MAX_SEARCHES) return undefined;
    for (const { asked, body } of this.latest) {
      const { request, key } = asked;
      if (request && holds({ ...request, headers: [] }, value)) return undefined;
      const place = placeOfWhole(body, value);
      if (place === undefined) continue;
      const at = body.indexOf(value);
      const inList = body.lastIndexOf('[', at) !== -1 && body.includes(']', at);
      return { source: `${key} ${place}`, byGet: request?.method === 'GET', inList };
    }
    return undefined;
  }
}
