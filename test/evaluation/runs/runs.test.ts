import { rmSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { writeBaseline } from '../../../src/evaluation/baseline.js';
import { gateRun } from '../../../src/evaluation/gating.js';
import { gradeRun } from '../../../src/evaluation/grader/grade.js';
import { finishRun, reopenRun } from '../../../src/evaluation/runs/lifecycle.js';
import type { Summary } from '../../../src/evaluation/runs/summary.js';
import { pendingSlots, readTrajectory } from '../../../src/evaluation/runs/trial.js';
import { call, makeGradedRun, makeRun, makeSuite, playTrials, readRows } from '../../support/runs.js';

const passing = () => ({});

describe('merge', () => {
  const play = (slot) => ({ answer: `${slot.case}${slot.trial}` });
  const shard = (suite, index, out = `s${index}`, how = play) =>
    makeRun(suite, how, { trials: 2, shard: { index, count: 3 }, out });
  async function sharded() {
    const suite = makeSuite({ a: {}, b: {} });
    for (const index of [1, 2, 3]) await shard(suite, index);
    return suite;
  }

  test('merged shards grade as the whole run does', async () => {
    const suite = await sharded();
    await makeGradedRun(suite, play, { trials: 2 });
    expect(await suite.run(['merge', 's3', 's1', 's2', '--out', 'all'])).toMatchObject({
      code: 0,
      stdout: 'all\n',
    });
    await suite.run(['grade', 'all']);
    expect(readRows(suite, 'all')).toEqual(readRows(suite));
    expect((await suite.run(['gate', 'all'])).code).toBe(0);
  });

  test('the large values of every shard are in the merged run', async () => {
    const saw = [{ tool: 'get_log', result: { log: { $contains: 'end of' } } }];
    const suite = makeSuite({ a: { expect: { saw } } });
    const logOf = ({ trial }) => `${'line\n'.repeat(300_000)}end of ${trial}`;
    const reading = (slot) => ({ calls: [call('get_log', {}, { result: { log: logOf(slot) } })] });
    for (const index of [1, 2])
      await makeRun(suite, reading, { trials: 2, shard: { index, count: 2 }, out: `s${index}` });
    await suite.run(['merge', 's1', 's2', '--out', 'all']);
    for (const shard of ['s1', 's2']) rmSync(suite.path(shard), { recursive: true });

    expect(suite.files('all/shared')).toHaveLength(2);
    expect((await suite.run(['grade', 'all'])).code).toBe(0);
    const checks = readRows(suite, 'all').flatMap((row) => row.checks.filter(({ name }) => name === 'saw'));
    expect(checks.map(({ passed }) => passed)).toEqual([true, true]);
    for (const trial of [0, 1]) {
      const [{ result }] = readTrajectory(suite.path('all'), { subject: 'agent', case: 'a', trial });
      expect(result.log === logOf({ trial })).toBe(true);
    }
  });

  test('a missing, doubled, unfinished or foreign shard is refused', async () => {
    const suite = await sharded();
    await shard(suite, 3, 'cut', () => undefined);
    suite.write('evals/cases/a.yaml', { input: 'Other.' });
    await shard(suite, 3, 'foreign');
    for (const [last, message] of [
      [[], 'missing shard 3/3'],
      [['s3', 's2'], 'shard 2/3 is given twice'],
      [['cut'], 'did not finish (1 trial left)'],
      [['foreign'], 'foreign: a foreign shard'],
    ]) {
      expect(await suite.run(['merge', 's1', 's2', ...last])).toMatchObject({
        code: 2,
        stderr: expect.stringContaining(message),
      });
    }
    expect(suite.files().filter((file) => file.startsWith('runs'))).toEqual([]);
  });

  test('one shard alone does not pass the gate', async () => {
    const suite = await sharded();
    await suite.run(['grade', 's1']);
    expect(await suite.run(['gate', 's1'])).toMatchObject({
      code: 1,
      stdout: expect.stringContaining('only shard 1/3'),
    });
  });
});

describe('a run that goes on', () => {
  test('an interrupted run has its other trials pending', async () => {
    const made = await makeRun(makeSuite({ a: {} }), ({ trial }) => trial !== 1 && {}, { trials: 3 });
    const { dir, run } = reopenRun(made.project, made.dir, made);
    expect(pendingSlots(dir, run)).toEqual([{ subject: 'agent', case: 'a', trial: 1 }]);
  });

  test('it is not resumed with another prompt', async () => {
    const suite = makeSuite({ a: {} }, { prompts: 'prompt.md' }, { 'prompt.md': 'Be kind.' });
    const made = await makeRun(suite, passing);
    suite.write('prompt.md', 'Be quick.');
    expect(() => reopenRun(made.project, made.dir, made)).toThrow('prompts: prompt.md');
  });

  test('a top-up clears an unlucky run', async () => {
    const suite = makeSuite({ a: { expect: { answer: 'done' } } });
    const old = await makeGradedRun(suite, passing, { trials: 20, out: 'old' });
    writeBaseline(old.project, old.dir);
    const { project, dir, cases, manifests } = await makeGradedRun(
      suite,
      ({ trial }) => ({ answer: trial < 2 ? 'no' : 'done' }),
      { trials: 5 },
    );
    let summary: Summary | undefined;
    for (const trials of [7, 10, 14]) {
      const { topUp } = gateRun(project, dir);
      expect(topUp).toMatchObject([{ trials }]);
      const open = reopenRun(project, dir, { cases, manifests, topUp });
      expect(() => gateRun(project, dir)).toThrow('not graded');
      playTrials(open, passing);
      finishRun(project, open);
      summary = await gradeRun(project, dir);
    }
    expect(summary?.cases.a).toMatchObject({ pass: 12, runs: 14 });
    expect(gateRun(project, dir).verdict).toBe('pass');
  });
});

test('a baseline is refused while a trial misses, with the command that records more', async () => {
  const suite = makeSuite({ a: {}, b: {} });
  const miss = call('refund', {}, { outcome: 'unrecorded', status: 424 });
  const { project, dir } = await makeGradedRun(suite, (slot) => ({ calls: slot.case === 'b' ? [miss] : [] }));
  expect(() => writeBaseline(project, dir)).toThrow(
    expect.objectContaining({
      exitCode: 1,
      next: expect.stringContaining('--reuse --until-covered 20 --case b'),
    }),
  );
  expect(suite.files('evals')).not.toContain('evals/baseline.json');
});

test("a subject's command and variables stay out of the run folder", async () => {
  const suite = makeSuite(
    { a: {} },
    { subjects: { x: { command: 'agent --key first-secret', env: { KEY: 'second-secret' } } } },
  );
  await makeGradedRun(suite, passing);
  expect(suite.files('run').map(suite.read).join()).not.toContain('-secret');
});

test('a run is never written over another', async () => {
  const suite = makeSuite({ a: {} });
  await makeRun(suite, passing);
  await expect(makeRun(suite, passing)).rejects.toThrow('not empty');
});
