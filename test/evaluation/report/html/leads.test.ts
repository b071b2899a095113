import { expect } from 'vitest';
import { writeBaseline } from '../../../../src/evaluation/baseline.js';
import { browserTest, expectText, openPage } from '../../../support/browser.js';
import { call, makeGradedRun, makeSuite, modelTurn } from '../../../support/runs.js';
import { reportOf } from './shop-run.js';

const LETTER = 'We are sorry that your parcel was lost on its way to you. '.repeat(20);
const LOOKS = Array.from({ length: 20 }, (_, id) => call('get_order', { id }));
const mail = (days) =>
  call('mail', { body: `${LETTER}It takes ${days} days. ${LETTER}`, to: 'a@example.com' });
const SEARCH = call('search', { q: 'refund policy' });
const TRIALS = {
  parcel: { 68: { calls: [...LOOKS, mail(30)], answer: 'wrong' } },
  mixed: {
    0: { answer: 'wrong' },
    1: { error: 'timed out' },
    2: { calls: [LOOKS[0], call('wipe', {}, { outcome: 'blocked', decision: 'deny', status: 403 })] },
  },
  costly: {
    1: { calls: [SEARCH, LOOKS[0], SEARCH, SEARCH, SEARCH] },
    2: { calls: [modelTurn(90, 10), SEARCH] },
  },
};

browserTest(
  'each finding leads to the trial and the call that show it, and Back returns to the same place',
  async () => {
    const key = { expect: { answer: 'done' } };
    const suite = makeSuite(
      { parcel: key, mixed: key, costly: key },
      { tools: { search: { price: 5 } }, policy: [{ tool: 'wipe', decision: 'deny' }] },
    );
    const usual = (slot) => ({ calls: slot.case === 'parcel' ? [...LOOKS, mail(3)] : [SEARCH] });
    const old = await makeGradedRun(suite, usual, { out: 'old' });
    writeBaseline(old.project, old.dir);
    await makeGradedRun(suite, (slot) => ({ ...usual(slot), ...TRIALS[slot.case][slot.trial] }), {
      trials: (one) => (one.id === 'parcel' ? 70 : 3),
    });
    const page = await openPage(await reportOf(suite), { hash: '#show=failed' });
    const linkOf = (title) => page.locator('.rule', { hasText: title }).getByRole('link').first();
    expect(await linkOf('No ungraded trial').getAttribute('href')).toMatch(/case=mixed&trial=1&show/);
    expect(await linkOf('No policy violation').getAttribute('href')).toMatch(/case=mixed&trial=2&call=2/);
    expect(await linkOf('A stable case').getAttribute('href')).toMatch(/case=mixed&trial=0/);
    await expectText(page.panel('Rules not met')).toContain('calls added per run: search from 1 to 2');
    await page.getByRole('combobox').selectOption('');
    await page.getByRole('link', { name: 'parcel, trial 68: failed' }).waitFor();

    await page.getByText(/other rules$/).click();
    await page.getByRole('searchbox').fill('refund policy');
    await linkOf('Credits per run').click();
    await expectText(page.locator('h1')).toContain('costly trial 1');
    await expectText(page.locator('.call[aria-current=true] .seq')).toBe('3');
    for (const goBack of [() => page.goBack(), () => page.keyboard.press('Escape')]) {
      await goBack();
      await expectText(page.locator(':focus')).toBe('costly');
      await expectText(page.locator('details[open]')).toContain('No missing case');
      expect(await page.getByRole('searchbox').inputValue()).toBe('refund policy');
      await page.keyboard.press('Enter');
      await page.locator('.call[aria-current=true]').waitFor();
    }

    await page.evaluate("location.hash = 'case=parcel'");
    await expectText(page.locator('h1')).toContain('parcel trial 68');
    await expectText(page.panel('Its path')).toMatch(
      /17 equal calls.*body − passed ….*takes 3 days.*this trial ….*takes 30 days/,
    );
    expect(await page.evaluate('scrollY')).toBe(0);
    await page.evaluate('scrollTo(0, 900)');
    await page.keyboard.press('2');
    await expectText(page.panel('Leaderboard')).toContain('100 (over 1 of 76 trials)');
    await page.goBack();
    await expect.poll(() => page.evaluate('scrollY')).toBe(900);
    expect(suite.read('run/report.md')).toContain('100 per run (over 1 of 76 trials)');

    expect((await suite.run(['gate', 'run', '--case', 'parcel'])).code).toBe(0);
    await expectText((await openPage(suite.path('run/report.html'))).locator('h1')).toBe('Gate passed');
    expect(suite.read('run/report.md')).toContain('Gate passed');
  },
);
