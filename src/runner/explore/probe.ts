import { leavesOf } from '../../base/json/leaves.js';
import type { Call } from '../../traffic/calls/call.js';
import { isPassingFault } from '../../traffic/calls/wire.js';
import type { ReplayIndex } from '../../traffic/replay/index.js';
import { answerOf, type RecordedCall } from '../../traffic/replay/recorded.js';
import { hasSameContent } from '../../traffic/replay/world/answered.js';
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
    !answer.unfinished &&
    ![401, 403].includes(answer.status)
  );
}

const valuesIn = (call: Call): string[] =>
  leavesOf(plannedCallOf(call).args).map(({ value }) => String(value));

/** The read that would best show a sandbox which was not reset: one about what the writes change. */
export function bestProbe(
  reads: readonly RecalledCall[],
  writes: readonly Call[],
  index: ReplayIndex,
): RecalledCall | undefined {
  const written = new Set(writes.flatMap(valuesIn));
  const scoreOf = ({ call, recorded }: RecalledCall): number => {
    const answer = answerOf(recorded);
    const isNamed = valuesIn(call).some((value) => written.has(value));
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
  return scored.sort((a, b) => b.score - a.score)[0]?.read;
}
