import { hasCases, loadCases } from '../../project/config/cases.js';
import type { Project } from '../../project/config/project.js';
import { planSessions } from '../../proxy/session/plan.js';
import type { TuningSubject } from '../../traffic/advice/tuning.js';
import { readRecording } from '../../traffic/recordings/read.js';
import { namesOrAll } from '../upkeep/recordings.js';
import type { PastReplays } from './replays.js';

/** Sessions with no miss show that a setting breaks nothing, and a few show that as well as all. */
const GREEN_SESSIONS_KEPT = 5;

/** A setting holds for every recording, so each is read: together with those that a case or a session replays it with. */
export async function tuningSubjectsOf(
  project: Project,
  sessions: PastReplays['sessions'],
): Promise<TuningSubject[]> {
  const names = namesOrAll(project, []);
  const present = (wanted: readonly string[]): string[] => wanted.filter((name) => names.includes(name));
  const together = [...sessions, ...(hasCases(project) ? loadCases(project) : [])].map(({ recordings }) =>
    present(recordings),
  );
  const alone = names.filter((name) => !together.some((group) => group.includes(name))).map((name) => [name]);
  const groups = new Map([...together, ...alone].map((group) => [group.join(), group]));
  groups.delete('');
  const subjects: TuningSubject[] = [];
  for (const [key, group] of groups) {
    const recordings = group.map((name) => readRecording(project, name));
    const given = { recordings, pins: recordings.flatMap(({ head }) => head.pins) };
    const { index } = await planSessions(project, { mode: 'replay', recordings: group, given });
    const own = sessions.filter((session) => present(session.recordings).join() === key);
    const green = own.filter(({ hasMisses }) => !hasMisses).slice(0, GREEN_SESSIONS_KEPT);
    const kept = [...own.filter(({ hasMisses }) => hasMisses), ...green];
    subjects.push({ index, sessions: kept.map(({ requests }) => requests) });
  }
  return subjects;
}
