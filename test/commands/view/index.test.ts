import { cpSync } from 'node:fs';
import { expect } from 'vitest';
import { send } from '../../support/api.js';
import { browserTest, expectText, openPage } from '../../support/browser.js';
import { inTurn, recorded, serve } from '../../support/proxy.js';
import { makeGradedRun, makeSuite } from '../../support/runs.js';
import { startViewer } from '../../support/viewer.js';

browserTest(
  'the index is paged, searched and filtered, and no damage takes more than its own place',
  async () => {
    const suite = makeSuite({ วันนี้: { expect: { answer: 'done' } } });
    await makeGradedRun(suite, () => ({ answer: 'wrong' }), { out: 'runs/oldest' });
    await makeGradedRun(suite, () => ({}), { out: 'runs/good' });
    for (let copy = 0; copy < 60; copy++)
      cpSync(suite.path('runs/good'), suite.path(`runs/good-${copy}`), { recursive: true });
    const { project } = await recorded(() => ({}), inTurn('/orders'));
    for (const name of ['early (copy)', 'वापसी', 'this & that'])
      cpSync(project.path('recordings/default'), suite.path(`recordings/${name}`), { recursive: true });
    suite.write('recordings/वापसी/takes/bad.json', '{');
    suite.write('.toolreel/journal.db', 'not a database, and long enough to be read as one');

    const page = await openPage((await startViewer(suite)).url);
    const runs = page.panel('Recent runs');
    await expectText(runs).toContain('1 to 15 of 62');
    await expectText(page.panel('Recordings')).toMatch(
      /early \(copy\) 1 take.*this & that.*Unreadable.*वापसी 1 take.*1 unusable file/,
    );
    await expectText(page.panel('Recent sessions')).toMatch(/journal.db.*Move the file away/);
    for (const first of [16, 31, 46, 61]) {
      await runs.getByRole('link', { name: 'Next' }).click();
      await expectText(runs).toContain(`${first} to `);
    }
    await expectText(runs.getByRole('listitem').last()).toContain('oldest');
    await page.getByRole('searchbox').fill('GOOD วันนี้');
    await expectText(runs).toContain('1 to 15 of 61 that match');
    await page.getByRole('searchbox').fill('passed');
    await page.getByRole('combobox').selectOption('failed');
    await expectText(runs).toMatch(/1 that match, of 62 oldest 0 of 1/);

    await runs.getByRole('link', { name: 'oldest' }).click();
    await expectText(page.panel('Cases')).toContain('วันนี้');
    await page.goBack();
    await expectText(page.locator(':focus')).toBe('oldest');
    expect(await page.getByRole('searchbox').inputValue()).toBe('passed');
    await expectText(runs).toContain('1 that match');
  },
);

browserTest("a serving proxy's calls appear by themselves, and a late miss marks the session", async () => {
  const { project } = await recorded(() => ({ note: `${'long '.repeat(100)}end` }), inTurn('/orders?id=7'));
  const page = await openPage((await startViewer(project)).url);
  const proxy = await serve(project, ['replay']);
  const ask = (id) => send(proxy.url, `/orders?id=${id}`, { headers: { 'x-toolreel-session': 'mine' } });
  await ask(7);
  await expectText(page.panel('Recent sessions')).toMatch(/mine replay · default · 1 call · still open/);

  await page.getByRole('link', { name: 'mine' }).click();
  await page.locator('#call-1 summary').click();
  await ask(7);
  await page.locator('#call-2').waitFor();
  await expectText(page.locator('#call-1 .call-body')).toContain('long end');
  for (let call = 0; call < 400; call++) await ask(7);
  await ask(8);
  await expectText(page.locator('main')).toMatch(/403 calls.*1 unrecorded/);
  await page.getByRole('searchbox').fill('id=9');
  await expectText(page.locator('output')).toBe('No call matches.');
  await ask(9);
  await expectText(page.locator('.seq')).toBe('404');

  await page.getByRole('link', { name: 'Toolreel' }).click();
  await page.getByRole('combobox').selectOption('failed');
  await expectText(page.panel('Recent sessions')).toMatch(
    /1 that match, of 2 mine .*404 calls.*2 unrecorded/,
  );
});
