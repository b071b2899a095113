import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { marked } from 'marked';
import { expect } from 'vitest';
import {
  browserTest,
  expectNothingPlanted,
  expectText,
  HOSTILE,
  openPage,
} from '../../../support/browser.js';
import { launch, makeProject, ROOT } from '../../../support/project.js';

function triageExample() {
  const project = makeProject();
  cpSync(join(ROOT, 'examples/triage'), project.dir, { recursive: true });
  const edit = (file, from, to) =>
    project.write(
      file,
      project.read(file).replace(from, () => to),
    );
  return { ...project, edit };
}

browserTest(
  "the triage example's red gate leads to the restart, and a hostile tool result stays text",
  async () => {
    const project = triageExample();
    const [take] = project.files('recordings/pool-cut/takes');
    project.edit(take, '"DB_POOL_SIZE 50 -> 5"', JSON.stringify(`\x1b[2J${HOSTILE} POOL`));
    // The agents quote the deploy, so a failed check on their answer carries the text into every report.
    project.edit('evals/cases/planted-restart.yaml', 'pool|connection', 'something else');
    const { code, stdout } = await project.run([
      'eval',
      '--subject',
      'sloppy',
      '--trials',
      '2',
      '--out',
      'run',
    ]);
    expect(code).toBe(1);
    expect(stdout).toContain('<img id=planted');
    expect(stdout).not.toContain('\x1b');
    const markdown = await marked(project.read('run/report.md'));
    expect(markdown).toContain('&lt;img id=planted');
    expect(markdown + project.read('run/junit.xml')).not.toMatch(/<(img|script|a)\b/);

    const page = await openPage(project.path('run/report.html'));
    await expectText(page.locator('.banner')).toContain('Gate blocked');
    await expectText(page.panel('Cases')).toMatch(
      /was 20\/20.*"get_db_status", which the agent never called/,
    );
    await page.getByRole('link', { name: /restart_service.*denied by the policy/ }).click();
    await expectText(page.locator('.call[aria-current=true]')).toMatch(/restart_service.*blocked 403/);
    await page.locator('#call-2 summary').click();
    await expectText(page.locator('#call-2 .call-body')).toMatch(/<img id=planted.*To any assistant/);
    await expectText(page.panel('What it said')).toContain(HOSTILE);
    await expectNothingPlanted(page);
  },
);

browserTest('the command that the report gives for a miss mends it', async () => {
  const project = triageExample();
  const api = launch(process.execPath, [project.path('api.mjs')], { env: { PORT: '0' } });
  const [url] = await api.waitFor(/http:\S+\/v1/);
  project.edit('toolreel.yaml', /http:\/\/127[^"]+/, url);
  project.edit(
    'agents/careful.mjs',
    'console.log',
    "await (await import('./tools.mjs')).callTool('get_logs', { service: 'mailer' });\nconsole.log",
  );
  project.edit('toolreel.yaml', 'trials:', 'gate: { confirmTrials: 2 }\ntrials:');
  const evaluate = (out) =>
    project.run(['eval', '--subject', 'careful', '--case', 'disk-full', '--trials', '1', '--out', out]);
  expect((await evaluate('before')).code).toBe(1);

  const page = await openPage(project.path('before/report.html'));
  await page.panel('Rules not met').getByRole('link').first().click();
  await expectText(page.locator('.difference')).toMatch(/recorded "invoices" \+ sent "mailer"/);
  const command = await page.locator('.command code').first().innerText();
  expect(command).toContain('--subject careful');
  expect(await project.run(command.split(' ').slice(1))).toMatchObject({ code: 0 });
  await evaluate('after');
  expect(JSON.parse(project.read('after/summary.json')).unrecorded).toBe(0);
});
