import { plural } from '../../base/text/figures.js';
import { shellWords } from '../../base/text/shell.js';
import { callView, recordAdvice, requestText } from '../../evaluation/report/html/call-views.js';
import type { PackedPage } from '../../evaluation/report/html/document.js';
import { Packs, type Show } from '../../evaluation/report/html/packs.js';
import type { Calls, CallsPage, CallView } from '../../evaluation/report/html/page.js';
import { tuneCommandLine } from '../../evaluation/runs/advice.js';
import { optionsFinding, type Project, projectFlags } from '../../project/config/project.js';
import type { TrajectoryEntry } from '../../project/trajectory/entry.js';
import type { Journal } from '../../proxy/journal/journal.js';
import type { LoggedSession } from '../../proxy/journal/sessions.js';
import { trajectoryOf } from '../../proxy/journal/trajectory.js';
import { bodyValue } from '../../traffic/calls/body.js';
import { joinHeaders } from '../../traffic/calls/headers.js';
import type { Recording, Take } from '../../traffic/recordings/format.js';
import { requestOf, responseOf } from '../../traffic/recordings/stored-call.js';

type Fact = CallsPage['facts'][number];

function upstreamFacts(upstreams: readonly { name: string; kind: string; url?: string }[]): Fact[] {
  return upstreams.map(({ name, kind, url }) => [`Upstream ${name}`, url ?? kind]);
}

/** A take stores requests, not args: a call shows its body, or else its address. */
function takeCalls(take: Take, show: Show): CallView[] {
  return take.calls.map((stored, at) => {
    const { method, target, headers, body } = requestOf(stored);
    const response = responseOf(take, at);
    return {
      seq: at + 1,
      upstream: stored.upstream,
      kind: 'tool',
      tool: stored.tool ?? `${method} ${target}`,
      status: response?.status ?? null,
      durationMs: response?.ms,
      args: show(bodyValue(body, headers) ?? target),
      result: show(response ? bodyValue(response.body, response.headers) : null),
      request: show(requestText({ method, url: target, headers: joinHeaders(headers) })),
    };
  });
}

export function recordingPage({ name, head, takes, explored = [] }: Recording): PackedPage {
  const packs = new Packs();
  const pins = head.pins.map(
    ({ file, manifest }): Fact => [
      `Pinned to ${file}`,
      `${plural(manifest.tools.length, 'tool')}, ${manifest.hash.slice(0, 19)}…`,
    ],
  );
  const parts = [...explored, ...takes].reverse().map((take) => ({
    name: `${take.explored ? 'Explored' : 'Take'} ${take.id}`,
    note: plural(take.calls.length, 'call'),
    place: packs.add({ calls: takeCalls(take, packs.show()) } satisfies Calls),
  }));
  const facts = [...upstreamFacts(head.upstreams), ...pins];
  return { packs, page: { kind: 'calls', title: `Recording ${name}`, facts, parts } };
}

export async function sessionPage(
  project: Project,
  journal: Journal,
  session: LoggedSession,
): Promise<PackedPage> {
  const { id, mode, about, startedAt, closedAt } = session;
  const packs = new Packs();
  const calls: CallView[] = [];
  const ends: Pick<TrajectoryEntry, 'tool' | 'effect' | 'outcome'>[] = [];
  for await (const entry of trajectoryOf(journal, session)) {
    calls.push(callView(entry, packs.show()));
    ends.push({ tool: entry.tool, effect: entry.effect, outcome: entry.outcome });
  }
  const options = optionsFinding(project);
  const command =
    about.recordCommand ??
    shellWords([
      'toolreel',
      'record',
      ...about.recordings.slice(0, 1),
      '--reuse',
      ...projectFlags(options),
      '--',
      'COMMAND',
    ]);
  const record = recordAdvice(ends, command, tuneCommandLine(options, id));
  const facts: Fact[] = [
    ['Mode', mode],
    ['Started', startedAt],
    ['Ended', closedAt ?? 'still open'],
    ['Recordings', about.recordings.join(', ') || 'none'],
    ...upstreamFacts(about.upstreams),
  ];
  const place = packs.add({ calls, record } satisfies Calls);
  const parts = [{ name: 'What the agent did', note: plural(calls.length, 'call'), place }];
  return { packs, page: { kind: 'calls', title: `Session ${id}`, facts, parts } };
}
