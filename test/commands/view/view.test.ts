import { statSync } from 'node:fs';
import { expect, test } from 'vitest';
import { send } from '../../support/api.js';
import { browserTest, expectNothingPlanted, expectText, HOSTILE, openPage } from '../../support/browser.js';
import { makeProject } from '../../support/project.js';
import { inTurn, recorded } from '../../support/proxy.js';
import { makeGradedRun, makeRun, makeSuite } from '../../support/runs.js';
import { startViewer } from '../../support/viewer.js';

browserTest('recordings and sessions are listed and opened, with a real miss', async () => {
  const { project, replay } = await recorded(() => ({ note: HOSTILE }), inTurn('/orders?id=7'));
  await replay(inTurn('/orders?id=7', '/orders?id=8'));
  const page = await openPage((await startViewer(project)).url);
  await page.panel('Recordings').getByRole('link', { name: 'default' }).click();
  await page.locator('#call-1 summary').click();
  await expectText(page.locator('.call-body')).toContain('<img id=planted');
  await expectNothingPlanted(page);

  await page.getByRole('link', { name: 'Toolreel' }).click();
  await page.panel('Recent sessions').getByRole('link').first().click();
  await expectText(page.locator('.difference')).toMatch(/query.id − recorded "7" \+ sent "8"/);
  await page.getByRole('searchbox').fill('unrecorded');
  await expectText(page.locator('.seq')).toBe('2');
});

browserTest('runs are listed, also damaged and ungraded ones, and viewing writes nothing', async () => {
  const suite = makeSuite({ one: {} });
  for (const out of ['runs/good', 'runs/damaged']) await makeGradedRun(suite, () => ({}), { out });
  await makeRun(suite, () => ({}), { out: 'runs/new' });
  await suite.run(['gate', 'runs/good']);
  suite.write('runs/damaged/summary.json', '{');
  const snapshot = () => suite.files().map((file) => [file, statSync(suite.path(file)).mtimeMs]);
  const before = snapshot();
  const viewer = await startViewer(suite);
  const page = await openPage(viewer.url);
  await expectText(page.panel('Recent runs')).toMatch(
    /new Not graded .*damaged.*Unreadable good.*Gate passed/,
  );
  await page.getByRole('link', { name: 'good' }).click();
  await page.locator('.mark').click();
  await expectText(page.panel('What it said')).toContain('done');
  expect((await send(viewer.origin, '/runs?name=runs/new')).text).toContain('toolreel grade runs/new');
  expect(snapshot()).toEqual(before);
});

test('it answers only reads, by a loopback name, of what it lists', async () => {
  const suite = makeSuite({ one: {} });
  for (const out of ['named', 'unlisted']) await makeGradedRun(suite, () => ({}), { out });
  const { url, origin, child, done } = await startViewer(suite, 'named');
  expect(url).toMatch(/^http:\/\/127\.0\.0\.1:\d+\/runs\?name=named$/);
  const status = async (path, request = {}) => (await send(origin, path, request)).status;
  expect(await status('/runs?name=named', { headers: { host: 'localhost:9000' } })).toBe(200);
  for (const host of ['other.example', 'localhost.other.example', '127.0.0.1.other.example:80']) {
    expect(await status('/runs?name=named', { headers: { host } })).toBe(403);
  }
  expect(await status('/', { method: 'DELETE' })).toBe(405);
  for (const path of ['/toolreel.yaml', '/runs?name=unlisted', '/recordings?name=..', '/sessions?name=x']) {
    expect(await status(path)).toBe(404);
  }
  child.kill('SIGINT');
  expect((await done).code).toBe(0);
});

test('an unknown target is refused before anything is served', async () => {
  expect(await makeProject().run(['view', 'nothing'])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('"nothing" is not a run folder, a recording or a session'),
  });
});
