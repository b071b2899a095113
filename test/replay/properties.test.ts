import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Resolver } from '../../src/calls/resolver.js';
import { configSchema } from '../../src/config/project.js';
import { storeCall } from '../../src/recordings/stored-call.js';
import { ReplayIndex } from '../../src/replay/index.js';
import { explainMiss } from '../../src/replay/miss.js';
import { answerOf } from '../../src/replay/recorded.js';
import { ReplayState } from '../../src/replay/state.js';
import { SecretNames } from '../../src/secrets/names.js';

const SEEDED = { seed: 20270102, numRuns: 1500 };
const upstream = {
  name: 'api',
  kind: 'http',
  origin: 'http://api.test',
  basePath: '',
  liveInReplay: false,
  ignore: [],
};

/** True of every API that `makeApi` makes. */
const DECLARED = {
  peek: { readOnly: true },
  set: { scope: ['id'] },
  add: { scope: ['id'] },
  remove: { scope: ['id'] },
  note: { touches: ['list_notes'] },
  list_notes: {},
};

/** A stateful API. `quirks` decide whether writes tell their result, and whether one fails after taking effect. */
function makeApi({ talkative, timesOut, modulus }) {
  const items = new Map([[0, 1]]);
  const notes = [];
  const written = (value) => [timesOut && value === 2 ? 504 : 200, talkative ? value : 'ok'];
  return ({ tool, id, value }) => {
    if (tool === 'get' || tool === 'peek') return items.has(id) ? [200, items.get(id)] : [404, 'none'];
    if (tool === 'list') return [200, [...items].sort()];
    if (tool === 'list_notes') return [200, [...notes]];
    if (tool === 'note') return written(notes.push(value));
    if (tool === 'clear') return written(items.clear() ?? 0);
    if (tool === 'set') return written(items.set(id, value).get(id));
    if (!items.has(id)) return [404, 'none'];
    if (tool === 'remove') return written(Number(items.delete(id)));
    return written(items.set(id, (items.get(id) * 2 + value) % modulus).get(id));
  };
}

const quirks = fc.record({
  talkative: fc.boolean(),
  timesOut: fc.boolean(),
  modulus: fc.integer({ min: 2, max: 7 }),
});
const value = fc.nat(1);
const onItem = (id) =>
  fc.oneof(
    fc.record({ tool: fc.constantFrom('get', 'peek', 'remove'), id }),
    fc.record({ tool: fc.constantFrom('set', 'add'), id, value }),
  );
const anyCall = fc.oneof(
  { weight: 5, arbitrary: onItem(fc.nat(1)) },
  { weight: 2, arbitrary: fc.record({ tool: fc.constantFrom('list', 'list_notes', 'clear') }) },
  { weight: 1, arbitrary: fc.record({ tool: fc.constant('note'), value }) },
);

const requestFor = ({ tool, ...args }) => ({
  method: 'POST',
  target: `/${tool}`,
  headers: [],
  body: Buffer.from(JSON.stringify(args)),
});

/** Each call may say how many later ones arrived before it was answered; it takes effect at `lag` within that time. */
function record(api, calls) {
  const answers = [];
  const effectAt = (index) => index + Math.min(calls[index].lag ?? 0, calls[index].overlaps ?? 0) + 0.1;
  for (const index of [...calls.keys()].sort((a, b) => effectAt(a) - effectAt(b)))
    answers[index] = api(calls[index].call);
  return calls.map(({ call, overlaps }, index) => {
    const response = {
      status: answers[index][0],
      headers: [],
      body: Buffer.from(JSON.stringify(answers[index][1])),
    };
    return storeCall({ upstream: 'api', tool: call.tool, request: requestFor(call), response, overlaps })[0];
  });
}

/** The answers up to the first miss. */
function replay(takes, tools, calls) {
  const resolver = new Resolver(upstream, tools);
  const index = new ReplayIndex(new Map([['api', resolver]]), new SecretNames(configSchema.parse({}).redact));
  for (const [id, stored] of takes.entries())
    index.add(index.prepare({ recording: 'r', id: String(id), origins: {}, calls: stored }));
  const state = new ReplayState(index);
  const answers = [];
  for (const call of calls.map((sent) => resolver.resolve(requestFor(sent)))) {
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
    const take = record(makeApi(kind), [...calls, { call: { tool: 'list' } }]);
    const session = [...interleave(lists, second), { tool: 'list' }];
    expect(replay([take], DECLARED, session)).toEqual(session.map(makeApi(kind)));
  });
  fc.assert(property, SEEDED);
});
