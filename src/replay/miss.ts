import type { Call, Keyed } from '../calls/call.js';
import { differences } from '../json/differences.js';
import { asText, type Json } from '../json/value.js';
import { findSupplied } from '../secrets/placeholder.js';
import type { Miss } from '../trajectory/entry.js';
import { fixForDifferences, fixForWrite, readOnlyLine } from './fixes.js';
import type { Answers } from './index.js';
import type { RecordedCall } from './recorded.js';
import type { ReplayState } from './state.js';
import { touches, type Write } from './writes.js';

const MAX_DIFFERENCES = 20;
const MAX_VALUE_LENGTH = 2000;
const MAX_WRITES_NAMED = 3;

function nearestOf(recorded: RecordedCall, call: Call): Miss['nearest'] {
  const { method, target } = call.request;
  const args = asText(call.args).length > 20 * MAX_VALUE_LENGTH ? {} : call.args;
  return {
    tool: call.tool,
    args,
    request: `${method} ${target}`,
    take: `${recorded.take.file.recording}/${recorded.take.file.id}`,
  };
}

function shortened(value: Json | undefined): Json | undefined {
  return value !== undefined && asText(value).length > MAX_VALUE_LENGTH
    ? `${asText(value).slice(0, MAX_VALUE_LENGTH)}…`
    : value;
}

function differencesBetween(recorded: Keyed, sent: Keyed): Miss['differences'] {
  const comparable = ({ format: _format, path, ...rest }: Keyed): Json => ({ ...rest, path: path.join('/') });
  return differences(comparable(recorded), comparable(sent))
    .slice(0, MAX_DIFFERENCES)
    .map(({ path, before, after }) => ({ path, recorded: shortened(before), sent: shortened(after) }));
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
  const found = differencesBetween(nearest.keyed, call.keyed);
  const lacksCredential = found.some(
    ({ recorded, sent }) => sent === undefined && typeof recorded === 'string' && findSupplied(recorded),
  );
  return {
    reason: 'new',
    message: `No such call is recorded.${lacksCredential ? ' The nearest one carried a credential: send one, of any value.' : ''}`,
    nearest: nearestOf(recorded, nearest),
    differences: found,
    fix: lacksCredential ? undefined : fixForDifferences(call, nearest, found),
  };
}

function timesRecorded({ all }: Answers): number {
  const perTake = new Map<unknown, number>();
  for (const { take, write } of all) if (write) perTake.set(take, (perTake.get(take) ?? 0) + 1);
  return [...perTake.values()].reduce((most, times) => Math.max(most, times), 0);
}

function names(writes: readonly Write[]): string {
  const more = writes.length > MAX_WRITES_NAMED ? ` and ${writes.length - MAX_WRITES_NAMED} more` : '';
  return (
    writes
      .slice(0, MAX_WRITES_NAMED)
      .map(({ tool }) => tool)
      .join(', ') + more
  );
}

function otherState(call: Call, recorded: RecordedCall, state: ReplayState): Pick<Miss, 'message' | 'fix'> {
  const extra: Write[] = [];
  for (const { write, occurrence } of state.applied) {
    const twin = recorded.take.writes.get(write.id)?.[occurrence];
    if ((!twin || twin.position > recorded.end) && touches(write, call)) extra.push(write);
  }
  const missing: Write[] = [];
  for (const { write, end, occurrence } of recorded.take.calls) {
    if (write && end < recorded.position && state.timesMade(write) <= occurrence && touches(write, call))
      missing.push(write);
  }
  const culprit = missing[0] ?? extra[0];
  if (!culprit) return { message: 'Recorded, but after the same writes in another order.' };
  const causes = [
    ...(missing.length > 0 ? [`after ${names(missing)}, which this session has not done`] : []),
    ...(extra.length > 0 ? [`without ${names(extra)} before it, which this session has done`] : []),
  ];
  const answeredOtherwise = missing.find(({ key }) => extra.some((write) => write.key === key));
  const hint = answeredOtherwise
    ? ` Two takes have different answers to ${answeredOtherwise.tool}; "ignore" can name the field that varies.`
    : '';
  return { message: `Recorded, but ${causes.join(', and ')}.${hint}`, fix: fixForWrite(culprit, call) };
}

/** Why the recording has no answer, and what might mend that. This is for people: the agent is never told. */
export function explainMiss(call: Call, state: ReplayState): Miss {
  const answers = state.index.answers.get(call.key);
  if (!answers) return newCall(call, state);
  const count = state.writesTouching(call);
  const apart = ({ state: then }: RecordedCall): number => Math.abs(then.count - count);
  const recorded = answers.all.reduce((best, next) => (apart(next) <= apart(best) ? next : best));
  const same = { nearest: nearestOf(recorded, recorded.take.resolve(recorded)), differences: [] };

  const times = timesRecorded(answers);
  const made = times > 0 ? state.applied.filter(({ write }) => write.key === call.key).length : 0;
  if (times === 0 || made < times) return { reason: 'state', ...otherState(call, recorded, state), ...same };
  const message = `Recorded ${times}, this is call ${made + 1}: a write is served only as often as it was recorded.`;
  return { reason: 'exhausted', message, ...same, fix: readOnlyLine(call) };
}
