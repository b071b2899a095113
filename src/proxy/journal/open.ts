import { ToolreelError } from '../../base/errors.js';
import { displayPath } from '../../base/files/display-path.js';
import type { Project } from '../../project/config/project.js';
import { namingDamage } from './database.js';
import { Journal } from './journal.js';
import { recoverInterrupted } from './recovery.js';
import type { LoggedSession } from './sessions.js';

const noSessions = ({ dataDir }: Project): ToolreelError =>
  new ToolreelError(
    'not_found',
    `${displayPath(dataDir)}: no session has run here yet`,
    'Run "toolreel record" or "toolreel replay" first, or pass --data-dir.',
  );

/** For commands that only read sessions. They create no journal where there is none. */
export async function withJournal<T>(
  project: Project,
  read: (journal: Journal) => Promise<T> | T,
): Promise<T> {
  if (!Journal.existsIn(project)) throw noSessions(project);
  recoverInterrupted(project);
  const journal = new Journal(project);
  try {
    return await read(journal);
  } catch (error) {
    throw namingDamage(project.dataDir, error);
  } finally {
    journal.close();
  }
}

/** The latest session when no id is given. */
export function findSession(project: Project, journal: Journal, id: string | undefined): LoggedSession {
  const session = id === undefined ? journal.sessions.recent(1)[0] : journal.sessions.find(id);
  if (session) return session;
  throw id === undefined
    ? noSessions(project)
    : new ToolreelError(
        'not_found',
        `the journal has no session "${id}"`,
        'List them with: toolreel trajectory --list',
      );
}
