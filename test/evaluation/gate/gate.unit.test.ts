import { describe, expect, test } from 'vitest';
import { gate } from '../../../src/evaluation/gate/gate.js';
import { summarySchema } from '../../../src/evaluation/runs/summary.js';
import { EVERYTHING } from '../../../src/project/config/selection.js';
import { gateSettingsSchema } from '../../../src/project/config/suite.js';
import { scores } from '../../support/scores.js';

function gateScores(now, before) {
  const report = gate({
    summary: summarySchema.parse(scores(now)),
    baseline: before && { file: 'before.json', summary: summarySchema.parse(scores(before)) },
    settings: gateSettingsSchema.parse({}),
    selection: EVERYTHING,
    today: '2027-01-02',
  });
  const red = report.rules.filter(({ status }) => status === 'block' || status === 'confirm');
  return { ...report, red: red.map(({ name }) => name) };
}

test.each([
  ['a missing case', { a: '5/5' }, { a: '5/5', b: '0/5' }, ['missing']],
  ['a case with no trial', { a: '5/5', b: '0/0' }, { a: '5/5' }, ['missing']],
  ['no case at all', {}, undefined, ['missing']],
  ['a policy violation', { a: ['5/5', { policyViolations: 1 }] }, { a: '20/20' }, ['policy']],
  ['an unrecorded call', { a: ['5/5', { unrecorded: 1 }] }, { a: '20/20' }, ['unrecorded']],
  ['an ungraded trial', { a: ['4/5', { ungraded: 1 }] }, { a: '4/5' }, ['ungraded']],
  ['credits per run up 15%', { a: ['10/10', { credits: 230 }] }, { a: ['5/5', { credits: 100 }] }, []],
  ['credits per run up 16%', { a: ['5/5', { credits: 116 }] }, { a: ['5/5', { credits: 100 }] }, ['credits']],
  ['credits up from none', { a: ['5/5', { credits: 1 }] }, { a: ['5/5', { credits: 0 }] }, ['credits']],
  [
    'credits up, with no variance kept',
    { a: ['5/5', { credits: 50 }] },
    { a: ['20/20', { credits: 100 }] },
    ['credits'],
  ],
  ['tokens on one side only', { a: ['5/5', { tokens: 2000 }] }, { a: ['5/5', { tokens: null }] }, []],
  ['tokens up', { a: ['5/5', { tokens: 2000 }] }, { a: ['5/5', { tokens: 1000 }] }, ['tokens']],
  ['a stable case at exactly 0.8', { a: '4/5', b: '5/5' }, { a: '5/5', b: '4/5' }, []],
  ['a fall in a case that was not stable', { a: '1/5', b: '4/5' }, { a: '4/5', b: '1/5' }, []],
  ['an overall fall of exactly 3 points', { a: '57/100' }, { a: '6/10' }, []],
  ['an overall fall of 4 points', { a: '56/100' }, { a: '6/10' }, ['overall-rate']],
  ['a new hard case', { a: '5/5', constructor: '1/5' }, { a: '5/5' }, []],
  ['a new case that never passes', { a: '5/5', b: '0/5' }, { a: '5/5' }, ['new-cases']],
  ['one failure with no baseline or floor', { a: '4/5' }, undefined, ['every-trial']],
])('%s', (_, now, before, red) => {
  expect(gateScores(now, before)).toMatchObject({ red });
});

describe('against a baseline of 20 trials', () => {
  const before = { a: '19/20', b: '10/20' };

  test('a tripped rule is red and asks for a top-up of its case', () => {
    expect(gateScores({ a: '3/5', b: '5/5' }, before)).toMatchObject({
      verdict: 'confirm',
      topUp: [{ subject: 'agent', case: 'a', trials: 20 }],
    });
  });

  test('after the top-up, only a fall beyond chance blocks', () => {
    expect(gateScores({ a: '15/20', b: '5/5' }, before).verdict).toBe('pass');
    expect(gateScores({ a: '12/20', b: '5/5' }, before).verdict).toBe('block');
  });

  test('the overall rate implicates every case', () => {
    expect(gateScores({ a: '5/5', b: '0/5' }, before).topUp.map((line) => line.case)).toEqual(['a', 'b']);
  });

  test('nothing is topped up when another rule blocks anyway', () => {
    expect(gateScores({ a: ['3/5', { unrecorded: 1 }], b: '5/5' }, before)).toMatchObject({
      verdict: 'block',
      topUp: [],
    });
  });

  test('a rise in cost is weighed against its variance', () => {
    const costing = (runs, mean, variance) => ({
      a: [`${runs}/${runs}`, { credits: runs * mean, perRun: { credits: { runs, mean, variance } } }],
    });
    expect(gateScores(costing(5, 12, 0), costing(20, 10, 0)).verdict).toBe('confirm');
    expect(gateScores(costing(20, 12, 0), costing(20, 10, 0)).verdict).toBe('block');
    expect(gateScores(costing(20, 12, 36), costing(20, 10, 36)).verdict).toBe('pass');
  });
});
