import { describe, expect, test } from 'vitest';
import { makeProject } from '../../support/project.js';
import { call, makeGradedRun, makeSuite, modelTurn } from '../../support/runs.js';
import { scores } from '../../support/scores.js';

async function gateIn(project, ...args) {
  const { code, stdout, stderr } = await project.run(['gate', '--json', ...args]);
  if (code === 2) return { code, stderr };
  const report = JSON.parse(stdout);
  const red = report.rules.filter(({ status }) => status === 'block' || status === 'confirm');
  return { code, ...report, red: red.map(({ subject, name }) => (subject ? `${subject} ${name}` : name)) };
}

function gateFiles(now, before, ...flags) {
  const project = makeProject({ 'now.json': scores(now), 'before.json': scores(before ?? {}) });
  return gateIn(project, 'now.json', ...(before ? ['--baseline', 'before.json'] : []), ...flags);
}

describe('hand-written files, and no config', () => {
  test('a case that falls from 5/5 to 3/5 blocks although the overall rate rose', async () => {
    const project = makeProject({
      'now.json': scores({ a: '3/5', b: '5/5' }),
      'before.json': scores({ a: '5/5', b: '1/5' }),
    });
    const { code, stdout } = await project.run(['gate', 'now.json', '--baseline', 'before.json']);
    expect(code).toBe(1);
    expect(stdout).toMatch(/BLOCK +a stable case stays at 80% or more.*\n +a: fell from 5\/5 to 3\/5/);
    expect(stdout).toMatch(/pass +the overall rate falls at most 3 points \(from 60% to 80%\)/);
  });

  test.each([
    [['--min-pass-rate', '0.7'], []],
    [['--min-pass-rate', '71%'], ['min-pass-rate']],
    [['--min-case-pass-rate', '0.5'], ['min-case-pass-rate']],
    [['--min-pass-rate', '0', '--min-trials', '6'], ['min-trials']],
    [['--min-trials', '5'], ['every-trial']],
    [['--case', 'a'], []],
  ])('with no baseline, %j', async (flags, red) => {
    expect((await gateFiles({ a: '5/5', b: '2/5' }, undefined, ...flags)).red).toEqual(red);
  });

  test.each([
    [{ a: '6/5' }, [], 'now.json: cases.a: pass is more than runs'],
    [{ a: '5/5' }, ['--baseline', 'absent.json'], 'absent.json: no such file'],
    [{ a: '5/5' }, ['--case', 'b'], 'no case in the run named "b"'],
    [{ a: '5/5' }, ['--min-pass-rate', '80'], 'a share from 0 to 1'],
  ])('bad input is refused: %j %j', async (now, flags, message) => {
    expect(await gateFiles(now, undefined, ...flags)).toEqual({
      code: 2,
      stderr: expect.stringContaining(message),
    });
  });
});

