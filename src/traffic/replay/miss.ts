import { firstAbove } from '../../base/bisect.js';
import { aroundParting, differences } from '../../base/json/differences.js';
import { isLargeJson } from '../../base/json/large.js';
import { asText, type Json } from '../../base/json/value.js';
import type { Miss } from '../../project/trajectory/entry.js';
import type { Call, KeyParts } from '../calls/call.js';
import type { Culprits } from './divergence.js';
import { callerAdvice } from './hidden/caller-advice.js';
import type { RecordedAnswers } from './index.js';
import { describeObstacle, loosenedDifferences, noteOnLoosening } from './miss-causes.js';
import type { RecordedCall } from './recorded.js';
import type { ReplayState } from './state.js';

const MAX_DIFFERENCES = 20;
const MAX_VALUE_LENGTH = 2000;
const MAX_WRITES_NAMED = 3;

/** What every miss of one key needs to know. */
interface Summary {
  /** The most times that one take has it as a write. */
  times: number;
  byWrites: RecordedCall[];
}

const summaries = new WeakMap<RecordedAnswers, Summary>();
const writesBefore = ({ state }: RecordedCall): number => state.count;

function nearestOf(recorded: RecordedCall, call: Call): Miss['nearest'] {
  const { method, target } = call.request;
  const args = isLargeJson(call.args) || asText(call.args).length > 20 * MAX_VALUE_LENGTH ? {} : call.args;
  return {
    tool: call.tool,
    args,
    request: `${method} ${target}`,
    take: `${recorded.take.file.recording}/${recorded.take.file.id}`,
  };
}

function differencesBetween(recorded: KeyParts, sent: KeyParts): Miss['differences'] {
  const comparable = ({ format: _format, path, ...rest }: KeyParts): Json => ({
    ...rest,
    path: path.join('/'),
  });
  return differences(comparable(recorded), comparable(sent), MAX_DIFFERENCES).map(
    ({ path, before, after }) => ({
      path,
      recorded: aroundParting(before, after, MAX_VALUE_LENGTH),
      sent: aroundParting(after, before, MAX_VALUE_LENGTH),
    }),
  );
}

function newCall(call: Call, state: ReplayState): Miss {
  const recorded = state.index.neighbours.nearest(call);
  if (!recorded)
    return {
      reason: 'new',
      message: `Nothing is recorded for the upstream "${call.upstream}".`,
      nearest: null,
      differences: [],
    };
  const nearest = recorded.take.resolve(recorded);
  const found = [
    ...differencesBetween(nearest.keyed, call.keyed),
    ...loosenedDifferences(nearest, call, state.index),
  ];
  const note = noteOnLoosening(call, nearest, state.index);
  const advice = callerAdvice(call.upstream, found, state.index.identities);
  return {
    reason: 'new',
    message: `No such call is recorded.${advice ? ` ${advice}` : ''}${note ? ` ${note}` : ''}`,
    nearest: nearestOf(recorded, nearest),
    differences: found,
  };
}

function summaryOf(answers: RecordedAnswers): Summary {
  const known = summaries.get(answers);
  if (known?.byWrites.length === answers.all.length) return known;
  const perTake = new Map<unknown, number>();
  for (const { take, write } of answers.all) if (write) perTake.set(take, (perTake.get(take) ?? 0) + 1);
  const summary = {
    times: [...perTake.values()].reduce((most, times) => Math.max(most, times), 0),
    byWrites: answers.all.toSorted((a, b) => writesBefore(a) - writesBefore(b)),
  };
  summaries.set(answers, summary);
  return summary;
}

/** The call that was recorded after the nearest number of writes; of several, the newest. */
function nearestInState({ byWrites }: Summary, count: number): RecordedCall {
  const lastUpTo = (most: number): RecordedCall | undefined =>
    byWrites[firstAbove(byWrites, most, writesBefore) - 1];
  const next = byWrites[firstAbove(byWrites, count, writesBefore)];
  const apart = (recorded: RecordedCall): number => Math.abs(writesBefore(recorded) - count);
  return [lastUpTo(count), next && lastUpTo(writesBefore(next))]
    .filter((recorded) => recorded !== undefined)
    .sort(
      (a, b) => apart(a) - apart(b) || b.take.rank - a.take.rank || b.position - a.position,
    )[0] as RecordedCall;
}

function names({ writes, isCut }: Culprits): string {
  const named = writes.slice(0, MAX_WRITES_NAMED).map(({ tool }) => tool);
  const rest = writes.length - named.length;
  return named.join(', ') + (rest > 0 ? ` and ${isCut ? 'at least ' : ''}${rest} more` : '');
}

function otherState(call: Call, recorded: RecordedCall, state: ReplayState): Pick<Miss, 'message'> {
  const divergence = state.divergenceFrom(recorded.take);
  const [missing, extra] = [divergence.missing(call, recorded), divergence.extra(call, recorded)];
  if (missing.writes.length + extra.writes.length === 0)
    return { message: 'Recorded, but after the same writes in another order.' };
  const causes = [
    ...(missing.writes.length > 0 ? [`after ${names(missing)}, which this session has not done`] : []),
    ...(extra.writes.length > 0 ? [`without ${names(extra)} before it, which this session has done`] : []),
  ];
  const extraKeys = new Set(extra.writes.map(({ key }) => key));
  const disagreement =
    missing.writes.some(({ key }) => extraKeys.has(key)) && state.disagreementWith(recorded.take);
  if (disagreement) return describeObstacle({ kind: 'disagrees', recorded, disagreement });
  return { message: `Recorded, but ${causes.join(', and ')}.` };
}

/** Why the recording has no answer. This is for people: the agent is never told. */
export function explainMiss(call: Call, state: ReplayState): Miss {
  const answers = state.index.answers.get(call.key);
  if (!answers) return newCall(call, state);
  const obstacle = state.obstacleTo(call);
  if (obstacle) {
    const { recorded } = obstacle;
    return {
      reason: 'state',
      ...describeObstacle(obstacle),
      nearest: nearestOf(recorded, recorded.take.resolve(recorded)),
      differences: [],
    };
  }
  const summary = summaryOf(answers);
  const recorded = nearestInState(summary, state.writesTouching(call));
  const same = { nearest: nearestOf(recorded, recorded.take.resolve(recorded)), differences: [] };

  const { times } = summary;
  const made = state.timesSent(call);
  if (times === 0 || made < times) return { reason: 'state', ...otherState(call, recorded, state), ...same };
  const message = `Recorded ${times}, this is call ${made + 1}: a write is served only as often as it was recorded.`;
  return { reason: 'exhausted', message, ...same };
}
