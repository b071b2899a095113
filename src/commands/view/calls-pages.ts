import { plural } from '../../base/text/figures.js';
import { shellWords } from '../../base/text/shell.js';
import { callsView, recordAdvice } from '../../evaluation/report/html/call-views.js';
import type { PackedPage } from '../../evaluation/report/html/document.js';
import { Packs } from '../../evaluation/report/html/packs.js';
import type { Calls, CallsPage } from '../../evaluation/report/html/page.js';
import { optionsFinding, type Project, projectFlags, tuneCommandLine } from '../../project/config/project.js';
import type { TrajectoryEntry } from '../../project/trajectory/entry.js';
import type { Journal } from '../../proxy/journal/journal.js';
import type { LoggedSession } from '../../proxy/journal/sessions.js';
import { trajectoryOf } from '../../proxy/journal/trajectory.js';

type Fact = CallsPage['facts'][number];

export function upstreamFacts(upstreams: readonly { name: string; kind: string; url?: string }[]): Fact[] {
  return upstreams.map(({ name, kind, url }) => [`Upstream ${name}`, url ?? kind]);
}

export async function sessionPage(
  project: Project,
  journal: Journal,
  session: LoggedSession,
  firstPack?: number,
): Promise<PackedPage> {
  const { id, mode, about, startedAt, closedAt } = session;
  const packs = new Packs(firstPack);
  const entries: TrajectoryEntry[] = [];
  for await (const entry of trajectoryOf(journal, session)) entries.push(entry);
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
  const record = recordAdvice(entries, command, tuneCommandLine(options, id));
  const facts: Fact[] = [
    ['Mode', mode],
    ['Started', startedAt],
    ['Ended', closedAt ?? 'still open'],
    ['Recordings', about.recordings.join(', ') || 'none'],
    ...upstreamFacts(about.upstreams),
  ];
  const place = packs.add({ ...callsView(entries, packs.shower('whole')), record } satisfies Calls);
  const parts = [{ id: '', name: 'What the agent did', note: plural(entries.length, 'call'), place }];
  return { packs, page: { kind: 'calls', title: `Session ${id}`, facts, parts } };
}
