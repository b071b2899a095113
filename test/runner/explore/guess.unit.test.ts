import { expect, test } from 'vitest';
import { GuessAllotment } from '../../../src/runner/explore/allotment.js';
import { ReadGuesser } from '../../../src/runner/explore/guess/guesser.js';
import { AgentHabits, toolKeyOf } from '../../../src/runner/explore/guess/habits.js';
import { nextPageOf } from '../../../src/runner/explore/guess/pages.js';
import { daysWrittenIn } from '../../../src/runner/explore/guess/text-values.js';
import { addSequence, stateNode, waysThrough } from '../../../src/runner/explore/state-tree.js';

const tool = (name, schemas = {}, more = {}) => ({
  upstream: 'api',
  tool: name,
  required: Object.keys(schemas),
  schemas,
  ignored: [],
  ...more,
});
const seen = (name, args, answer = null) => ({ upstream: 'api', tool: name, args, answer });
const text = { type: 'string' };

/** The guesses, likeliest first, after these calls. */
function guesses(tools, { input = '', calls = [], lessons = [] }) {
  const habits = new AgentHabits(lessons, new Map(tools.map((one) => [toolKeyOf(one), one])), 2027);
  const guesser = new ReadGuesser(habits, tools, { id: 'own', input }, 50);
  for (const call of calls) guesser.see(call, 1);
  const all = [];
  for (let next = guesser.ranking.next(); next; next = guesser.ranking.next())
    all.push(
      `${next.tool} ${Object.values(next.args).map((value) => JSON.stringify(value))}`
        .replaceAll('"', '')
        .trim(),
    );
  return all;
}

test('names alone lead from a list to its items, with the type that the schema asks for', () => {
  const tools = [
    tool('get_order', { order_id: { type: 'integer' } }),
    tool('get_users', { user_ids: { type: 'array', items: text } }),
  ];
  const answer = { orders: [{ id: '7', quantity: 3, user: { id: 12 } }, { id: '8' }] };
  const found = guesses(tools, { calls: [seen('dashboard', {}, answer)] });
  expect(found.filter((line) => line.startsWith('get_order')).slice(0, 2)).toEqual([
    'get_order 7',
    'get_order 8',
  ]);
  expect(found.find((line) => line.startsWith('get_users'))).toBe('get_users [12]');
  expect(found).not.toContain('get_order 3');
});

test("another case's take teaches which field feeds an argument, and lends none of its ids", () => {
  const tools = [tool('track', { parcel_id: text })];
  const calls = [
    seen('get_order', {}, { awb: 'ZX-100', zip: 'AB-200' }),
    seen('track', { parcel_id: 'ZX-100' }),
  ];
  const own = { calls: [seen('get_order', {}, { awb: 'ZX-555', zip: 'AB-666' })] };
  expect(guesses(tools, own)).toEqual([]);
  expect(guesses(tools, { ...own, lessons: [{ case: 'other', input: '', calls }] })).toEqual([
    'track ZX-555',
  ]);
});

test('an id in the input is known by the shape of the ids in takes', () => {
  const lessons = [
    { case: 'other', input: 'About K1NW8N.', calls: [seen('get_booking', { code: 'K1NW8N' })] },
  ];
  const input = 'I am ada_li_12, and 3 of us hold booking QX77ZP.';
  expect(guesses([tool('get_booking', { code: text })], { input, lessons })[0]).toBe('get_booking QX77ZP');
});

test('values that stand together come before values that are recombined', () => {
  const tools = [tool('find_rooms', { city: text, date: { ...text, format: 'date' } })];
  const stays = [
    { city: 'Oslo', date: '2027-03-01' },
    { city: 'Rome', date: '2027-06-10' },
  ];
  const found = guesses(tools, { input: 'Move it to 5 March.', calls: [seen('list_stays', {}, { stays })] });
  expect(found.slice(0, 2)).toEqual(['find_rooms Oslo,2027-03-01', 'find_rooms Rome,2027-06-10']);
  const places = ['2027-03-05', '2027-03-02', '2027-06-10'].map((day) =>
    found.indexOf(`find_rooms Oslo,${day}`),
  );
  expect(places[0]).toBeGreaterThan(1);
  expect(places).toEqual(places.toSorted((a, b) => a - b));
});

test('a tool with no args, or only ignored ones, is asked once, and an ignored text is no clue', () => {
  const tools = [
    tool('list_plans'),
    tool('get_order', { order_id: text }),
    tool('escalate', { summary: text }, { ignored: ['summary'] }),
  ];
  const escalation = seen('escalate', { summary: 'About o_9 of someone else' });
  const lessons = [{ case: 'other', input: '', calls: [escalation] }];
  expect(guesses(tools, { lessons, calls: [escalation] })).toEqual([
    'escalate About o_9 of someone else',
    'list_plans',
  ]);
});

test.each([
  [
    'a Link header',
    {
      link: '<https://x.test/a?page=1>; rel="prev", <https://x.test/a?page=3&q=b>; rel="next"',
      args: { q: 'b' },
    },
    [],
    { page: '3' },
  ],
  ['a link in the body', { answer: { next: 'https://x.test/a?offset=20' } }, [], { offset: '20' }],
  ['a cursor', { answer: { meta: { next_cursor: 'c2' } } }, ['cursor'], { cursor: 'c2' }],
  ['a page token', { answer: { nextPageToken: 't2' } }, [], { pageToken: 't2' }],
  ["GraphQL's end cursor", { answer: { pageInfo: { endCursor: 'e' } } }, ['after'], { after: 'e' }],
  ['a full page', { args: { limit: 2, offset: 2 }, answer: [1, 2] }, [], { offset: 4 }],
  ['a short page', { args: { limit: 5, page: 1 }, answer: [1, 2] }, [], undefined],
  ['the word of the API', { answer: { data: [1], has_more: false } }, ['page'], undefined],
  ["an item's own next", { answer: { items: [{ next_step: 'pay' }] } }, ['cursor'], undefined],
])('the next page, by %s', (_name, call, names, expected) => {
  expect(nextPageOf({ ...seen('list', {}), ...call }, names)?.[0]).toEqual(expected);
});

test('days are read as people write them', () => {
  expect(daysWrittenIn('May 24th, the 3rd of June 2028, or Sept. 1; maybe not', 2027)).toEqual([
    '2027-05-24',
    '2028-06-03',
    '2027-09-01',
  ]);
});

test('sequences that begin alike share their states, and the calls that reach them are set aside first', () => {
  const steps = (line, isWanted) =>
    [...line].map((key) => ({ call: { key, effect: key < 'a' ? 'write' : 'read' }, isWanted }) as never);
  const first = stateNode();
  addSequence(first, steps('AB', true), () => 1);
  addSequence(first, steps('xAy', false), () => 1);
  addSequence(first, steps('xB', false), () => 1);
  const ways = waysThrough(first);
  expect(
    ways.map((way) => way.map(({ write, reads }) => (write?.call.key ?? '') + [...reads.keys()])),
  ).toEqual([
    ['x', 'Ay', 'B'],
    ['x', 'B'],
  ]);

  const allotment = new GuessAllotment(ways, 25);
  expect(allotment.open(first)).toBe(5);
  allotment.spend(2);
  expect(allotment.open(ways[0][1])).toBe(6);
  expect(new GuessAllotment(ways, 6).ways).toHaveLength(1);
});
