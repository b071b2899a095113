import fc from 'fast-check';
import { expect, test } from 'vitest';
import { ReplayState } from '../../../src/traffic/replay/state.js';
import { touches } from '../../../src/traffic/replay/writes.js';
import { anyCall, DECLARED, indexOf, makeApi, quirks, record } from '../../support/stateful-api.js';

const steps = fc.array(fc.record({ call: anyCall, overlaps: fc.nat(2), lag: fc.nat(2) }), { minLength: 5 });

test.each([
  ['undeclared', {}],
  ['declared', DECLARED],
])('the writes blamed for a miss are those that a pass over all of them finds (%s)', (_, tools) => {
  let blamed = 0;
  const picks = fc.array(fc.nat(), { minLength: 1 });
  const property = fc.property(quirks, steps, steps, picks, (kind, first, second, chosen) => {
    const takes = [first, second].map((calls) => record(makeApi(kind), calls));
    const { index } = indexOf(takes, tools);
    const [take] = index.takes;
    const writes = index.takes.flatMap(({ calls }) => calls.flatMap(({ write }) => write ?? []));
    const state = new ReplayState(index);
    const made = [];
    for (const write of writes.length > 0 ? chosen.map((pick) => writes[pick % writes.length]) : []) {
      const occurrence = made.filter((other) => other.write.id === write.id).length;
      made.push({ write, twin: take.writes.get(write.id)?.[occurrence] });
      state.apply(write);
      for (const recorded of take.calls) {
        const { subject, position, end } = recorded;
        const extra = made.filter(({ twin }) => !twin || twin.position > end);
        const missing = take.calls.filter(
          (call) => call.end < position && !made.some(({ twin }) => twin === call),
        );
        const idsOf = (list) =>
          list.flatMap(({ write }) => (write && touches(write, subject) ? [write.id] : []));
        const divergence = state.divergenceFrom(take);
        expect(divergence.extra(subject, recorded).writes.map(({ id }) => id)).toEqual(idsOf(extra));
        expect(divergence.missing(subject, recorded).writes.map(({ id }) => id)).toEqual(idsOf(missing));
        blamed += idsOf(extra).length * idsOf(missing).length;
      }
    }
  });
  fc.assert(property, { seed: 20270102, numRuns: 150 });
  expect(blamed).toBeGreaterThan(100);
});
