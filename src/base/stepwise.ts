import { setImmediate as nextTurn } from 'node:timers/promises';

/** Long work that yields wherever it may be paused. Its caller chooses whether it is. */
export type Stepwise<Result = void> = Generator<void, Result>;

/** A call takes a few turns of the event loop, and waits this long in each. */
const SLICE_MS = 4;

export function atOnce<Result>(work: Stepwise<Result>): Result {
  for (;;) {
    const step = work.next();
    if (step.done) return step.value;
  }
}

/** Does the work in slices, between which the process goes on serving. */
export async function inSlices<Result>(work: Stepwise<Result>): Promise<Result> {
  for (;;) {
    await nextTurn();
    const end = performance.now() + SLICE_MS;
    do {
      const step = work.next();
      if (step.done) return step.value;
    } while (performance.now() < end);
  }
}
