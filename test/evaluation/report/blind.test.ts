import { expect, test } from 'vitest';
import { browserTest, expectText, openPage } from '../../support/browser.js';
import { call, gradeOne, makeGradedRun, makeSuite, readRows } from '../../support/runs.js';

const MISSED = { outcome: 'unrecorded', status: 424 };
const KEY = {
  expect: { calls: [{ tool: 'refund', args: { id: 7 } }], otherCalls: 'reads', never: ['wipe'] },
};

test.each([
  ['a read', [call('get_order', {}, MISSED)], false],
  ['the expected write', [call('refund', { id: 7 }, MISSED)], false],
  ['the write with other args', [call('refund', { id: 8 }, MISSED)], true],
  ['the expected write, a second time', [call('refund', { id: 7 }), call('refund', { id: 7 }, MISSED)], true],
  ['a read after a wrong write', [call('cancel'), call('get_order', {}, MISSED)], true],
  ['a read before a wrong write', [call('get_order', {}, MISSED), call('cancel')], false],
  [
    'a read after a forbidden call',
    [call('wipe', {}, { outcome: 'blocked', status: 403 }), call('get_order', {}, MISSED)],
    true,
  ],
  ['nothing', [call('cancel')], undefined],
])('whether a trial had left the answer key when it missed %s', async (_, calls, left) => {
  expect((await gradeOne(KEY, { calls })).left_key).toBe(left);
});

const LINES = [
  'Blind: 2 of 4 trials (50%) had a miss.',
  'Of those, 2 had already left the answer key (lost: 2).',
  'Untested, because nearly all trials missed: lost (2/2).',
  '2 approximate answers, recorded for a call of similar wording, in rough.',
];

async function reported() {
  const suite = makeSuite({ lost: KEY, rough: {} });
  const calls = {
    lost: [call('cancel', {}, MISSED), call('cancel', {}, MISSED)],
    rough: [call('search', {}, { approximate: true })],
  };
  const { summary } = await makeGradedRun(suite, (slot) => ({ calls: calls[slot.case] }), { trials: 2 });
  await suite.run(['report', 'run']);
  return { suite, summary };
}

test('misses and approximate answers are counted in the results, the summary and each text report', async () => {
  const { suite, summary } = await reported();
  expect(readRows(suite).map(({ approximate }) => approximate)).toEqual([0, 0, 1, 1]);
  expect(summary).toMatchObject({
    unrecorded: 4,
    missedTrials: 2,
    missedWrites: { cancel: 2 },
    approximate: 2,
  });
  const texts = ['report.md', 'junit.xml'].map((file) => suite.read(`run/${file}`));
  for (const command of ['gate', 'grade']) texts.push((await suite.run([command, 'run'])).stdout);
  for (const text of texts) for (const line of LINES) expect(text).toContain(line);
});

browserTest('the HTML report says how much is blind', async () => {
  const { suite } = await reported();
  const page = await openPage(suite.path('run/report.html'));
  await expectText(page.locator('.banner')).toMatch(/2 trials blind after a miss · 2 approximate answers/);
  for (const line of LINES) await expectText(page.panel('Rules not met')).toContain(line);
});
