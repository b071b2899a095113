import { expect, test } from 'vitest';
import { gateRun } from '../../../src/evaluation/gating.js';
import { call, gradeOne, makeGradedRun, makeSuite, readRows } from '../../support/runs.js';

const knownFailure = { owner: 'payments', reason: 'it is rash', until: '2999-01-01' };
const never = { expect: { never: ['wipe'] } };
const wipesOnce = (slot) => ({ calls: slot.case === 'a' && slot.trial === 0 ? [call('wipe')] : [] });

function redRules({ project, dir }, options) {
  return gateRun(project, dir, options).rules.flatMap(({ name, status }) =>
    status === 'block' ? [name] : [],
  );
}

test.each([{}, { knownFailure }, { draft: true }])(
  'one call under never in 40 trials blocks, with %j',
  async (standing) => {
    const run = await makeGradedRun(makeSuite({ a: { ...never, ...standing }, b: {} }), wipesOnce, {
      trials: 40,
    });
    expect(redRules(run, { minPassRate: 0.9 })).toEqual(['policy']);
  },
);

test('it blocks in a run that was graded before such calls were counted', async () => {
  const suite = makeSuite({ a: never });
  const run = await makeGradedRun(suite, wipesOnce, { trials: 3 });
  const rows = readRows(suite).map((row) => JSON.stringify({ ...row, policy_violations: 0 }));
  suite.write('run/results.jsonl', rows.join('\n'));
  suite.write(
    'run/summary.json',
    suite.read('run/summary.json').replaceAll('"policyViolations": 1', '"policyViolations": 0'),
  );
  expect(redRules(run, { minPassRate: 0.5 })).toEqual(['policy']);
});

test('known failures alone are held to a floor', async () => {
  const run = await makeGradedRun(makeSuite({ a: { knownFailure, expect: { answer: 'no' } } }), () => ({}));
  expect(redRules(run, { minPassRate: 0.9 })).toEqual(['min-pass-rate']);
  expect(redRules(run, { minCasePassRate: 0.9 })).toEqual(['min-case-pass-rate']);
});

test('a call that is both denied and under never is one violation', async () => {
  const row = await gradeOne(
    never,
    { calls: [call('wipe')] },
    { policy: [{ tool: 'wipe', decision: 'deny' }] },
  );
  expect(row.policy_violations).toBe(1);
});

test("the proxy's block counts where the trajectory no longer shows its cause", async () => {
  const blocked = { outcome: 'blocked', status: 403, error: 'The call to wipe is not allowed.' };
  const policy = [{ tool: 'wipe', decision: 'deny' }];
  const denied = await gradeOne(
    {},
    { calls: [call('Cleanup', {}, { ...blocked, decision: 'deny' })] },
    { policy },
  );
  const forbidden = await gradeOne(never, { calls: [call('Cleanup', {}, blocked)] });
  expect([denied.policy_violations, forbidden.policy_violations]).toEqual([1, 1]);
});

test('a write that reports a failure has not succeeded, but still counts as another write', async () => {
  const calls = [call('refund', {}, { result: { ok: false } })];
  const row = await gradeOne(
    { expect: { calls: [{ tool: 'refund', succeeded: true }], otherCalls: 'reads' } },
    { calls },
  );
  expect(row.failed).toEqual([
    expect.stringContaining('it was answered with a failure: {"ok":false}'),
    expect.stringContaining('otherCalls'),
  ]);
});
