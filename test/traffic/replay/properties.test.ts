import fc from 'fast-check';
import { expect, test } from 'vitest';
import { explainMiss } from '../../../src/traffic/replay/miss.js';
import { answerOf } from '../../../src/traffic/replay/recorded.js';
import { ReplayState } from '../../../src/traffic/replay/state.js';
import { anyCall, DECLARED, indexOf, makeApi, onItem, quirks, record } from '../../support/stateful-api.js';

const SEEDED = { seed: 20270102, numRuns: 1500 };

/** The answers up to the first miss. */
function replay(takes, tools, calls) {
  const { index, resolve } = indexOf(takes, tools);
  const state = new ReplayState(index);
  const answers = [];
  for (const call of calls.map(resolve)) {
    const served = state.serve(call);
    if (!served) {
      expect(explainMiss(call, state).message).not.toBe('');
      break;
    }
    answers.push([answerOf(served).status, JSON.parse(answerOf(served).body.toString())]);
  }
  return answers;
}

const oneByOne = (calls) => calls.map((call) => ({ call }));
const overlapping = fc.array(fc.record({ call: anyCall, overlaps: fc.nat(3), lag: fc.nat(3) }), {
  maxLength: 10,
});

test.each([
  ['undeclared', {}],
  ['declared', DECLARED],
])('every answer up to the first miss is what the API itself would give (%s)', (_, tools) => {
  // Sessions are drawn from one small pool of calls, so that they meet each other's states often.
  const sessions = fc.array(anyCall, { minLength: 2, maxLength: 5 }).chain((pool) =>
    fc.array(fc.array(fc.constantFrom(...pool), { minLength: 1, maxLength: 7 }), {
      minLength: 2,
      maxLength: 12,
    }),
  );
  let served = 0;
  const property = fc.property(quirks, sessions, (kind, [session, ...earlier]) => {
    const answers = replay(
      earlier.map((calls) => record(makeApi(kind), oneByOne(calls))),
      tools,
      session,
    );
    served += answers.length;
    expect(answers).toEqual(session.slice(0, answers.length).map(makeApi(kind)));
  });
  fc.assert(property, SEEDED);
  expect(served).toBeGreaterThan(SEEDED.numRuns);
});

test.each([
  ['undeclared', {}],
  ['declared', DECLARED],
])('a rerun of the session just recorded never misses, whatever overlapped (%s)', (_, tools) => {
  const takes = fc.array(fc.tuple(quirks, overlapping), { minLength: 1, maxLength: 4 });
  const property = fc.property(takes, (all) => {
    const session = all.at(-1)[1].map(({ call }) => call);
    expect(
      replay(
        all.map(([kind, calls]) => record(makeApi(kind), calls)),
        tools,
        session,
      ),
    ).toHaveLength(session.length);
  });
  fc.assert(property, SEEDED);
});

test('with scope declared, parallel workers replay in any interleaving, with the right answers', () => {
  const workers = fc.tuple(...[0, 1, 2].map((id) => fc.array(onItem(fc.constant(id)), { maxLength: 6 })));
  const schedule = fc.array(fc.nat(2), { minLength: 18, maxLength: 18 });
  const interleave = (lists, picks) => {
    const left = lists.map((list) => [...list]);
    return [...picks.flatMap((pick) => left[pick].splice(0, 1)), ...left.flat()];
  };
  const property = fc.property(quirks, workers, schedule, schedule, (kind, lists, first, second) => {
    const order = interleave(lists, first);
    // A worker's call stays open until that worker's next one.
    const calls = order.map((call, index) => ({
      call,
      overlaps: Math.max(
        0,
        order.slice(index + 1).findIndex(({ id }) => id === call.id),
      ),
    }));
    const take = record(makeApi(kind), [...calls, { call: { tool: 'list_all' } }]);
    const session = [...interleave(lists, second), { tool: 'list_all' }];
    expect(replay([take], DECLARED, session)).toEqual(session.map(makeApi(kind)));
  });
  fc.assert(property, SEEDED);
});