describe('in a project', () => {
  const failing = { expect: { answer: 'other' } };
  const known = (until) => ({ knownFailure: { owner: 'payments', reason: 'the API is slow', until } });
  const retired = { owner: 'payments', reason: 'the tool is gone', date: '2020-01-01' };

  test.each([
    ['a case past its reviewBy date', { a: { reviewBy: '2020-01-01' } }, {}, ['review']],
    ['a known failure', { a: { ...failing, ...known('2999-01-01') } }, {}, []],
    [
      'a known failure that ran out',
      { a: { ...failing, ...known('2020-01-01') } },
      {},
      ['every-trial', 'review'],
    ],
    ['a failing draft', { a: {}, b: { ...failing, draft: true } }, {}, []],
    ['drafts alone', { a: { draft: true } }, {}, ['missing']],
    ['coverage by an active case', { a: { covers: 'refunds' } }, { coverage: ['refunds'] }, []],
    [
      'coverage by a retired case',
      { a: {}, b: { covers: 'refunds', retired } },
      { coverage: ['refunds'] },
      ['coverage'],
    ],
    [
      "a case's own floor",
      { a: {}, b: { ...failing, minPassRate: 0.5 } },
      { gate: { minPassRate: 0.5 } },
      ['min-case-pass-rate'],
    ],
  ])('%s', async (_, cases, config, red) => {
    const suite = makeSuite(cases, config);
    await makeGradedRun(suite, () => ({}));
    expect((await gateIn(suite, 'run')).red).toEqual(red);
  });

  test('a known failure covers no miss, and no violation', async () => {
    const suite = makeSuite(
      { a: known('2999-01-01') },
      {},
      {
        'now.json': scores({ a: ['0/5', { policyViolations: 1, unrecorded: 1 }] }),
        'before.json': scores({ a: '0/5' }),
      },
    );
    expect((await gateIn(suite, 'now.json')).red).toEqual(['policy', 'unrecorded']);
    expect((await gateIn(suite, 'now.json', '--baseline', 'before.json')).red).toEqual([
      'policy',
      'unrecorded',
    ]);
  });

  test("a baseline's case may be retired, but not turned into a draft", async () => {
    const suite = makeSuite(
      { a: {}, b: { retired }, c: { draft: true } },
      {},
      { 'evals/baseline.json': scores({ a: '1/1', b: '1/1', c: '1/1' }) },
    );
    await makeGradedRun(suite, () => ({}));
    const { rules } = await gateIn(suite, 'run');
    expect(rules.find(({ name }) => name === 'missing').findings).toMatchObject([{ case: 'c' }]);
  });

  test('--tag gates only the selection and says so; without it the rest of the baseline is missing', async () => {
    const suite = makeSuite(
      { a: { tags: ['smoke'] }, b: {} },
      {},
      { 'evals/baseline.json': scores({ a: '1/1', b: '1/1' }) },
    );
    await makeGradedRun(suite, () => ({}), { selection: { cases: [], tags: ['smoke'], subjects: [] } });
    expect(await gateIn(suite, 'run', '--tag', 'smoke')).toMatchObject({
      code: 0,
      notes: ['Only a selection is gated: --tag smoke.'],
    });
    expect((await gateIn(suite, 'run')).red).toEqual(['missing']);
  });

  test.each([
    ['evals/cases/a.yaml', { input: 'Help.', ...failing }, 'Grade it again'],
    ['toolreel.yaml', { policy: [{ decision: 'deny' }] }, 'Grade it again'],
    ['evals/cases/b.yaml', { input: 'New.' }, 'it lacks b'],
  ])('a run graded before %s changed is refused', async (file, content, message) => {
    const suite = makeSuite({ a: {} });
    await makeGradedRun(suite, () => ({}));
    suite.write(file, content);
    expect(await gateIn(suite, 'run')).toEqual({ code: 2, stderr: expect.stringContaining(message) });
  });

  test("one subject's gain does not hide another's fall", async () => {
    const suite = makeSuite(
      { a: { expect: { answer: 'done' } } },
      { agent: undefined, subjects: { x: 'true', y: 'true' } },
    );
    await makeGradedRun(suite, ({ subject }) => ({ answer: subject === 'x' ? 'done' : 'no' }), {
      out: 'old',
    });
    await makeGradedRun(suite, ({ subject }) => ({ answer: subject === 'y' ? 'done' : 'no' }));
    expect((await gateIn(suite, 'run', '--baseline', 'old')).red).toEqual([
      'x stable-cases',
      'x overall-rate',
    ]);
  });

  test('the report says what changed since the baseline', async () => {
    const tools = (description) => ({
      tools: [{ name: 'refund', description, inputSchema: { type: 'object' } }],
    });
    const config = { prompts: ['prompt.md'], manifest: 'tools.json' };
    const suite = makeSuite({ a: {} }, config, {
      'prompt.md': 'Be kind.\n',
      'tools.json': tools('Refunds.'),
      'recordings/a/take.json': '1',
    });
    await makeGradedRun(suite, () => ({ calls: [call('refund')] }), { out: 'old' });
    suite.write('prompt.md', 'Be kind.\r\n');
    await makeGradedRun(suite, () => ({ calls: [call('refund')] }), { out: 'same' });
    expect((await gateIn(suite, 'same', '--baseline', 'old')).changes).toEqual([]);

    suite.write('prompt.md', 'Be quick.');
    suite.write('tools.json', tools('Pays back.'));
    suite.write('recordings/a/take.json', '2');
    suite.write('toolreel.yaml', { agent: 'true', ...config, policy: [{ tool: 'wipe', decision: 'deny' }] });
    suite.write('evals/cases/a.yaml', { input: 'Help.', expect: { budget: { calls: 9 } } });
    await makeGradedRun(suite, () => ({ calls: [modelTurn(1, 1)] }));
    const { changes } = await gateIn(suite, 'run', '--baseline', 'old');
    expect(changes.map(({ kind }) => kind)).toEqual([
      'prompt',
      'model',
      'manifest',
      'policy',
      'budgets',
      'recordings',
    ]);
  });
});

test('a baseline that counts no case sets no bar, so every trial must pass', async () => {
  expect(await gateFiles({ a: '1/5' }, {})).toMatchObject({ code: 1, red: ['every-trial'] });
  expect(await gateFiles({ a: '5/5' }, {})).toMatchObject({ code: 0 });
});

test('a count under another spelling is refused, not read as zero', async () => {
  const { code, stderr } = await gateFiles({ a: ['5/5', { policy_violations: 3 }] });
  expect([code, stderr]).toEqual([2, expect.stringContaining('write it as "policyViolations"')]);
});
