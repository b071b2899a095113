import { expect, test } from 'vitest';
import { SubjectTally } from '../../../../src/evaluation/report/html/subject-tally.js';

const UNMEASURED = { latency_ms: null, input_tokens: null, output_tokens: null, steps: null, usd: null };
const JUDGE_FAILED = { layer: 'judge', passed: false };
const WRONG = { layer: 'outcome', passed: false };

function worstOf(...results) {
  const tally = new SubjectTally();
  for (const [trial, result] of results.entries())
    tally.add({ ...UNMEASURED, trial, error: null, credits: 0, tool_calls: 1, checks: [], ...result }, []);
  return tally.view().worst?.trial;
}

test("a judge's error does not make an output the worst", () => {
  const passed = { verdict: 'pass', judge: { score: 1 } };
  const low = { verdict: 'fail', judge: { score: 0.4 }, checks: [JUDGE_FAILED] };
  const unjudged = { verdict: 'incomplete', judge: { score: null }, checks: [JUDGE_FAILED] };
  expect(worstOf(passed, low, unjudged)).toBe(1);
  expect(worstOf(passed, unjudged)).toBeUndefined();
  const twiceWrong = { ...low, checks: [WRONG, WRONG] };
  expect(worstOf(passed, twiceWrong, { ...unjudged, verdict: 'fail', checks: [WRONG, JUDGE_FAILED] })).toBe(
    1,
  );
});
