import { isUtf8 } from 'node:buffer';
import escapeRegExp from 'escape-string-regexp';
import { bodyText, bytesOfText } from '../../base/processes/memory.js';
import { type Header, isNamed, isTextType, mediaTypeOf, NO_BYTES } from './wire.js';

export interface OriginPair {
  from: string;
  to: string;
  /** When two upstreams share an origin, the path that follows decides. */
  basePath?: string;
}

/** A namespace looks like a link, but it is a name: change it and the document means something else. */
const BEFORE_NAMESPACE = /(?:xmlns(?::[\w.-]+)?|namespace)\s*=\s*\\?["']$/i;
/** `//host` is no link of its own after another scheme, as in `wss://host`, or inside a path. */
const BEFORE_OTHER_URL = /(?:[a-z\d](?::|%3A)|\/|%2F)$/i;
const SCHEME = /^https?/i;
const CONTEXT_LENGTH = 80;
const ORIGIN_ENDS = '(?![\\w-]|\\.\\w|:\\d|%3A\\d)';
const LOOKAHEAD = 4;
const MAX_USER_LENGTH = 256;
const USER_TEXT = `[\\w.~%!$*+=:-]{0,${MAX_USER_LENGTH}}`;
/** The `user@` or `user:password@` between a link's slashes and its host. */
const USER = `(?:${USER_TEXT}@|${USER_TEXT}%40)`;
const LEADING_USER = new RegExp(`^${USER}`);
const UNFINISHED_USER = new RegExp(`^${USER_TEXT}$`);

/** What stands before the host: `https://`, or only the slashes. */
const leadOf = (origin: string): string => origin.slice(0, origin.indexOf('//') + 2);

type Spelling = (origin: string) => string;
/** A slash as it is, as JSON escapes it, as JSON inside a JSON string does, and as HTML may. */
const SLASHES = ['/', '\\/', '\\u002F', '\\\\/', '\\\\\\/', '&#x2F;', '&#47;'];
const IN_TEXT = SLASHES.map(
  (slash): Spelling =>
    (origin) =>
      origin.replaceAll('/', slash),
);
const IN_URLS: Spelling[] = [encodeURIComponent, (origin) => origin.replaceAll(':', '%3A')];

function withDefaultPort({ from, ...rest }: OriginPair): OriginPair[] {
  const withPort = /:\d+(\/|$)/.test(from) ? [] : [`${from}:${from.startsWith('https') ? 443 : 80}`];
  return [from, ...withPort].map((written) => ({ ...rest, from: written }));
}

/** A server on this machine may write its links with the other of these names. */
const THIS_MACHINE = ['127.0.0.1', 'localhost'];

const namesOfHost = (host: string): string[] => (THIS_MACHINE.includes(host) ? THIS_MACHINE : [host]);

/** Links that lead to the same server all the same: with the other scheme, as behind a load balancer, or with none. */
function looseForms({ from, to, basePath }: OriginPair): OriginPair[] {
  const place = from.slice(from.indexOf('//'));
  const { hostname } = new URL(from);
  const places = /:\d+(\/|$)/.test(place)
    ? namesOfHost(hostname).map((host) => place.replace(hostname, host))
    : [place, `${place}:80`, `${place}:443`];
  return places.flatMap((written) => [
    { from: `http:${written}`, to, basePath },
    { from: `https:${written}`, to, basePath },
    // `//api` is more likely a comment than a link.
    ...(/[.:]/.test(written) ? [{ from: written, to: to.slice(to.indexOf('//')), basePath }] : []),
  ]);
}

interface Search {
  pattern: RegExp;
  /** By each spelling of an origin, in lower case. */
  targets: Map<string, { lead: string; place: string; basePath: string }[]>;
  /** By each spelling of a lead, in lower case: the hosts and ports that follow it. */
  places: Map<string, Set<string>>;
}

function searchFor(pairs: readonly OriginPair[], alsoPercentEncoded: boolean): Search {
  const targets: Search['targets'] = new Map();
  const places: Search['places'] = new Map();
  const exact = pairs.flatMap(withDefaultPort);
  const loose = pairs.flatMap(looseForms).filter(({ from }) => !exact.some((pair) => pair.from === from));
  for (const { from, to, basePath = '' } of [...exact, ...loose]) {
    for (const spell of alsoPercentEncoded ? [...IN_TEXT, ...IN_URLS] : IN_TEXT) {
      const spelled = spell(from).toLowerCase();
      const target = {
        lead: spell(leadOf(to)),
        place: spell(to.slice(leadOf(to).length)),
        basePath: spell(basePath),
      };
      targets.set(spelled, [...(targets.get(spelled) ?? []), target]);
      const lead = spell(leadOf(from)).toLowerCase();
      places.set(lead, (places.get(lead) ?? new Set<string>()).add(spelled.slice(lead.length)));
    }
  }
  for (const sharing of targets.values()) sharing.sort((a, b) => b.basePath.length - a.basePath.length);
  const origins = [...places].map(([lead, after]) => {
    const longestFirst = [...after].sort((a, b) => b.length - a.length).map((place) => escapeRegExp(place));
    return `${escapeRegExp(lead)}(?:${USER})??(?:${longestFirst.join('|')})`;
  });
  return { pattern: new RegExp(`(?:${origins.join('|') || '(?!)'})${ORIGIN_ENDS}`, 'gi'), targets, places };
}

/** Takes the user out of a text that starts with a link. `rest` is all that follows the lead and the user. */
function splitLink({ places }: Search, text: string): { lead: string; user: string; rest: string } {
  const lowerCase = text.toLowerCase();
  const lead = [...places.keys()].find((one) => lowerCase.startsWith(one)) ?? '';
  const [user = ''] = (lead && LEADING_USER.exec(text.slice(lead.length))) || [];
  return { lead, user, rest: lowerCase.slice(lead.length + user.length) };
}

/** Swaps origins in text and changes nothing else. Bytes are read as Latin-1, so any encoding survives. */
export class OriginSwap {
  private readonly changing: OriginPair[];
  private readonly alsoPercentEncoded: boolean;
  /** A quick test that spares most texts the search. */
  private readonly anyHost: RegExp;
  private built: Search | undefined;

  constructor(pairs: readonly OriginPair[], { alsoPercentEncoded = false } = {}) {
    this.changing = pairs.filter(({ from, to }) => from && to && from !== to);
    this.alsoPercentEncoded = alsoPercentEncoded;
    const hosts = new Set(this.changing.flatMap(({ from }) => namesOfHost(new URL(from).hostname)));
    // Of `[::1]`, only the end is the same when it is percent-encoded.
    const signs = [...hosts].map((host) =>
      host.startsWith('[') ? `${host.replace(/^.*:|\]$/g, '')}(?:\\]|%5D)` : escapeRegExp(host),
    );
    this.anyHost = new RegExp(signs.join('|') || '(?!)', 'i');
  }

  /** Built when first needed: every session has its own swaps, and most never meet an origin. */
  private get search(): Search {
    this.built ??= searchFor(this.changing, this.alsoPercentEncoded);
    return this.built;
  }

  /** `before` is what came just ahead of the text. Only origins that start before `upTo` are swapped. */
  text(text: string, before = '', upTo = text.length): string {
    if (!this.anyHost.test(text)) return text;
    return text.replace(this.search.pattern, (origin, at: number) => {
      const context = (at < CONTEXT_LENGTH ? before : '') + text.slice(Math.max(0, at - CONTEXT_LENGTH), at);
      if (at >= upTo || BEFORE_NAMESPACE.test(context)) return origin;
      if (!SCHEME.test(origin) && BEFORE_OTHER_URL.test(context)) return origin;
      const { lead, user, rest } = splitLink(this.search, origin);
      const targets = this.search.targets.get(lead + rest) ?? [];
      const target =
        targets.find(({ basePath }) => text.startsWith(basePath, at + origin.length)) ?? targets.at(-1);
      return target ? target.lead + user + target.place : origin;
    });
  }

  /** The same list when nothing changes. `Host` holds no scheme, so it is never touched. */
  headers(headers: readonly Header[]): readonly Header[] {
    if (headers.every((header) => isNamed(header, 'host') || this.text(header[1]) === header[1]))
      return headers;
    return headers.map(([name, value]) => [name, this.text(value)]);
  }

  /** The same buffer when nothing changes. A file's bytes are not text, even where they hold a link. */
  body(body: Buffer, headers: readonly Header[]): Buffer {
    if (body.length === 0) return body;
    const type = mediaTypeOf(headers);
    if (!isTextType(type) && !((type === '' || type.startsWith('multipart/')) && isUtf8(body))) return body;
    const text = bodyText(body, 'latin1');
    const swapped = this.text(text);
    return swapped === text ? body : bytesOfText(swapped, 'latin1');
  }

  /** Swaps piece by piece, holding back only an end that may be the start of an origin. Call it with nothing to finish. */
  stream(): (piece?: Buffer) => Buffer {
    const origins = [...this.search.targets].flatMap(([origin, targets]) => [
      origin,
      ...(targets.length > 1 ? targets.map(({ basePath }) => origin + basePath.toLowerCase()) : []),
    ]);
    const longest = Math.max(0, ...origins.map((origin) => origin.length)) + MAX_USER_LENGTH + LOOKAHEAD;
    const undecided = (text: string): boolean => {
      const { lead, user, rest } = splitLink(this.search, text);
      if (lead && UNFINISHED_USER.test(user + rest)) return true;
      const end = lead + rest;
      return origins.some(
        (origin) =>
          origin.startsWith(end) ||
          (end.startsWith(origin) && /^([.:]|%3?a?)$/.test(end.slice(origin.length))),
      );
    };
    let [before, held] = ['', ''];
    return (piece) => {
      const text = held + (piece ?? NO_BYTES).toString('latin1');
      let cut = piece ? Math.max(0, text.length - longest) : text.length;
      while (cut < text.length && !(/[h/\\&%]/i.test(text[cut] as string) && undecided(text.slice(cut))))
        cut++;
      const swapped = this.text(text, before, cut);
      const ready = swapped.slice(0, swapped.length - (text.length - cut));
      before = (before + text.slice(Math.max(0, cut - CONTEXT_LENGTH), cut)).slice(-CONTEXT_LENGTH);
      held = text.slice(cut);
      return Buffer.from(ready, 'latin1');
    };
  }
}
