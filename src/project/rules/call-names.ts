import { isObject, type Json, type JsonObject, tryParseJson } from '../../base/json/value.js';
import type { TrajectoryEntry } from '../trajectory/entry.js';

/** One name that a call goes by, with the args that it has under that name. */
export interface CallName {
  tool: string;
  args: JsonObject;
  /** Where the tool of that name is, if not on the call's own upstream. */
  upstream?: string;
  /** It is a further thing that the request does, such as an operation of a batch, and not just another name. */
  isSeparate?: boolean;
  /** It picks out the call as well as the call's own name does, as the name that a model asked for it under. */
  isPeer?: boolean;
  /** It is a method and a path that the route of some tool fits. */
  isBound?: boolean;
}

/** By a pattern's digest: which of a call's names it matched, by their place. */
export type RealMatches = Record<string, number[]>;

/** What rules can see of a call. A trajectory entry is one too. */
export interface NamedCall extends CallName, Pick<TrajectoryEntry, 'kind' | 'turn' | 'via'> {
  upstream: string;
  effect?: TrajectoryEntry['effect'];
  /** A trajectory calls the target `url`. */
  request?: { method: string; target?: string; url?: string };
  /** Every other name that it goes by, such as the further operations of a batch. */
  aliases?: readonly CallName[];
  /** What patterns made of the real values, where redaction would change their verdict. */
  realMatches?: RealMatches;
}

const XML_FIELD = /<(?:[\w-]+:)?([\w.-]+)(?:\s[^<>]*)?>([^<]+)<\//g;

/** The sets of fields in a body that is no one object: a list, lines of JSON, or XML. */
function itemsIn(body: Json | undefined): JsonObject[] {
  if (Array.isArray(body))
    return body.flatMap((item) => (isObject(item) ? [item] : Array.isArray(item) ? itemsIn(item) : []));
  if (typeof body !== 'string') return [];
  if (body.startsWith('{')) return itemsIn(body.split('\n').map((line) => tryParseJson(line) ?? null));
  if (!/^\s*</.test(body)) return [];
  const fields = new Map<string, string[]>();
  for (const [, name = '', text = ''] of body.matchAll(XML_FIELD))
    if (!fields.get(name)?.push(text.trim())) fields.set(name, [text.trim()]);
  return [Object.fromEntries(fields)];
}

/**
 * The call itself comes first. A body that is a list does the same thing once for each item.
 * Peers come last, so that one which is added later moves no other name from its place.
 */
export function namesOf(call: NamedCall): CallName[] {
  const { aliases = [] } = call;
  const names: CallName[] = [call, ...aliases.filter(({ isPeer }) => !isPeer)];
  const items = names.flatMap(({ tool, args: { body, ...others }, isSeparate }, place) =>
    itemsIn(body).map((item) => ({
      tool,
      args: { ...others, ...item },
      // A text may only look like fields, so those answer to no rule about "everything else".
      isSeparate: Array.isArray(body) && (place === 0 || isSeparate),
    })),
  );
  return [...names, ...items, ...aliases.filter(({ isPeer }) => isPeer)];
}

/** The places of the call's own name and of its peers. */
export function peerPlaces(names: readonly CallName[]): number[] {
  return names.flatMap(({ isPeer }, place) => (place === 0 || isPeer ? [place] : []));
}

export function withPeers<Named extends NamedCall>(call: Named, peers: readonly CallName[]): Named {
  if (peers.length === 0) return call;
  const added = peers.map(({ tool, args, upstream }) => ({ tool, args, upstream, isPeer: true }));
  return { ...call, aliases: [...(call.aliases ?? []), ...added] };
}
