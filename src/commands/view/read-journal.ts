import type { Project } from '../../project/config/project.js';
import { namingDamage } from '../../proxy/journal/database.js';
import { Journal } from '../../proxy/journal/journal.js';

/** Undefined where no session has run yet. */
export async function readJournal<T>(
  project: Project,
  read: (journal: Journal) => T | Promise<T>,
): Promise<T | undefined> {
  if (!Journal.existsIn(project)) return undefined;
  let journal: Journal | undefined;
  try {
    journal = new Journal(project);
    return await read(journal);
  } catch (error) {
    throw namingDamage(project.dataDir, error);
  } finally {
    journal?.close();
  }
}
