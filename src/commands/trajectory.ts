import { once } from 'node:events';
import { stringifyJson } from '../base/json/value.js';
import { printable } from '../base/text/terminal.js';
import { loadProject, type ProjectOptions, tuneCommandLine } from '../project/config/project.js';
import type { TrajectoryEntry } from '../project/trajectory/entry.js';
import { findSession, withJournal } from '../proxy/journal/open.js';
import type { LoggedSession } from '../proxy/journal/sessions.js';
import { trajectoryOf } from '../proxy/journal/trajectory.js';

const SESSIONS_LISTED = 50;

type ShowOptions = ProjectOptions & { json?: boolean };

async function print(line: string): Promise<void> {
  // The wait ends in an error when the reader has left, as `head` does.
  if (!process.stdout.write(`${line}\n`) && !process.stdout.destroyed)
    await once(process.stdout, 'drain').catch(() => {});
}

function describeSession({ id, mode, about, startedAt, closedAt }: LoggedSession): string {
  return printable(
    [id, startedAt, mode, about.recordings.join(', '), closedAt ? '' : '(open)'].filter(Boolean).join('  '),
  );
}

export async function showSessions(options: ShowOptions): Promise<void> {
  await withJournal(await loadProject(options), async (journal) => {
    for (const session of journal.sessions.recent(SESSIONS_LISTED)) {
      const { id, mode, about, startedAt, closedAt = null } = session;
      await print(
        options.json
          ? stringifyJson({ id, mode, recordings: about.recordings, startedAt, closedAt })
          : describeSession(session),
      );
    }
  });
}

async function printConversation(entries: readonly TrajectoryEntry[]): Promise<void> {
  const { conversationOf } = await import('../traffic/conversation/conversation.js');
  const { conversationLines } = await import('../traffic/conversation/terminal-lines.js');
  for (const line of conversationLines(conversationOf(entries))) await print(printable(line));
}

export async function showTrajectory(id: string | undefined, options: ShowOptions): Promise<void> {
  const project = await loadProject(options);
  await withJournal(project, async (journal) => {
    const session = findSession(project, journal, id);
    const entries: TrajectoryEntry[] = [];
    for await (const entry of trajectoryOf(journal, session)) {
      if (options.json) await print(stringifyJson(entry));
      else entries.push(entry);
    }
    if (options.json) return;
    await print(`session ${describeSession(session)}`);
    await printConversation(entries);
    if (entries.some(({ miss }) => miss?.fix !== undefined))
      await print(
        printable(`To add the config that cures what it can: ${tuneCommandLine(options, session.id)}`),
      );
  });
}
