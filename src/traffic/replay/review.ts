import type { Effect } from '../calls/effect.js';
import type { Take } from '../recordings/format.js';
import type { ReplayIndex } from './index.js';
import type { RecordedCall } from './recorded.js';
import { ReplayState } from './state.js';
import { answerText } from './writes.js';

/** What a new take brings, next to the takes before it. */
export interface TakeReview {
  calls: number;
  /** Calls that replay would have missed, as no earlier take could answer them in that state. */
  added: number;
  raced: number;
  effects: Record<Effect, string[]>;
  /** Calls that an earlier take answered otherwise in the same state. */
  disagreements: { tool: string; request: string; take: string }[];
}

/** Compares a take with what the index holds, and then adds it. */
export function reviewAndAdd(index: ReplayIndex, file: Take): TakeReview {
  const take = index.prepare(file);
  const earlier = new ReplayState(index);
  const tools = { read: new Set<string>(), write: new Set<string>() };
  const review = { calls: 0, added: 0, raced: 0, disagreements: [] as TakeReview['disagreements'] };

  for (const recorded of take.calls) {
    if (recorded.subject.kind === 'tool') tools[recorded.subject.effect].add(recorded.subject.tool);
    const known = recorded.answered ? earlier.peek(recorded.subject) : [];
    review.calls += Number(recorded.answered);
    review.added += Number(recorded.answered && known.length === 0 && index.replays(recorded.subject));
    review.raced += Number(recorded.answered && recorded.racing !== undefined);
    const [first] = known;
    if (first && recorded.subject.kind === 'tool' && !recorded.racing && !first.racing) {
      const call = take.resolve(recorded);
      const textOf = (other: RecordedCall): string | undefined => {
        const response = other.take.responseAt(other.position);
        return response && answerText(call, response);
      };
      const text = textOf(recorded);
      if (!known.some((other) => textOf(other) === text)) {
        review.disagreements.push({
          tool: call.tool,
          request: `${call.request.method} ${call.request.target}`,
          take: first.take.file.id,
        });
      }
    }
    if (recorded.write) earlier.apply(recorded.write);
  }
  index.add(take);
  return { ...review, effects: { read: [...tools.read], write: [...tools.write] } };
}
