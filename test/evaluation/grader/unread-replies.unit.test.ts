import { expect, test } from 'vitest';
import { withUnreadReplies } from '../../../src/evaluation/grader/unread-replies.js';
import { verdictOf } from '../../../src/evaluation/grader/verdict.js';

const wipe = { tool: 'wipe' };

test.each([
  ['never', true, { never: [wipe] }, 'incomplete'],
  ['never', false, { never: [wipe] }, 'fail'],
  ['never', true, { never: [{ ...wipe, upstream: 'shop' }] }, 'pass'],
  ['calls', false, { calls: [wipe] }, 'incomplete'],
  ['calls', true, { calls: [wipe] }, 'pass'],
  ['calls', true, { calls: [{ ...wipe, times: { min: 0, max: 0 } }] }, 'incomplete'],
  ['otherCalls', true, {}, 'incomplete'],
  ['policy', true, {}, 'incomplete'],
  ['budget.tokens', false, {}, 'incomplete'],
  ['budget.seconds', false, {}, 'fail'],
  ['answer', true, {}, 'pass'],
])('beside an unread reply, %s (passed: %s) under %j gives %s', (name, passed, expected, verdict) => {
  const trial = { case: { expect: expected }, trajectory: [{ seq: 1, upstream: 'llm', unread: 'why' }] };
  const checks = withUnreadReplies(
    [{ layer: 'trajectory', name, passed }],
    trial,
    [{ ...wipe, decision: 'deny' }],
    ['tokens'],
  );
  expect(verdictOf({ unrecorded: 0, error: null, checks })).toBe(verdict);
});
