import { expect, test } from 'vitest';
import { recordedSuite } from '../support/suite.js';

// Each trial repeats one of a case's four runs. Only the first was recorded, so a third of all trials miss.
const RUNS = {
  steady: ['book', 'book', 'book', 'book'],
  shaky: ['book', 'book', 'book', 'search'],
  hard: ['book', 'change', 'change', 'change'],
};
const AGENT = `
const runs = ${JSON.stringify(RUNS)}[env.TOOLREEL_CASE];
const tool = runs[trial % 4];
await (tool === 'search' ? get('/search') : post('/' + tool));
if (env.CANCELS === env.TOOLREEL_CASE) await post('/cancel');
answer('done');
`;

test('a trial that gives up before its first call only fails, but an agent that never calls is red', async () => {
  const suite = await recordedSuite("if (trial !== 1 && !env.SILENT) await get('/a'); answer('done');", {
    config: { gate: { unrecorded: 'baseline' } },
  });
  expect((await suite.toolreel('baseline --trials 3 --out out')).code).toBe(0);
  expect(suite.verdicts()).toEqual(['pass', 'fail', 'pass']);
  expect(await suite.toolreel('run', { env: { SILENT: '1' } })).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('went round the proxy'),
  });
});

test('an agent that varies gets a baseline and is green, until it makes a needless cancellation', async () => {
  const one = { expect: { calls: [{ tool: 'POST /book' }], otherCalls: 'reads' } };
  const cases = Object.fromEntries(Object.keys(RUNS).map((id) => [id, one]));
  const suite = await recordedSuite(AGENT, {
    cases,
    config: { trials: undefined, gate: { unrecorded: 'baseline' } },
  });

  const unweighed = await suite.toolreel('eval --case hard --trials 2');
  expect([unweighed.code, unweighed.stdout]).toEqual([
    1,
    expect.stringContaining('no baseline has this case'),
  ]);

  expect(await suite.toolreel('baseline')).toMatchObject({ code: 0 });
  expect(suite.json('evals/baseline.json').cases).toMatchObject({
    shaky: { pass: 15, missedTrials: 5, leftKey: 0, missedWrites: {} },
    hard: { pass: 5, missedTrials: 15, leftKey: 15, missedWrites: { 'POST /change': 15 } },
  });

  const same = await suite.toolreel('eval --out same');
  expect([same.code, suite.trialsIn('same').length]).toEqual([0, 15]);
  for (const text of [same.stdout, ...['report.md', 'junit.xml'].map((name) => suite.read(`same/${name}`))]) {
    expect(text.split('Blind: 4 of 15 trials (26.7%) had a miss.')).toHaveLength(2);
    expect(text).toContain('Of those, 3 had already left the answer key (hard: 3); 1 might have passed.');
  }
  expect((await suite.toolreel('run --case hard --trials 2')).code).toBe(0);

  const worse = await suite.toolreel('eval --out worse', { env: { CANCELS: 'steady' } });
  expect([worse.code, suite.trialsIn('worse').length]).toEqual([1, 15]);
  expect(worse.stdout).toContain(
    'steady: trials with an unrecorded POST /cancel rose from 0/20 to 5/5, beyond chance',
  );
  expect(suite.api.requests).toEqual([]);
}, 240_000);
