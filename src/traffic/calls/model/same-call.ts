import { unescape as unescapeUrl } from 'node:querystring';
import { canonicalJson } from '../../../base/json/canonical.js';
import { asText, isObject, type Json } from '../../../base/json/value.js';
import { effectOfName } from '../effect.js';
import type { AskedCall } from './api.js';

/** A request, as far as it shows which tool call it was made for. */
export interface SentRequest {
  upstream: string;
  tool: string;
  args: Json;
  /** Its path and query. */
  url?: string;
}

/** A shorter value, such as id 7, is inside too many texts by chance. */
const SHORTEST_SOUGHT_IN_TEXT = 4;

/** The texts and numbers in a value. A flag tells no call from another. */
export function plainValuesIn(value: Json): string[] {
  if (Array.isArray(value)) return value.flatMap(plainValuesIn);
  if (isObject(value)) return Object.values(value).flatMap(plainValuesIn);
  return value === null || value === '' || typeof value === 'boolean' ? [] : [asText(value)];
}

/** Clients put a server's name before an MCP tool's: `mcp__shop__refund`, `shop.refund`, `shop_refund`. */
export function isSameName(
  asked: string,
  { upstream, tool }: Pick<SentRequest, 'upstream' | 'tool'>,
): boolean {
  const joints = ['__', '.', `${upstream}_`, `${upstream}-`];
  return asked === tool || joints.some((joint) => asked.endsWith(joint + tool));
}

/**
 * A client may know a server by another name than its upstream's, as in `memory_read_graph` for `read_graph`. Such a
 * prefix could be any word, so the args must be the same too, and the word may not say a change.
 */
export function isPrefixedCallOf(
  call: Pick<AskedCall, 'tool' | 'args'>,
  { tool, args }: Pick<SentRequest, 'tool' | 'args'>,
): boolean {
  const prefix = call.tool.slice(0, -tool.length);
  return (
    call.tool.endsWith(tool) &&
    /[-_]$/.test(prefix) &&
    effectOfName(prefix) !== 'write' &&
    canonicalJson(call.args) === canonicalJson(args)
  );
}

function holdsWords(text: string, words: string): boolean {
  const isInWord = (at: number): boolean => /[\p{L}\p{N}]/u.test(text[at] ?? '');
  for (let at = text.indexOf(words); at !== -1; at = text.indexOf(words, at + 1))
    if (!isInWord(at - 1) && !isInWord(at + words.length)) return true;
  return false;
}

/** A test of whether the request carries a value: as an arg, a part of its path, or words in a longer text. */
export function carrierOf({ args, url = '' }: SentRequest): (value: string) => boolean {
  const [path = ''] = url.split('?');
  const parts = [path, ...path.split('/'), ...path.replace(/\.[a-z]+$/, '').split('/')];
  const sent = new Set([...plainValuesIn(args), ...parts.map((part) => unescapeUrl(part))]);
  const text = [...sent].join('\n');
  return (value) => sent.has(value) || (value.length >= SHORTEST_SOUGHT_IN_TEXT && holdsWords(text, value));
}

export function isSameCall(call: Pick<AskedCall, 'tool' | 'args'>, other: typeof call | undefined): boolean {
  return call.tool === other?.tool && canonicalJson(call.args) === canonicalJson(other.args);
}

/**
 * The calls that a request's name and values point to. It is singled out when only one is left.
 *
 * With `get_issue {repo: web, n: 7}` and `get_issue {repo: web, n: 8}` open, `GET /web/issues/7` carries {web, 7} of
 * the first and {web} of the second. The first accounts for all that the second does, and more, so it is the one.
 * With `get_issue {n: 7}` and `close_issue {n: 7}`, both are left.
 */
export function likeliestCalls<Call extends AskedCall>(request: SentRequest, open: readonly Call[]): Call[] {
  const named = open.filter(({ tool }) => isSameName(tool, request) || request.tool.endsWith(`/${tool}`));
  const prefixed = named.length > 0 ? named : open.filter((call) => isPrefixedCallOf(call, request));
  const candidates = prefixed.length > 0 ? prefixed : [...open];
  if (candidates.length <= 1) return candidates;
  const carries = carrierOf(request);
  const weighed = candidates.map((call) => {
    const values = new Set(plainValuesIn(call.args));
    const carried = new Set([...values].filter(carries));
    return { call, carried, isWhole: carried.size > 0 && carried.size === values.size };
  });
  const all = new Set(weighed.flatMap(({ carried }) => [...carried]));
  const whole = weighed.filter(({ isWhole }) => isWhole);
  const covering = weighed.filter(({ carried }) => carried.size === all.size);
  const best = [covering.filter(({ isWhole }) => isWhole), covering, whole].find(({ length }) => length > 0);
  return best?.map(({ call }) => call) ?? candidates;
}
