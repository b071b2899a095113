import type { Effect } from '../calls/effect.js';
import { toolsSentIn } from '../calls/model/sent-tools.js';
import type { StoredCall, Take } from '../recordings/format.js';
import { requestOf } from '../recordings/stored-call.js';
import type { ReplayIndex } from './index.js';
import { ReplayState } from './state.js';
import type { AnswerDifference } from './world/differences.js';

/** What a new take brings, next to the takes before it. */
export interface TakeReview {
  calls: number;
  /** Calls that replay would have missed, as no earlier take that agrees with it could answer them in that state. */
  added: number;
  raced: number;
  /** It sent tools to a model, and so is pinned to those. */
  sendsTools: boolean;
  effects: Record<Effect, string[]>;
  /** Calls that an earlier take answered otherwise in the same state, with the fields that differ. */
  disagreements: { tool: string; request: string; take: string; differences: AnswerDifference[] }[];
}

/** Compares a take with what the index holds, and then adds it. */
export function reviewAndAdd(index: ReplayIndex, file: Take): TakeReview {
  const take = index.prepare(file);
  const earlier = new ReplayState(index, index.world.conflictsOf(take));
  const tools = { read: new Set<string>(), write: new Set<string>() };
  const review = { calls: 0, added: 0, raced: 0 };
  for (const { subject, answered, racing, write } of take.calls) {
    if (subject.kind === 'tool') tools[subject.effect].add(subject.tool);
    review.calls += Number(answered);
    review.added += Number(answered && index.replays(subject) && earlier.peek(subject).length === 0);
    review.raced += Number(answered && racing !== undefined);
    if (write) earlier.apply(write);
  }
  index.add(take);
  const own = index.world.disagreements.filter(
    ({ call }) => call.take === take && call.agreed?.takes.length === 1,
  );
  const disagreements = [...new Map(own.toReversed().map((one) => [one.call, one])).values()]
    .reverse()
    .map(({ call, other, differences }) => {
      const { method, target } = requestOf(file.calls[call.position] as StoredCall);
      return {
        tool: call.subject.tool,
        request: `${method} ${target}`,
        take: other.take.file.id,
        differences,
      };
    });
  const sendsTools = take.calls.some(
    (call) => call.subject.kind === 'model' && toolsSentIn(take.resolve(call).keyed.body).length > 0,
  );
  return {
    ...review,
    sendsTools,
    disagreements,
    effects: { read: [...tools.read], write: [...tools.write] },
  };
}
