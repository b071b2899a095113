import type { ReplayIndex } from '../replay/index.js';
import { remediesFor } from './candidates.js';
import type { SessionRequest, UnansweredCall } from './rehearsal.js';
import { misansweredInTakes, rehearseSession, unansweredInTakes } from './rehearsal.js';
import type { ProposedSetting, Remedy } from './settings.js';
import { settingId } from './settings.js';
import type { TuningLimits } from './trials.js';
import { distinctSettings, remedyId, tryRemedy } from './trials.js';

/*
 * Finds config that cures misses, one remedy at a time, until none is left:
 *
 *   take 1   PUT /grants/g-8f3a1c    POST /notes { text: "Granted it" }    GET /grants/g-8f3a1c
 *   take 2   PUT /grants/g-77b2e0    POST /notes { text: "It is done" }    GET /grants/g-77b2e0
 *
 * Replayed from take 2, take 1 misses three times. Its PUT differs from the other's only in a name that the agent
 * invented, so `ignore` is tried for that: the takes are read again with it, and replayed from each other. No answer is
 * wrong, so it stays, and the GET is cured with it. The next round does the same for the note's text.
 */

/** Takes that are replayed together, and the sessions that were replayed from them. */
export interface TuningSubject {
  index: ReplayIndex;
  sessions: readonly (readonly SessionRequest[])[];
}

export interface MissCounts {
  inSessions: number;
  /** When each take is replayed from the others. */
  inTakes: number;
}

export interface CheckedSetting extends ProposedSetting {
  /** By the remedy that it is part of. */
  cures: MissCounts;
}

export interface Tuning {
  /** In the sessions, under today's config. */
  missesAtFirst: number;
  accepted: CheckedSetting[];
  /** Remedies that the takes speak against. */
  refused: { remedy: Remedy; objection: string }[];
  /** What still misses with all the accepted settings. */
  left: UnansweredCall[];
  /** For each request of a session that missed and no longer does: the remedy with which it stopped. */
  curedBy: Map<SessionRequest, Remedy>;
  /** Each subject's takes, as they are read with those settings. */
  indexes: ReplayIndex[];
}

interface Standing extends TuningSubject {
  missed: UnansweredCall[];
}

function standingOf({ index, sessions }: TuningSubject): Standing {
  return { index, sessions, missed: sessions.flatMap((session) => rehearseSession(index, session)) };
}

function missedRequests(standings: readonly Standing[]): SessionRequest[] {
  return standings.flatMap(({ missed }) => missed.flatMap(({ sent }) => sent ?? []));
}

function countMisses(standings: readonly Standing[], { isForSessions }: TuningLimits): MissCounts {
  return {
    inSessions: standings.flatMap(({ missed }) => missed).length,
    inTakes: isForSessions ? 0 : standings.flatMap(({ index }) => unansweredInTakes(index)).length,
  };
}

/** Proposes settings for the misses of sessions and takes. Each has passed the check, together with those before it. */
export async function tuneConfig(
  subjects: readonly TuningSubject[],
  limits: TuningLimits = {},
): Promise<Tuning> {
  let standings = subjects.map(standingOf);
  const missesAtFirst = standings.flatMap(({ missed }) => missed).length;
  const accepted = new Map<string, CheckedSetting>();
  const curedBy: Tuning['curedBy'] = new Map();
  let refused = new Map<string, Tuning['refused'][number]>();

  const acceptOne = async (): Promise<boolean> => {
    for (const all of remediesFor(standings, limits)) {
      const proposed = distinctSettings(all).filter(({ setting }) => !accepted.has(settingId(setting)));
      if (proposed.length === 0 || refused.has(remedyId(proposed))) continue;
      const { remedy, tried } = await tryRemedy(
        standings.map(({ index }) => index),
        proposed,
        limits,
      );
      let objection = tried.find((trial) => trial.objection)?.objection;
      const changed = objection
        ? standings
        : standings.map((one, at) =>
            tried[at]?.index === one.index ? one : standingOf({ ...one, ...tried[at] }),
          );
      const [before, after] = [countMisses(standings, limits), countMisses(changed, limits)];
      if (after.inSessions > before.inSessions) objection = 'more calls would miss';
      if (objection) {
        refused.set(remedyId(proposed), { remedy: proposed, objection });
        continue;
      }
      const cures = {
        inSessions: before.inSessions - after.inSessions,
        inTakes: Math.max(0, before.inTakes - after.inTakes),
      };
      for (const one of remedy) accepted.set(settingId(one.setting), { ...one, cures });
      for (const sent of missedRequests(standings)) curedBy.set(sent, remedy);
      for (const sent of missedRequests(changed)) curedBy.delete(sent);
      standings = changed;
      return true;
    }
    return false;
  };

  // What was refused may pass once other settings are in, so the search ends only with a round that accepts nothing.
  for (let known = -1; known < accepted.size; ) {
    known = accepted.size;
    refused = new Map();
    while (await acceptOne());
  }
  return {
    missesAtFirst,
    accepted: [...accepted.values()],
    refused: [...refused.values()],
    left: standings.flatMap(({ missed }) => missed),
    curedBy,
    indexes: standings.map(({ index }) => index),
  };
}

/** The settings under which the newest take would bring nothing new. None if it has taken a path of its own. */
export async function settingsCoveringNewest(index: ReplayIndex): Promise<CheckedSetting[]> {
  const {
    accepted,
    indexes: [tuned = index],
  } = await tuneConfig([{ index, sessions: [] }]);
  // A time counted from now has other data in every take, so no further take would agree either.
  const differing = misansweredInTakes(tuned)
    .map(({ own }) => own)
    .filter(({ subject }) => subject.rules.aged.length === 0);
  const news = [...unansweredInTakes(tuned).map(({ recorded }) => recorded), ...differing];
  return index.takes.length < 2 || news.some((call) => call?.take === tuned.takes.at(-1)) ? [] : accepted;
}
