import { rmSync } from 'node:fs';
import { expect, test } from 'vitest';
import { trialDetail } from '../../src/evaluation/report/html/trial-detail.js';
import { readRun } from '../../src/evaluation/runs/run.js';
import { freePort, makeSuite } from '../support/suite.js';

test('every command that is offered for a miss starts its trials as the run did', async () => {
  const suite = makeSuite("await get('/new')", { cases: { a: { recordings: [] } } });
  suite.write('other.yaml', suite.read('toolreel.yaml'));
  const launch = `--config other.yaml --attach --port ${await freePort()}`;
  const command = `toolreel run --record --reuse --until-covered 20 --case a ${launch}`;
  expect((await suite.toolreel(`eval --out out ${launch}`)).stdout).toContain(command);
  expect((await suite.toolreel('baseline out')).stderr).toContain(command);

  const source = {
    dir: suite.path('out'),
    run: readRun(suite.path('out')),
    pricesHeld: true,
    redact: String,
  };
  const [result] = suite.lines('out/results.jsonl');
  const detail = trialDetail(source, source.run.grading.cases[0], result, { show: String });
  expect(JSON.stringify(detail.record)).toContain(command);
});

test('a resumed run goes on intercepting', async () => {
  const suite = makeSuite('answer(env.HTTPS_PROXY ?? null)');
  await suite.toolreel('run --intercept --out out');
  rmSync(suite.path('out/trials'), { recursive: true });
  await suite.toolreel('run --resume out', { env: { HTTPS_PROXY: '' } });
  expect(suite.trial().answer).toContain('127.0.0.1');
});

test('a misspelt tool under never is pointed out', async () => {
  const tools = [{ name: 'delete_order', inputSchema: { type: 'object' } }];
  const suite = makeSuite('', {
    cases: { a: { recordings: [], expect: { never: ['delete_ordr'] } } },
    config: { manifest: 'tools.json' },
    files: { 'tools.json': { tools } },
  });
  expect((await suite.toolreel('run')).stderr).toMatch(
    /a\.yaml names the tool "delete_ordr".*"delete_order"/,
  );
});

test('an agent that never starts does not replace the baseline', async () => {
  const baseline = '{"cases":{"a":{"pass":5,"runs":5}}}';
  const suite = makeSuite('process.exit(1)', { files: { 'evals/baseline.json': baseline } });
  const { code, stderr } = await suite.toolreel('baseline --trials 2');
  expect([code, stderr]).toEqual([1, expect.stringContaining('the agent finished no trial')]);
  expect(suite.read('evals/baseline.json')).toBe(baseline);
});
