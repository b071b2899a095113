import { expect, test } from 'vitest';
import { typesafeStandIn } from '../../../support/jev-stand-in.js';
import { JUDGE_ENV, RUBRIC } from '../../../support/judge.js';
import { makeSuite } from '../../../support/suite.js';

async function judged(script, { judge: more, cases, files }) {
  const service = await typesafeStandIn();
  const judge = { url: service.url, rubric: 'rubric.yaml', ...more };
  const suite = makeSuite(script, { cases, config: { judge }, files: { 'rubric.yaml': RUBRIC, ...files } });
  return { service, suite, toolreel: (line) => suite.toolreel(line, { env: JUDGE_ENV }) };
}

test('the judge shares --max-usd with the trials, and grading again asks only for the rest', async () => {
  const script = 'answer({ trial, usage: { usd: 0.1 } })';
  const { service, suite, toolreel } = await judged(script, { judge: { concurrency: 1 } });
  const { code, stdout } = await toolreel('eval --trials 3 --out out --max-usd 0.300001');
  expect([code, service.requests.length]).toEqual([1, 1]);
  expect(stdout).toContain('the judge was not asked');
  expect(suite.verdicts().sort()).toEqual(['incomplete', 'incomplete', 'pass']);

  await toolreel('grade out --max-usd 1');
  expect([suite.verdicts(), service.requests.length]).toEqual([['pass', 'pass', 'pass'], 3]);
});

test.each([
  [true, expect.stringContaining('+mended')],
  [false, '(not shown)'],
])("with evidence.diff %s the judge is told of a workspace's diff", async (diff, shown) => {
  const { service, toolreel } = await judged("fs.writeFileSync('code.txt', 'mended')", {
    judge: { evidence: { diff } },
    cases: { a: { workspace: 'repo' } },
    files: { 'repo/code.txt': 'broken' },
  });
  await toolreel('eval');
  expect(JSON.parse(service.requests[0].text).state.workspace_diff).toEqual(shown);
});
