import { textAt } from '../../../base/json/paths.js';
import { tryParseJson } from '../../../base/json/value.js';
import type { Upstream } from '../../calls/call.js';
import { modelApiOf } from '../../calls/model/turn.js';
import type { Pin } from '../format.js';
import { pinFor } from '../format.js';
import type { EntryRequest } from './entry.js';

const MODEL_HOST =
  /^(api\.openai\.com|api\.anthropic\.com|generativelanguage\.googleapis\.com|bedrock-runtime\..*)$/;

function isModelTurn({ url, body }: EntryRequest): boolean {
  if (!modelApiOf(url.pathname)) return false;
  return (
    /\/(models?|deployments)\//.test(url.pathname) ||
    textAt(tryParseJson(body.toString()), 'model') !== undefined
  );
}

/** Every call to a model counts as a read, so a host that also serves writes of other kinds is no model. */
function isModel(requests: readonly EntryRequest[]): boolean {
  const posted = requests.filter(({ method }) => method !== 'GET' && method !== 'OPTIONS');
  if (requests.every(({ url }) => MODEL_HOST.test(url.hostname))) return true;
  return posted.length > 0 && posted.every(isModelTurn);
}

/** The known upstream of that origin; of several, the one whose base path fits best. */
export function upstreamFor(url: URL, upstreams: readonly Upstream[]): Upstream | undefined {
  const fit = ({ basePath }: Upstream): number =>
    `${url.pathname}/`.startsWith(`${basePath}/`) ? basePath.length : -1;
  return upstreams.filter(({ origin }) => origin === url.origin).sort((a, b) => fit(b) - fit(a))[0];
}

/** One upstream for each origin that no known one serves, named after its host, in order of appearance. */
export function discoverUpstreams(
  requests: readonly EntryRequest[],
  known: readonly Upstream[],
  pins: readonly Pin[],
): Upstream[] {
  const byOrigin = new Map<string, EntryRequest[]>();
  for (const request of requests.filter(({ url }) => !upstreamFor(url, known))) {
    const group = byOrigin.get(request.url.origin) ?? [];
    group.push(request);
    byOrigin.set(request.url.origin, group);
  }
  const names = new Set(known.map(({ name }) => name));
  return [...byOrigin].map(([origin, group]) => {
    const host = new URL(origin).host.replace(/[^\w.]+/g, '-').replace(/^[^a-z\d]+/, '');
    let name = host;
    for (let count = 2; names.has(name); count++) name = `${host}-${count}`;
    names.add(name);
    const kind = isModel(group) ? 'model' : 'http';
    const manifest = kind === 'model' ? undefined : pinFor(pins, name)?.manifest;
    return { name, kind, origin, basePath: '', liveInReplay: false, ignore: [], manifest };
  });
}
