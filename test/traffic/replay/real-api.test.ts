import { createHash } from 'node:crypto';
import fc from 'fast-check';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { makeRecording, Reply } from '../../support/in-memory.js';

beforeEach(() => void vi.useFakeTimers({ toFake: ['Date'], now: Date.parse('2027-01-04T09:00:00Z') }));
afterEach(() => void vi.useRealTimers());

const hex = (seed) => createHash('md5').update(String(seed)).digest('hex');
const uuid = (seed) => hex(seed).replace(/(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-');
const UPSTREAMS = { api: 'http://api.test', billing: 'http://billing.test' };

/** Sessions are drawn from one small pool of steps, so that they meet each other's states often. */
const sessionsOf = (step) =>
  fc.array(step, { minLength: 2, maxLength: 5 }).chain((pool) =>
    fc.array(fc.array(fc.constantFrom(...pool), { minLength: 1, maxLength: 6 }), {
      minLength: 2,
      maxLength: 5,
    }),
  );

/** What an agent gets from an API with no proxy between. */
const live = (api, agent) => makeRecording({ upstreams: UPSTREAMS }).record(api, agent);

test('with UUID keys, two tenants, refusals that change state and two upstreams over one store, no answer is wrong', async () => {
  function store() {
    const values = new Map();
    return ({ method, path, query, headers }) => {
      const place = `${headers.authorization} ${query.key}`;
      if (method === 'GET')
        return {
          value: values.get(place) ?? hex(place).length + Number.parseInt(hex(place).slice(0, 3), 16),
        };
      values.set(place, (values.get(place) ?? 0) * 2 + path.length);
      return new Reply({ '/charge': 402, '/hold': 409 }[path] ?? 200, { done: path === '/add' });
    };
  }
  const step = fc.record({
    line: fc.constantFrom('GET /kv', 'GET /kv', 'POST /add', 'POST /charge', 'POST /hold'),
    key: fc.nat(1),
    tenant: fc.nat(1),
    upstream: fc.constantFrom('api', 'billing'),
  });
  const as = (tenant) => ({ authorization: `Bearer ${hex(`tenant ${tenant}`)}` });
  const agent = (steps) => async (send) => {
    for (const { line, key, tenant, upstream } of steps)
      await send(`${line}?key=${uuid(key)}`, undefined, { upstream, headers: as(tenant) });
  };
  // With one caller in a recording, any other credential is taken for its stand-in.
  const both = ['api', 'billing'].flatMap((upstream) =>
    [0, 1].map((tenant) => ({ line: 'GET /kv', key: 2, tenant, upstream })),
  );
  let served = 0;
  const property = fc.asyncProperty(sessionsOf(step), async ([session, ...earlier]) => {
    const recording = makeRecording({ upstreams: UPSTREAMS });
    for (const steps of earlier) await recording.record(store(), agent([...both, ...steps]));
    const { answers } = await recording.replay(agent(session));
    served += answers.length;
    expect(answers).toEqual((await live(store(), agent(session))).slice(0, answers.length));
  });
  await fc.assert(property, { seed: 20270102, numRuns: 60 });
  expect(served).toBeGreaterThan(60);
});

const MINTS = {
  serial: (start) => (n) => start + n,
  prefixed: (start) => (n) => `tk_${hex(`${start} ${n}`).slice(0, 9)}1`,
  uuid: (start) => (n) => uuid(`${start} ${n}`),
};

/** A helpdesk that a setup has just given one ticket. Tickets and notes count on from the same small numbers. */
function helpdesk(mint) {
  const stamp = () => {
    vi.setSystemTime(Date.now() + 700);
    return new Date().toISOString();
  };
  const made = (all, kind, fields) => {
    const id = mint(all.length);
    all.push({ id, ...fields, url: `http://api.test/${kind}/${id}`, created_at: stamp() });
    return all.at(-1);
  };
  const [tickets, notes] = [[], []];
  made(tickets, 'tickets', { title: 'Old', priority: 1, open: true });
  return ({ method, path, body }) => {
    const [, , id, part] = path.split('/');
    const ticket = tickets.find((one) => String(one.id) === id);
    if (id === undefined)
      return method === 'GET' ? tickets : new Reply(201, made(tickets, 'tickets', { ...body, open: true }));
    if (!ticket) return new Reply(404, {});
    if (part === 'close') return Object.assign(ticket, { open: false, closed_at: stamp() });
    if (!part) return ticket;
    if (method === 'GET') return notes.filter((note) => note.ticket_id === ticket.id);
    return new Reply(201, made(notes, 'notes', { ticket_id: ticket.id, ...body }));
  };
}

const helpdeskStep = fc.record({
  does: fc.constantFrom('list', 'create', 'get', 'close', 'note', 'notes'),
  n: fc.nat(1),
});

/** It learns its ids from the answers. `word` is its own wording, which the config ignores. */
const helpdeskAgent = (steps, word) => async (send) => {
  let ids = (await send('GET /tickets')).map(({ id }) => id);
  for (const [at, { does, n }] of steps.entries()) {
    const ticket = `/tickets/${ids.at(n % ids.length)}`;
    if (does === 'list') await send('GET /tickets');
    if (does === 'create')
      ids = [...ids, (await send('POST /tickets', { title: `New ${n}`, priority: n + 1 })).id];
    if (does === 'get') await send(`GET ${ticket}`);
    if (does === 'close') await send(`POST ${ticket}/close`);
    if (does === 'note')
      await send(`POST ${ticket}/notes`, { text: `A note in the ${word} wording, step ${'abcdef'[at]}` });
    if (does === 'notes') await send(`GET ${ticket}/notes`);
  }
};

/** Ids by their order of appearance for each kind, and times by name alone: two right runs then read the same. */
function upToMinted(answers) {
  const seen = new Map();
  const named = (kind, id) =>
    seen.get(`${kind} ${id}`) ?? seen.set(`${kind} ${id}`, `${kind} ${seen.size}`).get(`${kind} ${id}`);
  return answers.map((answer) =>
    [answer].flat().map(({ id, url, ticket_id, created_at, closed_at, ...rest }) => {
      const [kind, inLink] = url.split('/').slice(-2);
      return {
        ...rest,
        ids: [named(kind, id), named(kind, inLink), ticket_id && named('tickets', ticket_id)],
        times: [created_at, closed_at].map(Boolean),
      };
    }),
  );
}

test('on an API that mints ids and times, no answer is wrong, and a take that agrees never turns a green path red', async () => {
  const starts = fc.array(fc.integer({ min: 1, max: 4 }), { minLength: 5, maxLength: 5 });
  let served = 0;
  const property = fc.asyncProperty(
    fc.constantFrom(...Object.keys(MINTS)),
    starts,
    sessionsOf(helpdeskStep),
    async (kind, firstIds, [session, ...earlier]) => {
      const recording = makeRecording({ ignore: ['text'] });
      const green = [];
      for (const [take, steps] of earlier.entries()) {
        vi.setSystemTime(Date.now() + 3_600_000);
        await recording.record(
          helpdesk(MINTS[kind](firstIds[take])),
          helpdeskAgent(steps, `number ${'abcd'[take]}`),
        );
        green.push(steps);
        for (const path of [...green, session]) {
          const { answers, miss } = await recording.replay(helpdeskAgent(path, 'session'));
          if (path !== session) expect(miss).toBeUndefined();
          else if (!miss && !green.includes(session)) green.push([...session]);
          const truth = await live(helpdesk(MINTS[kind](50)), helpdeskAgent(path, 'session'));
          expect(upToMinted(answers)).toEqual(upToMinted(truth).slice(0, answers.length));
          served += answers.length;
        }
      }
    },
  );
  await fc.assert(property, { seed: 20270102, numRuns: 15 });
  expect(served).toBeGreaterThan(200);
});
