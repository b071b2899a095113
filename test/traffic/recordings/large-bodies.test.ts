import { readFileSync, statSync } from 'node:fs';
import { expect, test } from 'vitest';
import { readTrajectory } from '../../../src/evaluation/runs/trial.js';
import { BIN, launch } from '../../support/project.js';
import { liveSuite } from '../../support/suite.js';

const SECRET = 'Planted7q2Lm9Xc4Vb8Nn1Kd';
const ROWS = 450_000;
const PHOTO_BYTES = 3_000_000;
const AGENT = `
const rows = Array.from({ length: ${ROWS} }, (_, id) => ({ id, n: [] }));
if (env.EDIT) rows[300_000].id = 'edited';
const { total } = await post('/rows', { rows, api_key: '${SECRET}' });
const form = new FormData();
form.set('photo', new Blob([new Uint8Array(${PHOTO_BYTES}).map((_, at) => (at * at) >> 9)]), 'a.png');
await get('/photos', { method: 'POST', body: form });
answer(total);
`;
/** Parsed whole, the 9 MB of rows alone take 40 MB. */
const CAPPED = ['--max-old-space-size=56'];

const inSmallHeap = (suite, line, env = {}) =>
  launch(process.execPath, [...CAPPED, BIN, ...line.split(' ')], { cwd: suite.dir, env }).done;
const sizeIn = (suite, folder) =>
  suite.files(folder).reduce((sum, file) => sum + statSync(suite.path(file)).size, 0);

test('large bodies go through a run in a small heap, are stored once, and still match exactly', async () => {
  const suite = await liveSuite(AGENT, {
    handler: () => ({ total: ROWS }),
    cases: { a: { expect: { calls: [{ tool: 'POST /rows' }] } } },
  });
  for (const line of ['run --record --out first', 'eval --trials 2 --out out']) {
    const { code, stderr } = await inSmallHeap(suite, line);
    expect(code, stderr).toBe(0);
  }
  const once = sizeIn(suite, 'recordings');
  expect(once).toBeLessThan(ROWS * 21 + PHOTO_BYTES + 10_000);
  expect(sizeIn(suite, 'out/shared') + sizeIn(suite, 'out/trials')).toBeLessThan(once * 1.01);
  expect(sizeIn(suite, '.toolreel')).toBeLessThan(once * 1.1);
  expect(suite.files().filter((file) => readFileSync(suite.path(file)).includes(SECRET))).toEqual([
    'agent.mjs',
  ]);

  const [upload, photo] = readTrajectory(suite.path('out'), { subject: 'agent', case: 'a', trial: 1 });
  expect([upload.args.rows.length, upload.request.body.rows[7]]).toEqual([ROWS, { id: 7, n: [] }]);
  expect(Buffer.from(photo.request.body.base64, 'base64').length).toBeGreaterThan(PHOTO_BYTES);

  const edited = await inSmallHeap(suite, 'replay a -- node agent.mjs', { EDIT: '1' });
  expect(edited.stderr).toContain('differs at body.rows[300000].id: recorded 300000, sent "edited"');
}, 120_000);

test('a large bare list is stored once, and stays out of the heap under an `ignore` rule', async () => {
  const agent = `await post('/rows?sent=' + Math.random(), Array.from({ length: ${ROWS} }, (_, id) => ({ id, n: [] })));`;
  const suite = await liveSuite(agent, {
    config: { ignore: ['sent'] },
    cases: { a: {} },
  });
  const { code, stderr } = await inSmallHeap(suite, 'run --record --out out');
  expect(code, stderr).toBe(0);
  for (const folder of ['.toolreel', 'out/shared']) expect(sizeIn(suite, folder)).toBeLessThan(ROWS * 23);
  const [{ args }] = readTrajectory(suite.path('out'), { subject: 'agent', case: 'a', trial: 0 });
  expect([Object.keys(args), args.body.length]).toEqual([['sent', 'body'], ROWS]);
}, 120_000);

const rowsOf = (count) => Array.from({ length: count }, (_, id) => ({ id, n: [] }));
const withRows = (count) => ({ kind: 'é', rows: rowsOf(count) });
const withKeys = (count) => Object.fromEntries(rowsOf(count).map((row) => [`é${row.id}`, row]));

test.each([
  ['2 MB of rows', withRows, 100_000, 1],
  ['9 MB of rows', withRows, ROWS, 1],
  // The journal holds the args beside such a body.
  ['2 MB of keys', withKeys, 70_000, 2],
  ['9 MB of keys', withKeys, 300_000, 2],
])(
  'an object of %s with a query is in a run folder once',
  async (_name, shape, count, inJournal) => {
    const body = shape(count);
    const text = JSON.stringify(body);
    const suite = await liveSuite(`await post('/rows?page=1', JSON.parse(fs.readFileSync('body.json')));`, {
      files: { 'body.json': text },
    });
    const { code, stderr } = await suite.toolreel('run --record --out out');
    expect(code, stderr).toBe(0);
    expect(sizeIn(suite, 'out')).toBeLessThan(text.length * 1.1);
    expect(sizeIn(suite, '.toolreel')).toBeLessThan(text.length * (inJournal + 0.3));
    const [{ args, request }] = readTrajectory(suite.path('out'), { subject: 'agent', case: 'a', trial: 0 });
    expect(JSON.stringify(request.body) === text).toBe(true);
    expect(JSON.stringify(args) === JSON.stringify({ page: '1', ...body })).toBe(true);
  },
  120_000,
);
