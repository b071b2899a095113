import { entryOf } from '../../base/map-entry.js';
import { toolsText } from '../../traffic/calls/model/sent-tools.js';
import type { ReplayIndex } from '../../traffic/replay/index.js';
import { answerOf, type IndexedTake, type RecordedCall } from '../../traffic/replay/recorded.js';
import { answerDigest, type CallIdentity, touches } from '../../traffic/replay/writes.js';
import { isInterwoven } from './recordings.js';

/** The writes of one take that no kept call has claimed yet. They are filed by scope, so a claim looks at few. */
class UnclaimedWrites {
  /** By the name of their first scope argument, then by its value. */
  private readonly filed = new Map<string, Map<string, RecordedCall[]>>();
  /** How far calls of one tool and scope have claimed. */
  private readonly reach = new Map<string, number>();

  constructor({ calls }: IndexedTake) {
    for (const call of calls.filter(({ write }) => write)) {
      const { rules, scopes } = call.subject;
      const name = rules.scope.find((argument) => scopes.has(argument)) ?? '';
      const byValue = entryOf(this.filed, name, () => new Map<string, RecordedCall[]>());
      entryOf(byValue, scopes.get(name) ?? '', () => []).push(call);
    }
  }

  /** The writes that touch the call and began before it was answered. */
  claimFor({ subject, end }: RecordedCall): RecordedCall[] {
    const alike = JSON.stringify([subject.upstream, subject.tool, ...subject.scopes]);
    if (end <= (this.reach.get(alike) ?? 0)) return [];
    this.reach.set(alike, end);
    return [...this.filed].flatMap(([name, byValue]) => {
      const value = subject.scopes.get(name);
      const values = value === undefined ? [...byValue.keys()] : [value];
      return values.flatMap((one) => claim(byValue, one, subject, end));
    });
  }
}

function claim(
  byValue: Map<string, RecordedCall[]>,
  value: string,
  call: CallIdentity,
  end: number,
): RecordedCall[] {
  const writes = byValue.get(value) ?? [];
  const isClaimed = (write: RecordedCall): boolean => write.position < end && touches(write.subject, call);
  const left = writes.filter((write) => !isClaimed(write));
  if (left.length > 0) byValue.set(value, left);
  else byValue.delete(value);
  return writes.filter(isClaimed);
}

/** A call's place among the answers that are served in turn: those for the same key in the same state. */
interface Turn {
  sequence: RecordedCall[];
  previous: RecordedCall | undefined;
}

function turnsOf({ calls }: IndexedTake): Map<RecordedCall, Turn> {
  const racedKeys = new Set(calls.filter(({ racing }) => racing).map(({ subject }) => subject.key));
  const groups = new Map<string, RecordedCall[]>();
  const turns = new Map<RecordedCall, Turn>();
  for (const call of calls) {
    const { key } = call.subject;
    // A call that raced a write may stand in any of several states.
    const sequence = entryOf(groups, racedKeys.has(key) ? key : `${key} ${call.state.sum}`, () => []);
    turns.set(call, { sequence, previous: sequence.at(-1) });
    sequence.push(call);
  }
  return turns;
}

/** The last answer repeats, so a sequence may lose only an ending that says nothing new: else "pending" would be final. */
function leastLength(sequence: RecordedCall[]): number {
  const last = sequence.at(-1) as RecordedCall;
  if (sequence.length === 1 || sequence.some(({ racing }) => racing)) return sequence.length;
  const call = last.take.resolve(last);
  const textOf = ({ take, position }: RecordedCall): string | undefined => {
    const response = take.responseAt(position);
    return response && answerDigest(call, response);
  };
  const ending = textOf(last);
  return sequence.findLastIndex((other) => textOf(other) !== ending) + 2;
}

/** Without the calls that may have changed an answer, the answer would seem to change by itself. */
function suspectsIn(take: IndexedTake, sequence: RecordedCall[], { suspects }: ReplayIndex): RecordedCall[] {
  const found = suspects.of(sequence.filter(({ answered }) => answered)).flat();
  const keys = new Set(found.map(({ call }) => call.subject.key));
  return keys.size === 0 ? [] : take.calls.filter(({ subject }) => keys.has(subject.key));
}

