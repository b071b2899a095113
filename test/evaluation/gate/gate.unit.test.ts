import { describe, expect, test } from 'vitest';
import { gate } from '../../../src/evaluation/gate/gate.js';
import { summarySchema } from '../../../src/evaluation/runs/summary.js';
import { EVERYTHING } from '../../../src/project/config/selection.js';
import { gateSettingsSchema } from '../../../src/project/config/suite.js';
import { scores } from '../../support/scores.js';

function gateScores(now, before, settings = {}) {
  const report = gate({
    summary: summarySchema.parse(scores(now)),
    baseline: before && { file: 'before.json', summary: summarySchema.parse(scores(before)) },
    settings: gateSettingsSchema.parse(settings),
    selection: EVERYTHING,
    today: '2027-01-02',
  });
  const red = report.rules.filter(({ status }) => status === 'block' || status === 'confirm');
  const reasons = report.rules.flatMap(({ findings }) => findings.map(({ reason }) => reason));
  return { ...report, reasons, red: red.map(({ name }) => name) };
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

  test('a tripped rule is red and asks for a few more trials of its case', () => {
    expect(gateScores({ a: '3/5', b: '5/5' }, before)).toMatchObject({
      verdict: 'confirm',
      topUp: [{ subject: 'agent', case: 'a', trials: 7 }],
    });
  });

  test('a fall that chance cannot explain blocks at once, among many stable cases too', () => {
    const others = (rate) => Object.fromEntries(Array.from({ length: 200 }, (_, at) => [`c${at}`, rate]));
    expect(gateScores({ ...others('5/5'), a: '0/5' }, { ...others('20/20'), a: '20/20' })).toMatchObject({
      verdict: 'block',
      reasons: ['fell from 20/20 to 0/5, beyond chance (p = 0.000019)'],
    });
  });

  test('top-ups stop when a block is no longer plausible', () => {
    expect(gateScores({ a: '15/20', b: '5/5' }, { ...before, a: '18/20' })).toMatchObject({
      verdict: 'pass',
      reasons: [expect.stringContaining('within chance (p = 0.2;')],
    });
  });

  test('one failure in a small, steady suite has its true chance', () => {
    const { reasons } = gateScores({ a: '4/5', b: '5/5' }, { a: '20/20', b: '20/20' });
    expect(reasons).toEqual([expect.stringMatching(/^fell from 100% to 90%, .*p = 0\.2;/)]);
  });

  test('after the top-up, only a fall beyond chance blocks', () => {
    expect(gateScores({ a: '15/20', b: '5/5' }, before).verdict).toBe('pass');
    expect(gateScores({ a: '11/20', b: '5/5' }, before).verdict).toBe('block');
  });

  test('the overall rate implicates every case', () => {
    expect(gateScores({ a: '4/5', b: '1/5' }, before).topUp.map((line) => line.case)).toEqual(['a', 'b']);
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
    expect(gateScores(costing(5, 12, 0), costing(20, 10, 0)).reasons).toEqual([
      'credits per run rose from 10 to 12 (+20%), beyond chance (p = 0.000019)',
    ]);
    expect(gateScores(costing(1, 12, 0), costing(20, 10, 0)).verdict).toBe('confirm');
    // Five trials of a cost that is 4 or 9 can all be 9 by luck.
    expect(gateScores(costing(5, 9, 0), costing(20, 6.5, 6.6)).verdict).toBe('confirm');
    expect(gateScores(costing(20, 12, 0), costing(20, 10, 0)).verdict).toBe('block');
    expect(gateScores(costing(20, 12, 36), costing(20, 10, 36)).verdict).toBe('pass');
  });
});

