import { explain } from '../../base/errors.js';
import { plural } from '../../base/text/figures.js';
import { say } from '../../base/text/terminal.js';
import type { Project } from '../../project/config/project.js';
import { describeSetAside } from '../session/wording.js';
import { namingDamage } from './database.js';
import { Journal } from './journal.js';
import { succeedOwner } from './owners.js';
import type { LoggedSession } from './sessions.js';
import { saveSessionTake } from './takes.js';

function recoverSession(journal: Journal, { key, id, plan, startedAt }: LoggedSession): void {
  try {
    const take = plan && saveSessionTake(plan, journal.calls.readWithoutArgs(key), startedAt);
    journal.sessions.close(key);
    if (take && plan?.isSetAside) say(describeSetAside(plan.name, plan.dir));
    else if (take)
      say(
        `recovered the interrupted session ${id} as ${take.explored ? 'explored answers' : 'a take'} of "${take.recording}" (${plural(take.calls.length, 'call')})`,
      );
  } catch (error) {
    say(
      `the interrupted session ${id} stays in the journal, and the next command will try again: ${explain(namingDamage(journal.dataDir, error))}`,
    );
  }
}

/** Writes the takes, and closes the sessions, of Toolreel processes that died. */
export function recoverInterrupted(project: Project): void {
  if (!Journal.existsIn(project)) return;
  const journal = new Journal(project);
  try {
    for (const id of journal.sessions.ownersOfOpen()) {
      const successor = succeedOwner(project.dataDir, id);
      if (!successor) continue;
      for (const session of journal.sessions.openOf(id)) recoverSession(journal, session);
      successor.release();
    }
  } catch (error) {
    throw namingDamage(project.dataDir, error);
  } finally {
    journal.close();
  }
}
