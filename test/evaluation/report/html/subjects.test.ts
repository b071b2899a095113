import { expect } from 'vitest';
import { browserTest, expectText, openPage } from '../../../support/browser.js';
import { grading, openaiStandIn } from '../../../support/chat-stand-in.js';
import { judgedSuite } from '../../../support/judged-run.js';
import { reportOf, shopRun } from './shop-run.js';

const TWO = { agent: undefined, subjects: { careful: 'true', sloppy: 'true' } };
const figuresOf = (panel) => panel.getByRole('img').getAttribute('aria-label');

browserTest(
  'subjects are ranked with intervals, mapped by case, charted, and shown at their best and worst',
  async () => {
    const page = await openPage((await shopRun(TWO)).file, { hash: '#tab=subjects' });
    await expectText(page.panel('Leaderboard')).toMatch(
      /careful.* 100% 75.7% to 100% 12\/12.*sloppy.* 75% 46.8% to 91.1% 9\/12/,
    );
    await expectText(page.locator('.heatmap tbody')).toBe(
      'lost-parcel 4/4 2/4 late order 4/4 3/4 gift-card 4/4 4/4',
    );
    expect(await figuresOf(page.panel('Latency'))).toContain('careful: median 2, 95th percentile 4');
    expect(await figuresOf(page.panel('Tokens'))).toContain('careful: per run 980, per passed run 980');
    expect(await figuresOf(page.panel('Credits'))).toContain('sloppy: per run 9.167, per passed run 12.22');
    expect(await figuresOf(page.panel('Failure kinds'))).toMatch(/sloppy: .*unrecorded 1/);
    await expect.poll(() => page.locator('canvas').first().getAttribute('width')).not.toBeNull();
    await expectText(page.panel('Best and worst output of sloppy')).toMatch(
      /Best gift-card.*refunded.*Worst lost-parcel, trial 2/,
    );
    await page.getByRole('link', { name: '3/4' }).click();
    await expectText(page.locator('.command').first()).toContain('--subject sloppy');
  },
);

browserTest('two judges are compared, and leniency says who made the references', async () => {
  const chat = await openaiStandIn(
    grading((name, record) => (name === 'accuracy' && record.agent_output === 'b' ? 2 : undefined)),
  );
  const { suite, toolreel } = await judgedSuite({ a: {}, b: {}, c: {} }, (slot) => ({ answer: slot.case }), {
    config: TWO,
  });
  await toolreel('grade', 'run');
  await reportOf(suite);
  const second = ['--judge-backend', 'llm', '--judge-model', 'gpt-4.1-mini', '--judge-url', chat.url];
  await toolreel('compare-judges', 'run', ...second, '--save-references');
  suite.write('evals/rubric.yaml', { questions: [{ name: 'invented', ask: 'Edited since?', want: 'no' }] });
  const page = await openPage(suite.path('run/report.html'), { hash: '#tab=subjects' });
  expect(await figuresOf(page.panel('Rubric dimensions'))).toContain('sloppy: accuracy 100');

  await page.getByRole('link', { name: 'Judges' }).click();
  await expectText(page.panel('Leniency')).toMatch(/directional only \d \+0\.120/);
  await expectText(page.panel('against gpt-4.1-mini')).toMatch(
    /Verdicts differ 2 of 6.*b, trial 0 1.000 ✓ passed 0.640 ✕ failed/,
  );
  await expectText(page.locator('.opinions')).toMatch(/First judge.*Second judge.*2\/5.*Why accuracy/);
  await expectText(page.panel('Second judge').locator('[aria-current=true]').first()).toBe('2 Poor');
  await page.getByRole('link', { name: 'sloppy / b, trial 0' }).click();
  await expectText(page.panel('Another judge')).toContain('Why accuracy.');
  await expectText(page.panel('What the judge made of it')).toMatch(
    /1 False.*5 True.*claim something that no tool showed/,
  );
  await expectText(page.panel('What the judge made of it')).toMatch(/Score 1.000.*accuracy.*5\/5/);
});
