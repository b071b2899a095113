import type { Json } from '../../base/json/value.js';
import { TRAJECTORY_FORMAT, type TrajectoryEntry } from '../../project/trajectory/entry.js';
import { RepeatedItems } from '../../project/trajectory/repeated-items.js';
import { bodyValue } from '../../traffic/calls/body.js';
import type { Protocol } from '../../traffic/calls/call.js';
import { joinHeaders } from '../../traffic/calls/headers.js';
import type { JournalEntry, ModelContext } from '../../traffic/calls/model/enrich.js';
import { protocolNamed, resultOf } from '../../traffic/calls/protocols.js';
import type { Journal } from './journal.js';
import type { LoggedCall } from './logged-call.js';

function sentBody({ args, argsAreBody, request }: LoggedCall): Json | undefined {
  if (argsAreBody) return args;
  return request.body.length > 0 ? bodyValue(request.body, request.headers) : undefined;
}

function entryOf(call: LoggedCall, session: string): JournalEntry {
  const { seq, upstream, kind, tool, args, effect, decision, outcome, request } = call;
  const answer = call.given ?? call.response;
  const result = answer && resultOf(protocolNamed(call.protocol), answer);
  // Of a chain of requests that make one tool call, the last stands for it.
  const goesOn = result?.isInterim && result.value !== null;
  return {
    format: TRAJECTORY_FORMAT,
    session,
    seq,
    parent: call.parent,
    turn: call.turn ?? 0,
    upstream,
    kind: goesOn ? 'protocol' : kind,
    tool,
    args,
    aliases: call.aliases && [...call.aliases],
    realMatches: call.realMatches,
    effect: goesOn ? 'read' : effect,
    decision,
    outcome,
    status: answer?.status ?? null,
    isError: result?.isError || undefined,
    result: result?.value ?? null,
    error: call.error,
    withheld: call.withheld,
    ...(call.asked && { asked: call.asked }),
    startedAt: new Date(call.startedAt).toISOString(),
    durationMs: call.durationMs,
    request: {
      method: request.method,
      url: request.target,
      headers: joinHeaders(request.headers),
      body: sentBody(call),
    },
    source: call.source,
    raced: call.raced,
    approximate: call.approximate,
    explored: call.explored,
    renamed: call.renamed,
    override: call.override,
    miss: call.miss,
  };
}

/** The entries of a session's calls, or of a take's. `about` is asked only if a model is among them. */
export async function* entriesOfCalls(
  calls: Iterable<LoggedCall>,
  session: string,
  about: () => ModelContext | undefined,
): AsyncGenerator<TrajectoryEntry> {
  // What a model asked for shows only with the requests that follow, so entries wait from its first turn on.
  // So do those after a handle, such as a task's, until its result is known.
  const repeats = new RepeatedItems();
  let waiting: JournalEntry[] = [];
  const withHandles = new Set<NonNullable<Protocol['handles']>>();
  for (const call of calls) {
    const entry = repeats.shareIn(entryOf(call, session));
    const { handles } = protocolNamed(call.protocol);
    if (handles?.isHandle(entry)) withHandles.add(handles);
    if (entry.kind === 'model' || waiting.length > 0 || withHandles.size > 0) waiting.push(entry);
    else yield entry;
  }
  if (waiting.length === 0) return;
  for (const handles of withHandles) waiting = handles.withResults(waiting);
  const { withModelTraffic } = await import('../../traffic/calls/model/enrich.js');
  yield* withModelTraffic(waiting, about() ?? { upstreams: [] });
}

function entriesOf(
  journal: Journal,
  { key, id }: { key: number; id: string },
  calls: Iterable<LoggedCall>,
): AsyncGenerator<TrajectoryEntry> {
  return entriesOfCalls(calls, id, () => journal.sessions.byKey(key)?.about);
}

/** A session's calls in order of arrival. Entries are derived on reading, so the proxy pays nothing for them. */
export function trajectoryOf(
  journal: Journal,
  session: { key: number; id: string },
): AsyncGenerator<TrajectoryEntry> {
  return entriesOf(journal, session, journal.calls.read(session.key));
}

/** Only the calls that passed the proxy with one of these `seq`s. */
export async function* trajectoryPart(
  journal: Journal,
  session: { key: number; id: string },
  seqs: ReadonlySet<number>,
): AsyncGenerator<TrajectoryEntry> {
  const first = [...seqs].reduce((least, seq) => Math.min(least, seq));
  const calls = [...journal.calls.read(session.key, first - 1)].filter(({ seq }) => seqs.has(seq));
  for await (const entry of entriesOf(journal, session, calls)) if (!entry.via) yield entry;
}
