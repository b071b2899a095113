import { rmSync } from 'node:fs';
import { expect } from 'vitest';
import { browserTest, expectText, openPage } from '../../../support/browser.js';
import { makeGradedRun, makeSuite } from '../../../support/runs.js';
import { reportOf, shopRun } from './shop-run.js';

browserTest(
  'the first screen has the verdict, its reasons, the changes and the grid, worst case first',
  async () => {
    const { suite } = await shopRun();
    rmSync(suite.path('evals/baseline.json'));
    const page = await openPage(await reportOf(suite));
    await expectText(page.locator('.banner')).toMatch(/Gate blocked 9 of 12 trials passed.*75%/);
    await expectText(page.panel('Rules not met')).toContain('lost-parcel: 1 policy violation');
    await expectText(page.panel('Changed since')).toContain('prompt prompt.md');
    await expectText(page.locator('.case')).toMatch(
      /^lost-parcel.*2\/4 was 4\/4.*delete_order.*late order.*gift-card/,
    );
    for (const place of [page.locator('.mark').last(), page.locator('.rule.block').last()]) {
      expect((await place.boundingBox()).y).toBeLessThan(800);
    }
    await page.panel('Rules not met').getByRole('link', { name: 'lost-parcel' }).first().click();
    await expectText(page.locator('.call[aria-current=true]')).toContain('delete_order');
  },
);

browserTest(
  'a trial shows did beside said, links a failed check to its call, and compares paths',
  async () => {
    const page = await openPage((await shopRun()).file);
    await page.getByRole('link', { name: 'lost-parcel, trial 2' }).click();
    const [did, said] = [page.panel('What it did'), page.panel('What it said')];
    await expectText(did).toMatch(
      /delete_order write policy: deny blocked 403.*refund write 10 credits · 12 ms/,
    );
    await expectText(said).toContain('I refunded it in full');
    expect((await did.boundingBox()).y).toBe((await said.boundingBox()).y);
    await expectText(page.locator('.paths .differs.pass')).toContain('get_order');
    await expectText(page.locator('.paths .differs.block')).toContain('delete_order');
    await expectText(page.locator('.paths .differs.confirm')).toMatch(/"amount": 40 .*"amount": 400/);

    await page.panel('Why it did not pass').getByRole('link', { name: 'call 1' }).first().click();
    await page.reload();
    await expectText(page.locator('#call-1 .call-body')).toContain('policy: deny');
  },
);

browserTest(
  'a miss is a diff against the nearest call, with the command and the line that mend it',
  async () => {
    const page = await openPage((await shopRun()).file, { hash: '#case=late+order&trial=1' });
    await expectText(page.locator('.miss-card .difference')).toBe(
      'body.reason − recorded "never arrived" + sent "never came"',
    );
    await expectText(page.locator('.miss-card mark')).toBe('arrived came');
    expect(await page.locator('.command code').allInnerTexts()).toEqual([
      "toolreel run --record --reuse --until-covered 20 --case 'late order'",
      'toolreel tune run --apply',
    ]);
    await expectText(page.locator('.warning')).toContain('writes on the live API: refund');
  },
);

browserTest('filters and search reach labels, args and results, and are kept in the address', async () => {
  const page = await openPage((await shopRun()).file);
  const count = page.getByRole('status');
  const searches = {
    SMOKE: '4 trials of 1',
    'never came': '1 trial of 1',
    pigeon: '11 trials of 3',
    zebra: '0 trials',
  };
  for (const [words, found] of Object.entries(searches)) {
    await page.getByRole('searchbox').fill(words);
    await expectText(count).toContain(found);
  }
  await page.getByRole('searchbox').fill('payments');
  await page.getByLabel('Show').selectOption('failed');
  await expectText(count).toContain('2 trials of 1 case');
  await page.getByLabel('Show').selectOption('check:never');
  await page.reload();
  await expectText(count).toContain('1 trial of 1 case');
  expect(await page.getByRole('searchbox').inputValue()).toBe('payments');
});

browserTest('the keyboard moves through the grid and from one failure to the next', async () => {
  const page = await openPage((await shopRun()).file);
  const title = page.getByRole('heading', { level: 1 });
  const press = async (keys) => {
    for (const key of keys.split(' ')) await page.keyboard.press(key);
  };
  await press('/ Tab Tab ArrowDown ArrowRight ArrowRight ArrowUp Enter');
  await expectText(title).toContain('lost-parcel trial 2');
  for (const [key, next] of [
    ['j', 'lost-parcel trial 3'],
    ['j', 'late order trial 1'],
    ['k', 'lost-parcel trial 3'],
    ['Escape', 'Gate blocked'],
  ]) {
    await press(key);
    await expectText(title).toContain(next);
  }
  await press('?');
  expect(await page.locator('#keys').isVisible()).toBe(true);
});

browserTest('it follows the dark setting, can be switched, and fits a phone', async () => {
  const { file } = await shopRun({ agent: undefined, subjects: { careful: 'true', sloppy: 'true' } });
  const page = await openPage(file, { colorScheme: 'dark', viewport: { width: 360, height: 700 } });
  const redOfPage = async () =>
    Number(/\d+/.exec(await page.evaluate('getComputedStyle(document.body).backgroundColor'))[0]);
  expect(await redOfPage()).toBeLessThan(50);
  await page.keyboard.press('t');
  expect(await redOfPage()).toBeGreaterThan(200);
  for (const [hash, last] of [
    ['', 'Cases'],
    ['subject=sloppy&case=late+order&trial=1', 'Its path'],
    ['tab=subjects', 'Latency'],
  ]) {
    await page.evaluate(`location.hash = '${hash}'`);
    await page.panel(last).waitFor();
    expect(await page.evaluate('document.documentElement.scrollWidth')).toBe(360);
  }
});

browserTest('after a regrade it shows no answer key or price that no longer holds', async () => {
  const { suite } = await shopRun();
  const config = JSON.parse(suite.read('toolreel.yaml'));
  suite.write('toolreel.yaml', { ...config, tools: { refund: { price: 3 } } });
  suite.write('evals/cases/gift-card.yaml', {
    ...JSON.parse(suite.read('evals/cases/gift-card.yaml')),
    expect: {},
  });
  await suite.run(['grade', 'run']);
  const page = await openPage(await reportOf(suite), { hash: '#case=gift-card&trial=0' });
  await page.getByText('Answer key').click();
  await expectText(page.panel('The case')).toContain('edited after the run began');
  await expectText(page.locator('.stats')).toContain('Credits 3');
  await expectText(page.panel('What it did')).not.toContain('10 credits');
});

browserTest('a trial that never ran, and a run that the gate refuses, are still shown', async () => {
  const suite = makeSuite({ constructor: {} });
  await makeGradedRun(suite, ({ trial }) => trial === 0 && {}, { trials: 2 });
  suite.write('evals/cases/constructor.yaml', { input: 'Other.' });
  const page = await openPage(await reportOf(suite));
  await expectText(page.locator('.banner')).toContain('No verdict of the gate');
  await page.getByRole('link', { name: 'trial 1: error' }).click();
  await expectText(page.panel('Why it did not pass')).toContain('the trial never ran');
});