describe('with unrecorded: baseline', () => {
  const weigh = (now, before) => gateScores(now, before, { unrecorded: 'baseline' });
  const missing = (rate, missedTrials, missedWrites = {}) => [
    rate,
    { unrecorded: missedTrials, missedTrials, missedWrites },
  ];
  const mostly = missing('1/20', 19, { book: 19 });

  test.each([
    ['as many misses', missing('3/5', 2), missing('12/20', 8), []],
    ['one miss in twenty where there was none', missing('16/20', 1), '16/20', []],
    ['misses in place of failures', missing('0/5', 5), '0/20', ['unrecorded']],
    ['the same wrong write', missing('0/5', 5, { book: 5 }), mostly, []],
    [
      'a new wrong write among misses',
      missing('0/5', 5, { book: 5, cancel: 5 }),
      mostly,
      ['unrecorded-writes'],
    ],
    ['a tool named like a built-in', missing('0/5', 5, { constructor: 5 }), mostly, ['unrecorded-writes']],
    ['a violation', ['0/5', { unrecorded: 5, policyViolations: 1 }], mostly, ['policy']],
    ['more misses than a baseline of 2 had', missing('0/2', 2), missing('0/2', 1), ['unrecorded']],
    ['a baseline that counts only calls', missing('0/5', 5, { book: 5 }), ['0/20', { unrecorded: 60 }], []],
    [
      'a baseline of 0.1.0',
      missing('0/5', 5),
      ['0/20', { unrecorded: 60, verdicts: { unrecorded: 1 } }],
      ['unrecorded'],
    ],
  ])('%s', (_, now, before, red) => {
    expect(weigh({ a: now }, { a: before }).red).toEqual(red);
  });

  test('a miss blocks where there is no baseline to weigh it against', () => {
    expect(weigh({ a: '5/5', b: missing('4/5', 1) }, { a: '20/20' }).red).toEqual(['unrecorded']);
    expect(
      gateScores({ a: missing('4/5', 1) }, undefined, { unrecorded: 'baseline', minPassRate: 0 }).red,
    ).toEqual(['unrecorded']);
  });

  test('a small rise in every case blocks, though no case shows it', () => {
    const suite = (one) => Object.fromEntries([...'abcdefghijkl'].map((id) => [id, one]));
    const { rules } = weigh(suite(missing('0/5', 3)), suite(missing('0/20', 4)));
    const blocks = rules.flatMap(({ findings }) => findings).filter(({ status }) => status === 'block');
    expect(blocks).toEqual([
      {
        status: 'block',
        reason: expect.stringContaining('over all cases, trials with a miss rose from 20% to 60%'),
      },
    ]);
  });

  test('a baseline of 4 trials is weighed against chance', () => {
    const before = { a: '4/4', b: '4/4' };
    expect(weigh({ a: '3/5', b: '5/5' }, before).verdict).toBe('pass');
    expect(weigh({ a: '1/5', b: '5/5' }, before).verdict).toBe('confirm');
    expect(weigh({ a: '1/14', b: '5/5' }, before).verdict).toBe('block');
  });

  test('the notes say how much is blind', () => {
    const cases = {
      a: ['0/5', { unrecorded: 9, missedTrials: 5, leftKey: 4 }],
      b: ['4/5', { unrecorded: 1, missedTrials: 1, leftKey: 0, approximate: 2 }],
    };
    expect(weigh(cases, cases).notes).toEqual([
      'Blind: 6 of 10 trials (60%) had a miss.',
      'Of those, 4 had already left the answer key (a: 4); 2 might have passed.',
      'Untested, because nearly all trials missed: a (5/5).',
      '2 approximate answers, recorded for a call of similar wording, in b.',
    ]);
  });
});

test('a count of missed trials alone is a miss, and one that cannot be is refused', () => {
  expect(gateScores({ a: ['4/5', { missedTrials: 1 }] }, { a: '4/5' }).red).toEqual(['unrecorded']);
  expect(() => gateScores({ a: ['5/5', { missedTrials: 1 }] }, undefined)).toThrow(
    'missedTrials is more than',
  );
});
