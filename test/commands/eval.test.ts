import { existsSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { makeSuite, recordedSuite } from '../support/suite.js';

/** The case `a` fails in the trials that `FAILS` matches. */
function flakySuite() {
  const agent = 'echo "$TOOLREEL_CASE$TOOLREEL_TRIAL" | grep -qxE "a($FAILS)" && echo wrong || echo right';
  const one = { expect: { answer: 'right' } };
  return makeSuite('', { config: { agent, trials: 5 }, cases: { a: one, b: one } });
}
const failing = (FAILS) => ({ env: { FAILS } });

async function withBaseline() {
  const suite = flakySuite();
  const { code, stderr } = await suite.toolreel('baseline');
  expect(code).toBe(0);
  return { ...suite, stderr };
}

describe('eval', () => {
  test.each(['run', 'eval'])('%s prints the traceback that several trials share once', async (command) => {
    const agent = 'printf "Traceback\\n  line 3\\nKeyError\\n" >&2; exit 1';
    const suite = makeSuite('', {
      config: { agent, trials: 3 },
      cases: { a: { expect: { answer: 'right' } } },
    });
    const { stdout, stderr } = await suite.toolreel(command);
    expect((stdout + stderr).match(/Traceback|KeyError/g)).toEqual(['Traceback', 'KeyError']);
  });

  test('with no baseline every trial must pass, unless a floor is given', async () => {
    const suite = flakySuite();
    expect((await suite.toolreel('eval', failing('0'))).code).toBe(1);
    expect((await suite.toolreel('eval --min-pass-rate 0.9', failing('0'))).code).toBe(0);
  });

  test.each([
    ['by chance passes', '[01]', 0, 'Gate passed', 14],
    ['for real blocks', '[3-9]', 1, 'Gate blocked', 7],
  ])('a rule that trips %s after the top-up, with one summary', async (_, fails, wanted, words, trials) => {
    const suite = await withBaseline();
    const env = { FAILS: fails, GITHUB_STEP_SUMMARY: suite.path('step.md') };
    const { code, stdout, stderr } = await suite.toolreel('eval --out out', { env });
    expect(stderr).toContain('topping up a');
    expect([code, suite.json('out/summary.json').cases.a.runs]).toEqual([wanted, trials]);
    expect(stdout).toContain(words);
    expect(suite.read('step.md')).toBe(`${suite.read('out/report.md')}\n`);
  });

  test('a selection is gated on its own, and --json prints the gate', async () => {
    const suite = await withBaseline();
    const { code, stdout } = await suite.toolreel('eval --case b --json', failing('.*'));
    expect([code, JSON.parse(stdout).verdict]).toEqual([0, 'pass']);
  });

  test('run --top-up adds what the gate asked for, and nothing once it has passed', async () => {
    const suite = await withBaseline();
    const steps = async (...lines) => {
      const codes = [];
      for (const line of lines) codes.push((await suite.toolreel(line, failing('[01]'))).code);
      return codes;
    };
    expect(await steps('run --out out', 'grade out', 'gate out')).toEqual([0, 0, 1]);
    for (const red of [1, 1, 0])
      expect(await steps('run --top-up out', 'grade out', 'gate out')).toEqual([0, 0, red]);
    expect((await suite.toolreel('run --top-up out')).stderr).toContain('asks for no more trials');
    expect(existsSync(suite.path('out/summary.json'))).toBe(true);
  });
});

describe('baseline', () => {
  test('states the cost first, and keeps 20 trials a case', async () => {
    const suite = await withBaseline();
    expect(suite.stderr).toMatch(/^toolreel: the cost of this baseline: 40 trials/);
    expect(suite.json('evals/baseline.json').cases.a).toMatchObject({ pass: 20, runs: 20 });
  });

  test('--dry-run prices it from the latest run, and runs nothing', async () => {
    const suite = makeSuite('answer({ usage: { usd: 0.5 } })');
    await suite.toolreel('eval');
    const { stderr } = await suite.toolreel('baseline --dry-run');
    expect(stderr).toContain('models: about $10');
    expect(suite.trialsIn('runs')).toHaveLength(1);
  });

  test('refuses while a trial misses, and gives the command that covers it', async () => {
    const suite = await recordedSuite(`await get('/path' + trial)`);
    for (const line of ['baseline --trials 2 --out out', 'baseline out']) {
      const { code, stderr } = await suite.toolreel(line);
      expect(stderr).toContain('toolreel run --record --reuse --until-covered 20 --case a');
      for (const way of [
        'toolreel explore --from out',
        'toolreel tune out',
        'gate: { unrecorded: baseline }',
      ])
        expect(stderr).toContain(way);
      expect([code, existsSync(suite.path('evals/baseline.json'))]).toEqual([1, false]);
    }
  });

  test('takes a given run, grading it if need be', async () => {
    const suite = flakySuite();
    await suite.toolreel('run --out out');
    const { code, stderr } = await suite.toolreel('baseline out');
    expect([code, suite.json('evals/baseline.json').cases.b.runs]).toEqual([0, 5]);
    expect(stderr).toContain('fewer than 20 trials');
  });

  test('a selection never replaces a baseline of more cases', async () => {
    const suite = await withBaseline();
    const { code, stderr } = await suite.toolreel('baseline --case a');
    expect(code).toBe(2);
    expect(stderr).toContain('would lose b');
  });
});
