import fc from 'fast-check';
import { configSchema } from '../../src/project/config/project.js';
import { Resolver } from '../../src/traffic/calls/resolver.js';
import { storeCall } from '../../src/traffic/recordings/stored-call.js';
import { ReplayIndex } from '../../src/traffic/replay/index.js';
import { SecretNames } from '../../src/traffic/secrets/names.js';

const upstream = {
  name: 'api',
  kind: 'http',
  origin: 'http://api.test',
  basePath: '',
  liveInReplay: false,
  ignore: [],
};

/** True of every API that `makeApi` makes. */
export const DECLARED = {
  peek: { readOnly: true },
  set: { scope: ['id'] },
  add: { scope: ['id'] },
  remove: { scope: ['id'] },
  note: { touches: ['list_notes'] },
  list_notes: {},
};

/** A stateful API. `quirks` decide whether writes tell their result, and whether one fails after taking effect. */
export function makeApi({ talkative, timesOut, modulus }) {
  const items = new Map([[0, 1]]);
  const notes = [];
  const written = (value) => [timesOut && value === 2 ? 504 : 200, talkative ? value : 'ok'];
  return ({ tool, id, value }) => {
    if (tool === 'get' || tool === 'peek') return items.has(id) ? [200, items.get(id)] : [404, 'none'];
    if (tool === 'list_all') return [200, [...items].sort()];
    if (tool === 'list_notes') return [200, [...notes]];
    if (tool === 'note') return written(notes.push(value));
    if (tool === 'clear') return written(items.clear() ?? 0);
    if (tool === 'set') return written(items.set(id, value).get(id));
    if (!items.has(id)) return [404, 'none'];
    if (tool === 'remove') return written(Number(items.delete(id)));
    return written(items.set(id, (items.get(id) * 2 + value) % modulus).get(id));
  };
}

export const quirks = fc.record({
  talkative: fc.boolean(),
  timesOut: fc.boolean(),
  modulus: fc.integer({ min: 2, max: 7 }),
});
const value = fc.nat(1);
export const onItem = (id) =>
  fc.oneof(
    fc.record({ tool: fc.constantFrom('get', 'peek', 'remove'), id }),
    fc.record({ tool: fc.constantFrom('set', 'add'), id, value }),
  );
export const anyCall = fc.oneof(
  { weight: 5, arbitrary: onItem(fc.nat(1)) },
  { weight: 2, arbitrary: fc.record({ tool: fc.constantFrom('list_all', 'list_notes', 'clear') }) },
  { weight: 1, arbitrary: fc.record({ tool: fc.constant('note'), value }) },
);

export const requestFor = ({ tool, ...args }) => ({
  method: 'POST',
  target: `/${tool}`,
  headers: [],
  body: Buffer.from(JSON.stringify(args)),
});

/** Each call may say how many later ones arrived before it was answered; it takes effect at `lag` within that time. */
export function record(api, calls) {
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

/** The index of takes that hold these calls, and the way to resolve a call against it. */
export function indexOf(takes, tools) {
  const resolver = new Resolver(upstream, tools);
  const index = new ReplayIndex(new Map([['api', resolver]]), new SecretNames(configSchema.parse({}).redact));
  index.addAll(takes.map((calls, id) => ({ recording: 'r', id: String(id), origins: {}, calls })));
  return { index, resolve: (call) => resolver.resolve(requestFor(call)) };
}
