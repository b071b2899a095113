import { unescape as unescapeUrl } from 'node:querystring';
import { asText, canonicalJson, isObject, type Json } from '../../../base/json/value.js';
import type { TrajectoryEntry } from '../../../project/trajectory/entry.js';
import type { SeenCall } from './asked-calls.js';

type Likeness = (asked: SeenCall, proxied: TrajectoryEntry) => boolean;

function valuesIn(value: Json): string[] {
  if (Array.isArray(value)) return value.flatMap(valuesIn);
  if (isObject(value)) return Object.values(value).flatMap(valuesIn);
  return value === null ? [] : [asText(value)];
}

const isUnnamed = ({ tool }: TrajectoryEntry): boolean => tool.includes(' /');

/** Clients put a server's name before an MCP tool's: `mcp__shop__refund`, `shop.refund`, `shop_refund`. */
const sameName: Likeness = ({ tool }, proxied) =>
  tool === proxied.tool ||
  proxied.tool.endsWith(`/${tool}`) ||
  ['__', '.', `${proxied.upstream}_`, `${proxied.upstream}-`].some((joint) =>
    tool.endsWith(joint + proxied.tool),
  );

const carriesArgs: Likeness = ({ args }, proxied) => {
  const segments = isUnnamed(proxied) ? proxied.tool.split('/').map((segment) => unescapeUrl(segment)) : [];
  const sent = new Set([...valuesIn(proxied.args), ...segments]);
  return valuesIn(args).every((value) => sent.has(value));
};

const sameResult: Likeness = ({ result }, proxied) =>
  proxied.result !== null &&
  result !== undefined &&
  canonicalJson(result.value) === canonicalJson(proxied.result);

const hasArgs = ({ args }: SeenCall): boolean => valuesIn(args).length > 0;

/** The surest sign comes first, so that a weaker one cannot take another call's partner. */
const LIKENESSES: Likeness[] = [
  (asked, proxied) => sameName(asked, proxied) && carriesArgs(asked, proxied),
  sameName,
  (asked, proxied) => sameResult(asked, proxied) && carriesArgs(asked, proxied),
  (asked, proxied) => isUnnamed(proxied) && sameResult(asked, proxied),
  (asked, proxied) => isUnnamed(proxied) && hasArgs(asked) && carriesArgs(asked, proxied),
  (asked, proxied) => isUnnamed(proxied) && !hasArgs(asked),
];

/** The asked calls that did not also pass through the proxy between the asking and the result. */
export function notProxied(calls: readonly SeenCall[], entries: readonly TrajectoryEntry[]): SeenCall[] {
  const claimed = new Set<TrajectoryEntry>();
  const claims = (call: SeenCall, alike: Likeness): boolean => {
    const ranByProvider = call.result !== undefined && call.answeredAt === undefined;
    const end = ranByProvider ? call.askedAt : (call.answeredAt ?? entries.length);
    for (let at = call.askedAt + 1; at < end; at++) {
      const entry = entries[at] as TrajectoryEntry;
      if (entry.kind === 'model' && call.answeredAt === undefined) break;
      if (entry.kind !== 'tool' || claimed.has(entry) || !alike(call, entry)) continue;
      claimed.add(entry);
      return true;
    }
    return false;
  };
  return LIKENESSES.reduce((left, alike) => left.filter((call) => !claims(call, alike)), [...calls]);
}
