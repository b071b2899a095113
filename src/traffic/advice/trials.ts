import { inSlices, type Stepwise } from '../../base/stepwise.js';
import { Route } from '../calls/routes.js';
import { splitTarget } from '../calls/wire.js';
import type { ReplayIndex } from '../replay/index.js';
import { objectionTo } from './check.js';
import { indexWith } from './rehearsal.js';
import type { ConfigSetting, Remedy } from './settings.js';
import { settingId } from './settings.js';
import { volatileRemedies } from './volatile-remedies.js';

/* Tries a remedy: the takes are read again with it, and checked. */

export interface TuningLimits {
  /** Leave out what only the takes ask for. */
  isForSessions?: boolean;
  /** How often the takes of one index may be read again, over all searches. */
  mostTrials?: number;
}

/** The outcome of trying a remedy on one index. */
interface Trial {
  index: ReplayIndex;
  objection: string | undefined;
  budget: { used: number };
}

/** Each disagreement that is settled may bring the next one to light. */
const MAX_FOLLOW_UPS = 6;

/** Sessions that miss alike ask for the same trials. */
const trials = new WeakMap<ReplayIndex, { known: Map<string, Promise<Trial>>; budget: Trial['budget'] }>();

export const remedyId = (remedy: Remedy): string => remedy.map(({ setting }) => settingId(setting)).join();

export function distinctSettings(remedy: Remedy): Remedy {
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

function* readAndCheck(
  before: ReplayIndex,
  settings: readonly ConfigSetting[],
  budget: Trial['budget'],
): Stepwise<Trial> {
  const after = yield* indexWith(before, settings);
  trials.set(after, { known: new Map(), budget });
  yield;
  return { index: after, objection: objectionTo({ before, after, settings }), budget };
}

async function trialOf(
  before: ReplayIndex,
  remedy: Remedy,
  { mostTrials = Number.POSITIVE_INFINITY }: TuningLimits,
): Promise<Trial> {
  const { known, budget } = trials.get(before) ?? {
    known: new Map<string, Promise<Trial>>(),
    budget: { used: 0 },
  };
  trials.set(before, { known, budget });
  const cached = known.get(remedyId(remedy));
  const settings = remedy.map(({ setting }) => setting);
  if (cached) return cached;
  if (!settings.some((setting) => reaches(before, setting)))
    return { index: before, objection: undefined, budget };
  if (budget.used++ >= mostTrials) return { index: before, objection: 'it was not tried', budget };
  // A proxy has other calls to answer meanwhile.
  const trial = inSlices(readAndCheck(before, settings, budget));
  // `tune` asks for no trial twice, and would hold every index that it has ever built.
  if (Number.isFinite(mostTrials)) known.set(remedyId(remedy), trial);
  return trial;
}

/** Calls that a remedy joins may differ in a field that moves by itself, which is then declared along with it. */
export async function tryRemedy(
  indexes: readonly ReplayIndex[],
  proposed: Remedy,
  limits: TuningLimits,
): Promise<{ remedy: Remedy; tried: Trial[] }> {
  let remedy = proposed;
  for (let followUps = 0; ; followUps++) {
    const tried: Trial[] = [];
    for (const index of indexes) tried.push(await trialOf(index, remedy, limits));
    const further = tried.flatMap(({ index, objection }) =>
      objection ? volatileRemedies(index).flat() : [],
    );
    const wider = distinctSettings([...remedy, ...further]);
    // An answer that differs after a write is what would disprove a setting about state.
    const isAboutState = proposed.some(({ setting }) => /^(readOnly|scope|isolated)$/.test(setting.key));
    if (wider.length === remedy.length || isAboutState || followUps === MAX_FOLLOW_UPS)
      return { remedy, tried };
    remedy = wider;
  }
}
