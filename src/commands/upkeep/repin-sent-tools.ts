import { isObject, type Json, stringifyJson, tryParseJson } from '../../base/json/value.js';
import type { Project } from '../../project/config/project.js';
import type { ManifestChange } from '../../project/manifest/diff.js';
import { Journal } from '../../proxy/journal/journal.js';
import { withJournal } from '../../proxy/journal/open.js';
import type { SessionPlan } from '../../proxy/session/plan.js';
import type { Call } from '../../traffic/calls/call.js';
import {
  sentDefinitions,
  toolListsIn,
  toolsSentIn,
  toolsText,
} from '../../traffic/calls/model/sent-tools.js';
import type { Recording, StoredCall, Take } from '../../traffic/recordings/format.js';
import { bodyBytes, storeBody } from '../../traffic/recordings/stored-body.js';

// The tools that an agent sends to its model are in its code, so only a run of it shows today's.

/** How far back in the journal to look for a run on the recording. */
const SESSIONS_SEARCHED = 5000;

export interface SentToolsMove {
  changes: ManifestChange[];
  /** Today's items of the list of tools, where they define a tool that is new or edited. */
  items: Json[];
}

const namesIn = (item: Json): string[] => sentDefinitions(item).map(({ name }) => name);

function callsWithTools(journal: Journal, session: number, { resolvers }: SessionPlan): Call[] {
  return [...journal.calls.readWithoutArgs(session)]
    .flatMap(
      ({ kind, upstream, request }) => (kind === 'model' && resolvers.get(upstream)?.resolve(request)) || [],
    )
    .filter((call) => toolsText(call) !== '[]');
}

/** How the tools differ in the agent's last run on the recording. Undefined when it has not run since the newest take. */
export async function sentToolsMove(
  project: Project,
  { name, takes }: Recording,
  plan: SessionPlan,
): Promise<SentToolsMove | undefined> {
  if (plan.sentTools.names.length === 0 || !Journal.existsIn(project)) return undefined;
  const calls = await withJournal(project, (journal) => {
    for (const { key, about, startedAt } of journal.sessions.recent(SESSIONS_SEARCHED)) {
      if (!about.recordings.includes(name) || takes.some(({ recordedAt }) => recordedAt >= startedAt))
        continue;
      const found = callsWithTools(journal, key, plan);
      if (found.length > 0) return found;
    }
    return undefined;
  });
  if (!calls) return undefined;
  const changes = calls.flatMap((call) => plan.sentTools.changesIn(call));
  const changed = new Set(changes.map(({ tool }) => tool));
  const items = calls
    .flatMap(({ body }) => toolsSentIn(body.value))
    .filter((item) => namesIn(item).some((tool) => changed.has(tool)));
  return { changes, items: [...new Map(items.map((item) => [stringifyJson(item), item])).values()] };
}

function withItems(call: StoredCall, items: readonly Json[]): StoredCall {
  const body = tryParseJson(bodyBytes(call.request).toString());
  const lists = toolListsIn(body).filter((list): list is Json[] => Array.isArray(list) && list.length > 0);
  if (!isObject(body) || lists.length === 0) return call;
  const replaced = new Set(items.flatMap(namesIn));
  const isKept = (item: Json): boolean => !namesIn(item).some((tool) => replaced.has(tool));
  for (const list of lists) list.splice(0, list.length, ...list.filter(isKept));
  lists[0]?.push(...items);
  const { method, url, headers } = call.request;
  return { ...call, request: { method, url, headers, ...storeBody(Buffer.from(stringifyJson(body))) } };
}

/** The take with today's tools in the turns of each live model. Those turns are never served, and only pin the tools. */
export function withSentTools(take: Take, { items }: SentToolsMove, { upstreams }: SessionPlan): Take {
  const live = upstreams.filter(({ liveInReplay }) => liveInReplay).map(({ name }) => name);
  if (items.length === 0) return take;
  return {
    ...take,
    calls: take.calls.map((call) => (live.includes(call.upstream) ? withItems(call, items) : call)),
  };
}
