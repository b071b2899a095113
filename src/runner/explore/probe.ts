import { leavesOf } from '../../base/json/leaves.js';
import type { Call } from '../../traffic/calls/call.js';
import { isPassingFault } from '../../traffic/calls/wire.js';
import type { ReplayIndex } from '../../traffic/replay/index.js';
import { answerOf, type RecordedCall } from '../../traffic/replay/recorded.js';
import { hasSameContent } from '../../traffic/replay/world/answered.js';
import { answerFields } from '../../traffic/values/messages.js';
import { isRateLimit } from '../../traffic/values/rate-limits.js';
import { idNameOf } from '../../traffic/values/vocabulary.js';
import { plannedCallOf } from './planned-calls.js';

/** A call that the recording has answered, and the sandbox has not been sent. */
export interface RecalledCall {
  call: Call;
  recorded: RecordedCall;
}

/** Whether the sandbox must give this very answer. One of a polling sequence, or one that raced a write, may differ. */
export function isComparable({ recorded }: RecalledCall, index: ReplayIndex): boolean {
  const { subject, state, racing, take } = recorded;
  const run =
    index.answers
      .get(subject.key)
      ?.runs.get(state.sum)
      ?.find(([first]) => first?.take === take) ?? [];
  const answer = answerOf(recorded);
  const isSteady = run.every((other) => hasSameContent(answerOf(other), answer));
  return (
    !racing &&
    isSteady &&
    !isPassingFault(answer) &&
    !isRateLimit(answer) &&
    !answer.unfinished &&
    ![401, 403].includes(answer.status)
  );
}

export const argValuesOf = (call: Call): string[] =>
  leavesOf(plannedCallOf(call).args).map(({ value }) => String(value));

/** The read, and those before it that showed the ids which it sends. */
export function withSources(read: RecalledCall, reads: readonly RecalledCall[]): RecalledCall[] {
  const earlier = reads.slice(0, reads.indexOf(read));
  const sources = argValuesOf(read.call).flatMap((value) => {
    const shows = ({ call, recorded }: RecalledCall): boolean =>
      answerFields(call.protocol, answerOf(recorded)).some(
        (field) => field.value === value && idNameOf(field.name),
      );
    const source = earlier.find(shows);
    return source && !argValuesOf(source.call).includes(value) ? [source] : [];
  });
  return [...new Set([...sources.flatMap((source) => withSources(source, earlier)), read])];
}

export interface SandboxCheck {
  /** How many reads each upstream gets. Beyond the first, only a take's count. */
  count: number;
  /** The `setup` may give things new ids, so a read can only follow those that show them. */
  mayBeRebuilt: boolean;
}

/** The reads that would best show a sandbox which was not reset, in their order: those about what the writes change. */
export function bestProbes(
  reads: readonly RecalledCall[],
  writes: readonly Call[],
  index: ReplayIndex,
  { count, mayBeRebuilt }: SandboxCheck,
): RecalledCall[] {
  const written = new Set(writes.flatMap(argValuesOf));
  const scoreOf = ({ call, recorded }: RecalledCall): number => {
    const answer = answerOf(recorded);
    const isNamed = argValuesOf(call).some((value) => written.has(value));
    const isOfTake = !recorded.take.file.explored;
    const isChanged = index.answers
      .get(recorded.subject.key)
      ?.all.some((other) => !hasSameContent(answerOf(other), answer));
    const signs: [boolean | undefined, number][] = [
      [isChanged && (isOfTake || isNamed), 8],
      [isOfTake, 4],
      [isNamed, 2],
      [[...written].some((value) => value.length > 2 && answer.body.includes(value)), 1],
      [answer.status < 400 && /id\\?"/i.test(answer.body.toString('latin1')), 0.5],
    ];
    return signs.reduce((score, [holds, points]) => score + (holds ? points : 0), 0);
  };
  const scored = reads.map((read) => ({ read, score: scoreOf(read) }));
  const chosen = new Set<RecalledCall>();
  for (const { read } of scored.sort((a, b) => b.score - a.score)) {
    const { length } = [...chosen].filter(({ call }) => call.upstream === read.call.upstream);
    if (length >= count || (length > 0 && read.recorded.take.file.explored)) continue;
    const added = (mayBeRebuilt ? withSources(read, reads) : [read]).filter((one) => !chosen.has(one));
    if (length === 0 || length + added.length <= count) for (const one of added) chosen.add(one);
  }
  return reads.filter((read) => chosen.has(read));
}
