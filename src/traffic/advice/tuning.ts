import { Route } from '../calls/routes.js';
import { splitTarget } from '../calls/wire.js';
import type { ReplayIndex } from '../replay/index.js';
import { callRemedies } from './call-remedies.js';
import { objectionTo } from './check.js';
import type { SessionRequest, UnansweredCall } from './rehearsal.js';
import { indexWith, rehearseSession, rehearseTakes } from './rehearsal.js';
import { ageRemedies } from './relative-times.js';
import type { ConfigSetting, ProposedSetting, Remedy } from './settings.js';
import { settingId } from './settings.js';
import { repeatedReadRemedies, stateRemedies } from './state-remedies.js';
import { volatileRemedy } from './volatile-remedies.js';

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

export interface TuningLimits {
  /** Leave out what only the takes ask for. */
  isForSessions?: boolean;
  /** How often the takes of one index may be read again, over all searches. */
  mostTrials?: number;
}

interface Standing extends TuningSubject {
  missed: UnansweredCall[];
}

/** The outcome of trying a remedy on one index. */
interface Trial {
  index: ReplayIndex;
  objection: string | undefined;
  budget: { used: number };
}

/** Each disagreement that is settled may bring the next one to light. */
const MAX_FOLLOW_UPS = 6;
const SAMPLES_PER_TOOL = 16;

/** Sessions that miss alike ask for the same trials. */
const trials = new WeakMap<ReplayIndex, { known: Map<string, Trial>; budget: Trial['budget'] }>();

const idOf = (remedy: Remedy): string => remedy.map(({ setting }) => settingId(setting)).join();

function distinct(remedy: Remedy): Remedy {
  return [...new Map(remedy.toReversed().map((one) => [settingId(one.setting), one])).values()].reverse();
}

function reaches(index: ReplayIndex, setting: ConfigSetting): boolean {
  if (setting.key === 'isolated') return index.resolvers.has(setting.upstream);
  if (setting.key === 'scope' || !setting.tool.includes(' /')) return true;
  const route = new Route(setting.tool, '');
  return index.takes.some(({ calls, file }) =>
    calls.some(
      ({ subject, position }) =>
        subject.configName === setting.tool ||
        route.match(splitTarget(file.calls[position]?.request.url ?? '')[0]),
    ),
  );
}

function trialOf(
  before: ReplayIndex,
  remedy: Remedy,
  { mostTrials = Number.POSITIVE_INFINITY }: TuningLimits,
): Trial {
  const { known, budget } = trials.get(before) ?? { known: new Map<string, Trial>(), budget: { used: 0 } };
  trials.set(before, { known, budget });
  const cached = known.get(idOf(remedy));
  const settings = remedy.map(({ setting }) => setting);
  if (cached) return cached;
  if (!settings.some((setting) => reaches(before, setting)))
    return { index: before, objection: undefined, budget };
  if (budget.used++ >= mostTrials) return { index: before, objection: 'it was not tried', budget };
  const after = indexWith(before, settings);
  const trial = { index: after, objection: objectionTo({ before, after, settings }), budget };
  // `tune` asks for no trial twice, and would hold every index that it has ever built.
  if (Number.isFinite(mostTrials)) known.set(idOf(remedy), trial);
  trials.set(after, { known: new Map(), budget });
  return trial;
}

function standingOf({ index, sessions }: TuningSubject): Standing {
  return { index, sessions, missed: sessions.flatMap((session) => rehearseSession(index, session)) };
}

function missedRequests(standings: readonly Standing[]): SessionRequest[] {
  return standings.flatMap(({ missed }) => missed.flatMap(({ sent }) => sent ?? []));
}

function countMisses(standings: readonly Standing[]): MissCounts {
  return {
    inSessions: standings.flatMap(({ missed }) => missed).length,
    inTakes: standings.flatMap(({ index }) => rehearseTakes(index).unanswered).length,
  };
}

const volatileRemedies = (index: ReplayIndex): Remedy[] =>
  index.world.disagreements.map((disagreement) => volatileRemedy(index, disagreement));

