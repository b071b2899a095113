import { chmodSync, cpSync, rmSync } from 'node:fs';
import { expect, test } from 'vitest';
import { makeProject } from '../../support/project.js';
import { call, makeGradedRun, makeRun, makeSuite, modelTurn, readRows } from '../../support/runs.js';

const refunds = () => ({ calls: [call('refund')] });
const verdicts = (suite) => readRows(suite).map(({ verdict }) => verdict);

test('the summary has rates, intervals, and cost per run and per passed run', async () => {
  const suite = makeSuite({ a: { expect: { answer: 'done' } } }, { tools: { refund: { price: 10 } } });
  await makeRun(
    suite,
    ({ trial }) => ({ answer: trial ? 'done' : 'no', calls: [modelTurn(100 * trial, 0), call('refund')] }),
    { trials: 3 },
  );
  const { code, stdout } = await suite.run(['grade', 'run']);
  expect(code).toBe(0);
  expect(stdout).toContain('\n  answer: expected "done", got "no" [trial 0]');
  expect(stdout).toContain('credits: 10 per run, 15 per passed run');
  const { cases, passRate, passHatK } = JSON.parse(suite.read('run/summary.json'));
  expect(cases.a).toMatchObject({
    pass: 2,
    runs: 3,
    credits: 30,
    tokens: 300,
    unrecorded: 0,
    policyViolations: 0,
  });
  expect(cases.a.perRun.tokens).toEqual({ runs: 3, mean: 100, variance: 10_000 });
  expect(cases.a.interval.map((end) => end.toFixed(4))).toEqual(['0.2077', '0.9385']);
  expect([passRate, passHatK]).toEqual([2 / 3, { 1: 2 / 3, 2: 1 / 3, 3: 0 }]);
});

test("pass^k and pass@k of tau-bench's published airline outcomes", async () => {
  // sierra-research/tau-bench (MIT), GPT-4o: so many tasks passed 0, 1, 2, 3 and 4 of their 4 trials.
  const passes = [14, 12, 10, 4, 10].flatMap((tasks, passed) => Array(tasks).fill(passed));
  const suite = makeSuite(Object.fromEntries(passes.map((_, task) => [task, { expect: { answer: true } }])));
  const { summary } = await makeGradedRun(suite, (slot) => ({ answer: slot.trial < passes[slot.case] }), {
    trials: 4,
  });
  const rounded = (byK) => Object.values(byK).map((value) => value.toFixed(3));
  expect(rounded(summary.passHatK)).toEqual(['0.420', '0.273', '0.220', '0.200']);
  expect(rounded(summary.passAtK)).toEqual(['0.420', '0.567', '0.660', '0.720']);
});

test("regrading uses today's answer key and policy; --frozen uses the run's", async () => {
  const suite = makeSuite({ a: { expect: { calls: ['cancel'] } } });
  await makeGradedRun(suite, refunds);
  expect(verdicts(suite)).toEqual(['fail']);
  suite.write('evals/cases/a.yaml', { input: 'Help.', expect: { calls: ['refund'] } });
  await suite.run(['grade', 'run']);
  expect(verdicts(suite)).toEqual(['pass']);
  await suite.run(['grade', 'run', '--frozen']);
  expect(verdicts(suite)).toEqual(['fail']);
  suite.write('toolreel.yaml', { policy: [{ tool: 'refund', decision: 'deny' }] });
  await suite.run(['grade', 'run']);
  expect(readRows(suite)[0].policy_violations).toBe(1);
});

test.each([{ input: 'Other.' }, { overrides: [{ tool: 'refund', delay: 5 }] }])(
  'a change of %o needs a new run',
  async (change) => {
    const suite = makeSuite({ a: {} });
    await makeGradedRun(suite, refunds);
    suite.write('evals/cases/a.yaml', { input: 'Help.', ...change });
    expect(await suite.run(['grade', 'run'])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('Start a new run'),
    });
    expect(verdicts(suite)).toEqual(['pass']);
  },
);

test('a run folder is graded, reported and gated alone, with its script, policy and thresholds', async () => {
  const config = { policy: [{ tool: 'wipe', decision: 'deny' }], gate: { minPassRate: 0.4 } };
  const suite = makeSuite({ a: { expect: { script: './check.sh' } } }, config, {
    'check.sh': '#!/bin/sh\ngrep -q refund\n',
  });
  chmodSync(suite.path('check.sh'), 0o755);
  await makeRun(suite, ({ trial }) => ({ calls: [call(['refund', 'other', 'wipe'][trial])] }), { trials: 3 });
  const elsewhere = makeProject();
  cpSync(suite.path('run'), elsewhere.path('run'), { recursive: true });
  chmodSync(elsewhere.path('run/frozen/check.sh'), 0o644);
  rmSync(suite.dir, { recursive: true });

  await elsewhere.run(['grade', 'run']);
  expect(verdicts(elsewhere)).toEqual(['pass', 'fail', 'fail']);
  expect((await elsewhere.run(['report', 'run'])).code).toBe(0);
  const { code, stdout } = await elsewhere.run(['gate', 'run']);
  expect(code).toBe(1);
  expect(stdout).toContain('a: 1 policy violation');
  expect(stdout).toContain('the pass rate is at least 40%');
});

test.each([
  ['evals/cases/a.yaml', 'input: Help.'],
  ['check.cjs', 'require("fs").writeFileSync("ran", "")'],
])('an edit of %s while trials run fails them, and is not graded with', async (file, content) => {
  const suite = makeSuite(
    { a: { expect: { script: 'node check.cjs' } } },
    {},
    { 'check.cjs': 'process.exit(1)' },
  );
  await makeGradedRun(suite, () => {
    suite.write(file, content);
    return {};
  });
  expect(
    readRows(suite)[0]
      .checks.filter(({ passed }) => !passed)
      .map(({ name }) => name),
  ).toEqual(['edited', 'script']);
  expect(suite.files()).not.toContain('ran');
  const { code, stdout } = await suite.run(['gate', 'run', '--min-pass-rate', '0']);
  expect(code).toBe(1);
  expect(stdout).toContain(`${file} was edited while the trials ran`);
});

test('a trial that never ran is an error, not a smaller run', async () => {
  const suite = makeSuite({ a: {} });
  const { summary } = await makeGradedRun(suite, ({ trial }) => trial === 0 && {}, { trials: 2 });
  expect(summary).toMatchObject({ passRate: 0.5, run: { unfinished: 1 }, cases: { a: { ungraded: 1 } } });
});

test("a draft's trials are graded but stay out of the overall rate", async () => {
  const suite = makeSuite({ a: {}, b: { draft: true, expect: { answer: 'other' } } });
  const { summary } = await makeGradedRun(suite, refunds);
  expect(summary).toMatchObject({ passRate: 1, cases: { b: { pass: 0, runs: 1 } } });
});

test('a damaged or newer file is named, and the last grades stand', async () => {
  const suite = makeSuite({ a: {} });
  await makeGradedRun(suite, refunds);
  const file = 'run/trials/agent/a/0/trajectory.jsonl';
  suite.write(file, `${suite.read(file)}{"seq":`);
  expect(await suite.run(['grade', 'run'])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining(`${file}:2: not valid JSON`),
  });
  expect(verdicts(suite)).toEqual(['pass']);
  suite.write('run/run.json', { ...JSON.parse(suite.read('run/run.json')), format: 2 });
  expect((await suite.run(['grade', 'run'])).stderr).toContain('written by a newer Toolreel');
  expect((await suite.run(['grade', 'evals'])).stderr).toContain('not a run folder');
});
