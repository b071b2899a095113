import { existsSync } from 'node:fs';
import { displayPath } from '../../base/files/display-path.js';
import { hashJson } from '../../base/json/hash.js';
import { runFolders } from '../../evaluation/runs/latest.js';
import { readRun } from '../../evaluation/runs/run.js';
import { isDone, readTrajectory, type Slot, slotsOf } from '../../evaluation/runs/trial.js';
import type { Project } from '../../project/config/project.js';
import type { TrajectoryEntry } from '../../project/trajectory/entry.js';
import { Journal } from '../../proxy/journal/journal.js';
import { withJournal } from '../../proxy/journal/open.js';
import type { LoggedSession } from '../../proxy/journal/sessions.js';
import { trajectoryOf } from '../../proxy/journal/trajectory.js';
import type { SessionRequest } from '../../traffic/advice/rehearsal.js';
import { loggedRequest } from '../../traffic/calls/logged-request.js';

export interface PastRequest extends SessionRequest {
  /** The call's number in its trajectory, and those of its retries. */
  seqs: number[];
}

/** The sessions of a run, or of one `replay` command. */
export interface PastReplays {
  name: string;
  sessions: { recordings: string[]; requests: PastRequest[]; hasMisses: boolean; slot?: Slot }[];
}

const SESSIONS_SEARCHED = 500;

function sessionOf(
  recordings: string[],
  entries: readonly TrajectoryEntry[],
): PastReplays['sessions'][number] {
  // A client that sends a call again because it missed would not have done so had it been answered.
  const isRetry = (entry: TrajectoryEntry, previous: TrajectoryEntry | undefined): boolean =>
    Boolean(entry.miss && previous?.miss) &&
    hashJson(entry.args, entry.tool) === hashJson(previous?.args, previous?.tool);
  const requests: PastRequest[] = [];
  for (const [at, entry] of entries.entries()) {
    const { seq, upstream, request, startedAt = '', source, miss } = entry;
    if (!request || !(source || miss)) continue;
    if (isRetry(entry, entries[at - 1])) requests.at(-1)?.seqs.push(seq);
    else
      requests.push({
        upstream,
        request: loggedRequest(request),
        sentAt: Date.parse(startedAt),
        seqs: [seq],
      });
  }
  return { recordings, requests, hasMisses: entries.some(({ miss }) => miss) };
}

export function replaysOfRun(dir: string): PastReplays {
  const run = readRun(dir);
  const recordingsOf = new Map(run.grading.cases.map(({ id, recordings }) => [id, recordings]));
  const slots = run.mode === 'replay' ? [...slotsOf(run)].filter((slot) => isDone(dir, slot)) : [];
  const sessions = slots.map((slot) => ({
    ...sessionOf(recordingsOf.get(slot.case) ?? [], readTrajectory(dir, slot)),
    slot,
  }));
  return { name: displayPath(dir), sessions };
}

async function replaysOfSessions(journal: Journal, logged: readonly LoggedSession[]): Promise<PastReplays> {
  const sessions: PastReplays['sessions'] = [];
  for (const session of logged.filter(({ mode }) => mode === 'replay')) {
    const entries: TrajectoryEntry[] = [];
    for await (const entry of trajectoryOf(journal, session)) entries.push(entry);
    sessions.push(sessionOf(session.about.recordings, entries));
  }
  return { name: logged.length === 1 ? `session ${logged[0]?.id}` : 'the last replay', sessions };
}

/** The sessions of the last process that replayed, if it began after this moment. */
function sessionsAfter(journal: Journal, moment: string): LoggedSession[] {
  const replays = journal.sessions.recent(SESSIONS_SEARCHED).filter(({ mode }) => mode === 'replay');
  return replays.filter(({ owner, startedAt }) => owner === replays[0]?.owner && startedAt > moment);
}

/** `given` is a run folder or a session's id. By default it is whatever was replayed last, if anything. */
export async function pastReplays(
  project: Project,
  given: string | undefined,
): Promise<PastReplays | undefined> {
  if (given !== undefined && existsSync(given)) return replaysOfRun(given);
  const runs = given === undefined ? runFolders(project) : [];
  const dir = given ?? runs.find((folder) => readRun(folder).mode === 'replay');
  const ofSessions = Journal.existsIn(project)
    ? await withJournal(project, (journal) => {
        if (given !== undefined) {
          const session = journal.sessions.find(given);
          return session && replaysOfSessions(journal, [session]);
        }
        const run = dir === undefined ? undefined : readRun(dir);
        const logged = sessionsAfter(journal, run?.finishedAt ?? run?.startedAt ?? '');
        return logged.length > 0 ? replaysOfSessions(journal, logged) : undefined;
      })
    : undefined;
  return ofSessions ?? (dir === undefined ? undefined : replaysOfRun(dir));
}
