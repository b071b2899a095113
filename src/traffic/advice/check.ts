import { asText } from '../../base/json/value.js';
import { searchableText } from '../recordings/stored-body.js';
import type { ReplayIndex } from '../replay/index.js';
import type { IndexedTake, RecordedCall } from '../replay/recorded.js';
import { answeredOf } from '../replay/recorded.js';
import { describeDifferences, differInOneTake } from '../replay/world/differences.js';
import { isCompared } from '../replay/world/fit.js';
import { isDistinctive, namesNonce } from '../values/vocabulary.js';
import { findSameResults, mayChange } from './evidence.js';
import { isWording, looksDrawn, shareStem } from './habits.js';
import { answersWithout } from './invented-names.js';
import { madeCallOf, misansweredInTakes } from './rehearsal.js';
import { reachPastScope } from './scope-reach.js';
import type { ConfigSetting } from './settings.js';

/** The takes under today's config, and under the same with some settings added. */
interface Change {
  before: ReplayIndex;
  after: ReplayIndex;
  settings: readonly ConfigSetting[];
}

const placeOf = ({ take, position }: RecordedCall): string => `${take.rank} ${position}`;
const named = ({ take, position }: RecordedCall): string =>
  `call ${position + 1} of ${take.file.recording}/${take.file.id}`;
const changesState = ({ key }: ConfigSetting): boolean => ['readOnly', 'scope', 'isolated'].includes(key);

function callsOf(index: ReplayIndex, tool: string): RecordedCall[] {
  return index.takes.flatMap(({ calls }) =>
    calls.filter((call) => isCompared(call) && call.subject.rules.name === tool),
  );
}

/** Whether an answer has what another take wrote, as when the sandbox was not reset between the two. */
function hasLeftovers(index: ReplayIndex, { take, position }: RecordedCall, earlier: IndexedTake): boolean {
  const answer = searchableText(take.file.calls[position]?.response ?? {});
  return earlier.calls
    .filter(({ write }) => write)
    .flatMap((write) => madeCallOf(index, write).asSent.loosened.map(({ value }) => asText(value)))
    .some((text) => isDistinctive(text) && answer.includes(JSON.stringify(text).slice(1, -1)));
}

function wrongAnswer({ before, after, settings }: Change): string | undefined {
  const known = new Set(misansweredInTakes(before).map(({ own }) => placeOf(own)));
  const wereApart = (own: RecordedCall, served: RecordedCall): boolean => {
    const [mine, theirs] = [own, served].map(({ take }) => before.takes[take.rank]) as [
      IndexedTake,
      IndexedTake,
    ];
    return (before.world.conflictsOf(mine) & before.world.bitOf(theirs)) !== 0n;
  };
  const wrong = misansweredInTakes(after).find(({ own, served }) => {
    if (known.has(placeOf(own))) return false;
    if (settings.some(changesState)) return true;
    // "The last hour" has other data an hour later. The takes then disagree, and no session is served from both.
    if (own.subject.rules.aged.length > 0 && !own.write) return false;
    const isSameRequest = own.take.resolve(own).exactKey() === served.take.resolve(served).exactKey();
    const isOtherWorld = (): boolean =>
      wereApart(own, served) ||
      hasLeftovers(after, own, served.take) ||
      hasLeftovers(after, served, own.take);
    return !(isSameRequest && isOtherWorld());
  });
  if (!wrong) return undefined;
  const pair = [wrong.own, wrong.served];
  const parting = after.world.disagreements.find(
    ({ call, other }) => pair.includes(call) || pair.includes(other),
  );
  const where = parting ? `, which differs in ${describeDifferences(parting.differences)}` : '';
  return `${named(wrong.own)} would get the answer of ${named(wrong.served)}${where}`;
}

/** The calls whose answer differs from the one before it in the same take and state, which replay takes for polling. */
function pollingIn(index: ReplayIndex): RecordedCall[] {
  return [...index.answers.values()]
    .flatMap(({ runs }) => [...runs.values()].flat())
    .flatMap((run) =>
      run.filter(
        (call, at) =>
          at > 0 &&
          isCompared(call) &&
          differInOneTake({ mine: answeredOf(call), theirs: answeredOf(run[at - 1] as RecordedCall) }),
      ),
    );
}

function hiddenChange({ before, after, settings }: Change): string | undefined {
  if (!settings.some(changesState)) return undefined;
  const known = new Set(pollingIn(before).map(placeOf));
  const changed = pollingIn(after).find((call) => !known.has(placeOf(call)));
  return changed && `${named(changed)} shows a change that no write would then explain`;
}

function disproof({ before, after }: Change): string | undefined {
  const [one] = after.disproved.all.length > before.disproved.all.length ? after.disproved.all.slice(-1) : [];
  const [first, second] = one?.calls.map(({ position }) => position + 1) ?? [];
  return one && `calls ${first} and ${second} of one take differ in ${one.name}, and got different answers`;
}

/** A setting holds for every call of its tool, and not only for the two that suggested it. */
function unfitCall({ before, after }: Change, setting: ConfigSetting): string | undefined {
  const calls = setting.key === 'isolated' ? [] : callsOf(after, setting.tool);
  if (setting.key === 'readOnly') {
    const places = new Set(calls.map(placeOf));
    const write = before.takes
      .flatMap((take) => take.calls)
      .find((call) => places.has(placeOf(call)) && mayChange(before, call));
    return write && `${named(write)} may have changed something`;
  }
  if (setting.key === 'scope') {
    const pair = reachPastScope(after, setting.tool, setting.name);
    return pair?.map(named).join(' may change the answer of ');
  }
  if (setting.key === 'similar') {
    for (const call of calls) {
      const other = after.similar
        .near(call.take.resolve(call))
        .find(
          (near) =>
            near.state.sum === call.state.sum &&
            near.subject.key !== call.subject.key &&
            !findSameResults(call, near),
        );
      if (other) return `${named(call)} and ${named(other)} are worded alike, and found different things`;
    }
  }
  if (setting.key !== 'ignore') return undefined;
  const values = calls.flatMap((call) => {
    const made = madeCallOf(after, call);
    const own = made.asSent.loosened.filter(({ name }) => name === setting.name);
    return own.map(({ value }) => ({ made, call, text: asText(value) }));
  });
  const names = values.filter(({ text }) => looksDrawn(text) && !(isWording(text) && /\s/.test(text)));
  const isChosen = ({ made, call, text }: (typeof values)[number]): boolean =>
    call.subject.effect === 'read'
      ? !namesNonce(setting.name) && !answersWithout(call, text)
      : made.wasShown(text) || !(looksDrawn(text) || names.some((name) => shareStem(name.text, text)));
  const chosen =
    names.length > 0 && !values.some(({ text }) => /\s/.test(text)) ? values.find(isChosen) : undefined;
  return chosen && `in ${named(chosen.call)}, ${setting.name} says which thing is meant`;
}

/**
 * Replays each take from the others under the changed config. It gives the first thing that speaks against the
 * settings, or nothing if they pass. Takes that disagreed already are not held against them.
 */
export function objectionTo(change: Change): string | undefined {
  const unfit = change.settings.map((setting) => unfitCall(change, setting)).find(Boolean);
  return unfit ?? disproof(change) ?? hiddenChange(change) ?? wrongAnswer(change);
}