/** A setting is for a whole tool, so a few distinct misses of each show what it needs. */
function samplesOf(calls: readonly UnansweredCall[]): UnansweredCall[] {
  const keysByKind = new Map<string, Set<string>>();
  return calls.filter(({ call, culprits }) => {
    const kind = `${culprits === undefined} ${call.upstream} ${call.configName.replace(/\/[^/]*\d[^/]*/g, '/*')}`;
    const keys = keysByKind.get(kind) ?? new Set();
    const key = `${call.key} ${culprits?.[0]?.key}`;
    if (keys.size === SAMPLES_PER_TOOL || keys.has(key)) return false;
    keysByKind.set(kind, keys.add(key));
    return true;
  });
}

/** Earlier calls come first, as their remedies often cure later ones. It is lazy, since the first that passes ends the round. */
function* remediesFor(standings: readonly Standing[], { isForSessions }: TuningLimits): Generator<Remedy> {
  for (const { index, missed } of standings) {
    const unanswered = [
      ...samplesOf(missed),
      ...(isForSessions ? [] : samplesOf(rehearseTakes(index).unanswered)),
    ];
    for (const call of unanswered) if (!call.culprits) yield* callRemedies(index, call);
    if (!isForSessions || missed.some(({ culprits }) => culprits)) yield* volatileRemedies(index);
    if (!isForSessions) yield* [...ageRemedies(index), ...repeatedReadRemedies(index)];
    for (const call of unanswered) if (call.culprits) yield* stateRemedies(index, call);
  }
}

/** Calls that a remedy joins may differ in a field that moves by itself, which is then declared along with it. */
function tryRemedy(
  standings: readonly Standing[],
  proposed: Remedy,
  limits: TuningLimits,
): { remedy: Remedy; tried: Trial[] } {
  let remedy = proposed;
  for (let followUps = 0; ; followUps++) {
    const tried = standings.map(({ index }) => trialOf(index, remedy, limits));
    const further = tried.flatMap(({ index, objection }) =>
      objection ? volatileRemedies(index).flat() : [],
    );
    const wider = distinct([...remedy, ...further]);
    // An answer that differs after a write is what would disprove a setting about state.
    const isAboutState = proposed.some(({ setting }) => /^(readOnly|scope|isolated)$/.test(setting.key));
    if (wider.length === remedy.length || isAboutState || followUps === MAX_FOLLOW_UPS)
      return { remedy, tried };
    remedy = wider;
  }
}

/** Proposes settings for the misses of sessions and takes. Each has passed the check, together with those before it. */
export function tuneConfig(subjects: readonly TuningSubject[], limits: TuningLimits = {}): Tuning {
  let standings = subjects.map(standingOf);
  const missesAtFirst = standings.flatMap(({ missed }) => missed).length;
  const accepted = new Map<string, CheckedSetting>();
  const curedBy: Tuning['curedBy'] = new Map();
  let refused = new Map<string, Tuning['refused'][number]>();

  const acceptOne = (): boolean => {
    for (const all of remediesFor(standings, limits)) {
      const proposed = distinct(all).filter(({ setting }) => !accepted.has(settingId(setting)));
      if (proposed.length === 0 || refused.has(idOf(proposed))) continue;
      const { remedy, tried } = tryRemedy(standings, proposed, limits);
      let objection = tried.find((trial) => trial.objection)?.objection;
      const changed = objection
        ? standings
        : standings.map((one, at) =>
            tried[at]?.index === one.index ? one : standingOf({ ...one, ...tried[at] }),
          );
      const [before, after] = [countMisses(standings), countMisses(changed)];
      if (after.inSessions > before.inSessions) objection = 'more calls would miss';
      if (objection) {
        refused.set(idOf(proposed), { remedy: proposed, objection });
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
    while (acceptOne());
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
export function settingsCoveringNewest(index: ReplayIndex): CheckedSetting[] {
  const {
    accepted,
    indexes: [tuned = index],
  } = tuneConfig([{ index, sessions: [] }]);
  const { unanswered, misanswered } = rehearseTakes(tuned);
  // A time counted from now has other data in every take, so no further take would agree either.
  const differing = misanswered
    .map(({ own }) => own)
    .filter(({ subject }) => subject.rules.aged.length === 0);
  const news = [...unanswered.map(({ recorded }) => recorded), ...differing];
  return index.takes.length < 2 || news.some((call) => call?.take === tuned.takes.at(-1)) ? [] : accepted;
}
