import fc from 'fast-check';
import { expect, test } from 'vitest';
import { neededPositions } from '../../../src/commands/upkeep/needed-calls.js';
import { withCallsAt } from '../../../src/commands/upkeep/recordings.js';
import { withoutStale } from '../../../src/commands/upkeep/stale-calls.js';
import { answerOf } from '../../../src/traffic/replay/recorded.js';
import { ReplayState } from '../../../src/traffic/replay/state.js';
import { anyCall, DECLARED, indexOf, makeApi, quirks, record } from '../../support/stateful-api.js';

const SEEDED = { seed: 20270102, numRuns: 1500 };
const RULES = [
  ['undeclared', {}],
  ['declared', DECLARED],
];

/** Takes and sessions draw on one small pool of calls, so that they meet each other's states often. */
const worlds = (overlaps) =>
  fc.array(anyCall, { minLength: 2, maxLength: 5 }).chain((pool) => {
    const call = fc.constantFrom(...pool);
    const sessions = fc.array(fc.array(call, { minLength: 1, maxLength: 6 }), { minLength: 1, maxLength: 3 });
    const take = fc.array(fc.record({ call, overlaps, lag: fc.nat(2) }), { minLength: 1, maxLength: 9 });
    return fc.record({
      kind: quirks,
      takes: fc.array(take, { minLength: 1, maxLength: 5 }),
      sessions,
      later: sessions,
    });
  });

/** What each call of a session is served; undefined for a miss. */
function served({ index, resolve }, calls) {
  const state = new ReplayState(index);
  return calls.map((call) => state.serve(resolve(call)));
}

const answers = (recording, calls) =>
  served(recording, calls).map(
    (one) => one && [answerOf(one).status, JSON.parse(answerOf(one).body.toString())],
  );

function pruned(recording, sessions, tools) {
  const used = new Set(sessions.flatMap((calls) => served(recording, calls)));
  const needed = neededPositions(recording.index, (call) => used.has(call));
  const takes = recording.index.takes.map(({ file, rank }) =>
    withCallsAt(file, (at) => needed[rank].has(at)),
  );
  return indexOf(
    takes.map(({ calls }) => calls),
    tools,
  );
}

function expectOnlyTrueAnswers(recording, kind, sessions) {
  for (const calls of sessions) {
    const given = [...answers(recording, calls), undefined];
    const upToMiss = given.slice(0, given.indexOf(undefined));
    expect(upToMiss).toEqual(calls.slice(0, upToMiss.length).map(makeApi(kind)));
  }
}

const size = ({ index }) => index.takes.flatMap(({ calls }) => calls).length;

test.each(RULES)('after pruning, every session of the runs replays the same (%s)', (_, tools) => {
  let removed = 0;
  const property = fc.property(worlds(fc.constantFrom(0, 0, 0, 1, 3)), ({ kind, takes, sessions }) => {
    // `peek` changes by itself, as a polled job does.
    const polling =
      (api, ticks = 0) =>
      (call) =>
        call.tool === 'peek' ? [200, Math.min(++ticks, 3)] : api(call);
    const before = indexOf(
      takes.map((calls) => record(polling(makeApi(kind)), calls)),
      tools,
    );
    const after = pruned(before, sessions, tools);
    const outcome = (recording, calls) => [
      answers(recording, calls),
      served(recording, calls).map((one) => [one?.take.file.id, one?.racing?.count]),
    ];
    for (const calls of sessions) expect(outcome(after, calls)).toEqual(outcome(before, calls));
    removed += size(before) - size(after);
  });
  fc.assert(property, SEEDED);
  expect(removed).toBeGreaterThan(SEEDED.numRuns * 3);
});

test.each(RULES)('after pruning, other sessions get a true answer or none (%s)', (_, tools) => {
  const property = fc.property(worlds(fc.constant(0)), ({ kind, takes, sessions, later }) => {
    const before = indexOf(
      takes.map((calls) => record(makeApi(kind), calls)),
      tools,
    );
    expectOnlyTrueAnswers(pruned(before, sessions, tools), kind, later);
  });
  fc.assert(property, SEEDED);
});

test.each([
  ['stays a write', (tools) => tools],
  ['now reads as harmless', (tools, tool) => ({ ...tools, [tool]: { readOnly: true } })],
])("dropping a tool that %s never serves another state's answer", (_, todays) => {
  let stranded = 0;
  const property = fc.property(
    worlds(fc.constant(0)),
    fc.constantFrom({}, DECLARED),
    ({ kind, takes, sessions }, tools) => {
      const { tool } = takes[0][0].call;
      const stored = takes.map((calls) => record(makeApi(kind), calls));
      const [before, after] = [tools, todays(tools, tool)].map((rules) => indexOf(stored, rules).index.takes);
      const cleaned = before.map((take, rank) => {
        const stale = takes[rank].flatMap(({ call }, at) => (call.tool === tool ? [at] : []));
        return withoutStale(take, after[rank], new Set(stale));
      });
      const repinned = indexOf(
        cleaned.map(({ take }) => take.calls),
        todays(tools, tool),
      );
      expectOnlyTrueAnswers(repinned, kind, sessions);
      expect(
        sessions.flatMap((calls) => served(repinned, calls)).map((one) => one?.subject.tool),
      ).not.toContain(tool);
      stranded += cleaned.flatMap((one) => [...one.stranded, ...one.dropped]).length;
    },
  );
  fc.assert(property, SEEDED);
  expect(stranded).toBeGreaterThan(SEEDED.numRuns);
});
