import { expect } from 'vitest';
import { browserTest, expectText, openPage } from '../../../support/browser.js';
import { call, makeGradedRun, makeSuite } from '../../../support/runs.js';
import { startViewer } from '../../../support/viewer.js';
import { reportOf } from './shop-run.js';
import { supportDeskRun, TURNS } from './support-desk.js';

const inOrder = (...parts) => new RegExp(parts.join('.*'), 's');

const STORY = inOrder(
  ...['Turn 1', 'blue kettle', 'gpt-4.1', '1,200 in, 30 out · 0.00264 USD', 'Let me look at the order'],
  ...[
    'get_order',
    'GET /orders/7',
    'get_customer',
    'GET /customers/31',
    'ask_carrier_agent',
    'claude-haiku-4-5',
  ],
  ...['track_parcel', 'GET /parcels/PX-204', 'last scanned', '[Rr]eply', 'I am sorry'],
  ...[
    'Turn 2',
    'money back',
    'gemini-2.5-flash',
    'Section 4 allows',
    'Turn 3',
    'Refunding now',
    'three days',
  ],
);

browserTest('a trial, its take and its session read as one conversation', async () => {
  const suite = await supportDeskRun();
  const page = await openPage(suite.path('out/report.html'), { hash: '#case=lost-kettle&trial=0' });
  const timeline = page.locator('.timeline');
  await expectText(timeline).toMatch(STORY);
  const text = await timeline.innerText();
  for (const once of [...TURNS, 'I am sorry']) expect(text.split(once)).toHaveLength(2);
  expect(text).not.toMatch(/data:|chat\/completions/);
  await expectText(page.getByLabel('Made for call 7').getByLabel('Made for call 9')).toContain(
    'GET /parcels',
  );

  await page.locator('#call-17 summary').click();
  await expectText(page.locator('#call-17 .call-body')).toMatch(/items sent before.*Yes, please/);
  await expectText(page.locator('#call-17 .call-body')).not.toContain('blue kettle');

  await page.goto((await startViewer(suite, 'lost-kettle')).url);
  await expectText(timeline).toMatch(STORY);
  expect((await suite.toolreel('trajectory')).stdout).toMatch(STORY);
});

browserTest('search opens and marks the call that matched, and every call has its own link', async () => {
  const suite = makeSuite({ one: { input: 'Find the "blue" kettle.' }, two: {} });
  const calls = Array.from({ length: 700 }, (_, id) => call('get_file', { id }));
  calls[600].result = { text: 'x'.repeat(300), path: 'C:\\shop\\"old"' };
  Object.assign(calls[1], { approximate: true, explored: true, renamed: true });
  await makeGradedRun(suite, (slot) => ({ calls: slot.case === 'one' ? calls : [] }));
  const page = await openPage(await reportOf(suite), { permissions: ['clipboard-read', 'clipboard-write'] });
  for (const wanted of ['the "blue" kettle', 'C:\\shop\\"old"']) {
    await page.getByRole('searchbox').fill(wanted);
    await expectText(page.getByRole('status')).toContain('1 trial of 1 case');
  }
  await page.locator('.mark').click();
  const mark = page.locator('#call-601[aria-current=true] pre mark');
  await expectText(mark).toContain('shop');
  await expect.poll(async () => Math.abs((await mark.boundingBox()).y - 400)).toBeLessThan(400);
  expect(await page.locator('.call').count()).toBeLessThan(400);

  await page.locator('#call-603 summary').click();
  for (const [place, name, seq] of [
    [page, 'Copy link', 603],
    [page.locator('#call-601'), "Copy this call's link", 601],
  ]) {
    await place.getByRole('button', { name }).click();
    await expect.poll(() => page.evaluate('navigator.clipboard.readText()')).toContain(`call=${seq}`);
  }
  await page.getByRole('link', { name: '1 approximate' }).click();
  await expectText(page.locator('#call-2 .call-head')).toContain('approximate explored renamed');
});
