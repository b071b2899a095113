import { randomBytes } from 'node:crypto';
import { expect, test } from 'vitest';
import { ExactNumber } from '../../../../src/base/json/value.js';
import { Packs } from '../../../../src/evaluation/report/html/packs.js';
import {
  browserTest,
  expectNothingPlanted,
  expectText,
  HOSTILE,
  openPage,
} from '../../../support/browser.js';
import { call, makeGradedRun, makeSuite } from '../../../support/runs.js';
import { reportOf } from './shop-run.js';

async function reported(play, options = {}) {
  const suite = makeSuite({ one: { input: HOSTILE, expect: { answer: 'done' } } });
  await makeGradedRun(suite, play, options);
  return { suite, file: await reportOf(suite) };
}

const firstScreenOf = (suite) => suite.read('run/report.html').split('<script type="application/gzip"')[0];

browserTest('hostile text stays text in every view', async () => {
  const nearest = { tool: HOSTILE, args: {}, request: HOSTILE, take: HOSTILE };
  const miss = {
    reason: 'new',
    message: HOSTILE,
    nearest,
    differences: [{ path: HOSTILE, sent: HOSTILE }],
    fix: HOSTILE,
  };
  const { file } = await reported(() => ({
    calls: [
      call(HOSTILE, { [HOSTILE]: 'gnp.\u202eexe' }, { result: HOSTILE.repeat(10) }),
      call('get_x', {}, { outcome: 'unrecorded', miss }),
    ],
    answer: { [HOSTILE]: { type: 'img', props: { src: 'x' } } },
    reported: { model: HOSTILE },
  }));
  const page = await openPage(file);
  for (const hash of ['', 'tab=subjects', 'case=one&trial=0&call=1']) {
    await page.evaluate(`location.hash = '${hash}'`);
    await page.panel({ '': 'Cases', 'tab=subjects': 'Leaderboard' }[hash] ?? 'What it did').waitFor();
    await expectText(page.locator('main')).toContain(HOSTILE);
    await expectNothingPlanted(page);
  }
  await expectText(page.locator('#call-1')).toContain(HOSTILE.repeat(10));
  await expectText(page.locator('#call-1')).toContain('gnp.\\u202eexe');
});

browserTest("the page's policy refuses markup from a string, and any fetch", async () => {
  const page = await openPage((await reported(() => ({}))).file);
  await expect(page.evaluate('document.body.innerHTML = "<b>x</b>"')).rejects.toThrow('TrustedHTML');
  await expect(page.evaluate('fetch("data:,x")')).rejects.toThrow('Failed to fetch');
  await expect.poll(() => page.faults.join()).toContain("default-src 'none'");
  page.faults.length = 0;
});

browserTest('a big integer keeps its digits, and a huge result says where it was cut', async () => {
  const id = new ExactNumber('12345678901234567891');
  const { file } = await reported(() => ({
    calls: [call('get_x', { id }, { result: { id, log: 'x'.repeat(600_000) } })],
    answer: { id },
  }));
  const page = await openPage(file, { hash: '#case=one&trial=0&call=1' });
  await expectText(page.panel('What it said')).toContain(id.digits);
  await expectText(page.locator('#call-1 pre').first()).toBe(`{ "id": ${id.digits} }`);
  await expectText(page.locator('#call-1 .note').last()).toMatch(/The first 500,000 of 600,0\d\d characters/);
});

browserTest('a file that was cut short keeps its first screen, and says so for the rest', async () => {
  const { suite, file } = await reported(() => ({}));
  suite.write('run/report.html', suite.read('run/report.html').slice(0, -100));
  const page = await openPage(file);
  await page.locator('.mark').click();
  await expectText(page.getByRole('alert')).toContain('cut short');
});

test('a result is stored once, behind the first screen, however many trials got it', async () => {
  const result = randomBytes(150_000).toString('base64');
  const small = await reported(() => ({ calls: [call('get_x')] }), { trials: 30 });
  const large = await reported(() => ({ calls: [call('get_x', {}, { result })] }), { trials: 30 });
  expect(firstScreenOf(large.suite).length).toBeLessThan(firstScreenOf(small.suite).length + 100);
  expect(large.suite.read('run/report.html').length).toBeLessThan(
    firstScreenOf(large.suite).length + 1.1 * result.length,
  );
});

test('when the file grows large, failed trials keep their long texts after passed ones have lost theirs', () => {
  const packs = new Packs();
  const longText = () => randomBytes(300_000).toString('base64');
  const passed = Array.from({ length: 51 }, () => packs.show('passed')(longText()));
  expect(passed[0].place).toBeDefined();
  expect(passed.at(-1)).toMatchObject({ length: 400_000, place: undefined });
  expect(packs.show('failed')(longText()).place).toBeDefined();
});

browserTest("a credential in a case's input is not in the report", async () => {
  const suite = makeSuite({ one: { input: { task: 'Sign in.', api_key: 'k3y-0123456789-abcdef' } } });
  await makeGradedRun(suite, () => ({}));
  const page = await openPage(await reportOf(suite), { hash: '#case=one&trial=0' });
  await expectText(page.panel('The case')).toMatch(/Sign in.*api_key/);
  await expectText(page.panel('The case')).not.toContain('0123456789');
});