function neededIn(index: ReplayIndex, take: IndexedTake, wanted: readonly RecordedCall[]): Set<RecordedCall> {
  const needed = new Set<RecordedCall>();
  const writes = new UnclaimedWrites(take);
  const turns = turnsOf(take);
  const seen = new Set<RecordedCall[]>();
  const waiting = [...wanted];
  for (let call = waiting.pop(); call; call = waiting.pop()) {
    if (needed.has(call)) continue;
    needed.add(call);
    const { sequence, previous } = turns.get(call) as Turn;
    if (previous) waiting.push(previous);
    if (!seen.has(sequence))
      waiting.push(sequence[leastLength(sequence) - 1] as RecordedCall, ...suspectsIn(take, sequence, index));
    seen.add(sequence);
    for (const write of writes.claimFor(call)) waiting.push(write);
  }
  return needed;
}

const describesServer = ({ subject }: RecordedCall): boolean =>
  subject.kind === 'protocol' && /^(initialize|server\/discover|.+\/list)$/.test(subject.tool);

/** Handshakes, tool lists and the tools sent to a model are the recording's pins: the newest of each stays. */
function pinningCalls({ takes }: ReplayIndex): Set<RecordedCall> {
  const newest = new Map<string, RecordedCall>();
  for (const call of takes.flatMap(({ calls }) => calls)) {
    const { kind, key } = call.subject;
    if (call.answered && kind === 'model') newest.set(toolsText(call.take.resolve(call)), call);
    // A list that a write changes must be known to change.
    if (call.answered && describesServer(call))
      newest.set(`${key} ${answerDigest(call.take.resolve(call), answerOf(call))}`, call);
  }
  return new Set(newest.values());
}

/** Without these calls, a line of config that is untrue would serve again. */
function disprovingCalls({ disproved, takes }: ReplayIndex): RecordedCall[] {
  const positions = new Map<string, Set<number>>();
  for (const { take, position } of disproved.all.flatMap(({ calls }) => calls))
    entryOf(positions, take.file.id, () => new Set()).add(position);
  return takes.flatMap(({ file, calls }) =>
    calls.filter(({ position }) => positions.get(file.id)?.has(position)),
  );
}

/** Another take that gave the same answer lets a session go on to takes that the first one disagrees with. */
function secondingCalls(
  { takes, world }: ReplayIndex,
  isUsed: (call: RecordedCall) => boolean,
): RecordedCall[] {
  const calls = takes.flatMap((take) => take.calls);
  const seconded = calls.filter(
    (call) => isUsed(call) && world.excludedBy(call) !== world.conflictsOf(call.take),
  );
  const answers = new Set(seconded.map(({ agreed }) => agreed));
  return calls.filter(({ agreed }) => answers.has(agreed));
}

/** A take that stopped polling early is passed over only while another shows how the answer went on. */
function furtherPolls({ takes }: ReplayIndex, isUsed: (call: RecordedCall) => boolean): RecordedCall[] {
  const staying = takes.filter(({ calls }) => calls.some(isUsed)).flatMap(({ calls }) => calls);
  return staying.flatMap(
    ({ stopsEarly, isEvidence, agreed }) => (stopsEarly && isEvidence && agreed?.run) || [],
  );
}

/** For each take, the positions of the used calls and of all that their answers rest on. */
export function neededPositions(index: ReplayIndex, isUsed: (call: RecordedCall) => boolean): Set<number>[] {
  const relied = new Set([
    ...pinningCalls(index),
    ...secondingCalls(index, isUsed),
    ...furtherPolls(index, isUsed),
    ...disprovingCalls(index),
  ]);
  return index.takes.map((take) => {
    const wanted = take.calls.filter((call) => isUsed(call) || relied.has(call));
    if (wanted.length === 0) return new Set();
    if (isInterwoven(take)) return new Set(take.file.calls.keys());
    // A take's first list is its own pin, so none of them may go while the take stays.
    const kept = take.calls.filter((call) => describesServer(call) || call.isEvidence);
    return new Set([...neededIn(index, take, [...wanted, ...kept])].map(({ position }) => position));
  });
}
