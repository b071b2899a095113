import { cpSync, existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { anthropicStandIn, openaiStandIn } from '../../../support/chat-stand-in.js';
import { cloudflareStandIn, typesafeStandIn } from '../../../support/jev-stand-in.js';
import { JUDGE_ENV, RUBRIC } from '../../../support/judge.js';
import { makeProject, ROOT } from '../../../support/project.js';
import { makeSuite, readRows } from '../../../support/runs.js';

function triage() {
  const project = makeProject();
  cpSync(join(ROOT, 'examples/triage'), project.dir, { recursive: true });
  const args = ['eval', '--config', 'toolreel.judge.yaml', '--no-baseline', '--trials', '1', '--out', 'run'];
  return { project, args };
}

test.each([
  ['typesafe', 'jev-1.13.0', typesafeStandIn],
  ['cloudflare', 'jev-1.13.0', cloudflareStandIn],
  ['openai', 'gpt-4.1-mini', openaiStandIn],
  ['anthropic', 'claude-sonnet-4-5', anthropicStandIn],
])('the triage example is judged through %s, and the sloppy agent still fails', async (api, model, start) => {
  const service = await start();
  const { project, args } = triage();
  const judge = ['--judge-api', api, '--judge-model', model, '--judge-url', service.url];
  const { code, stdout } = await project.run([...args, ...judge], { env: JUDGE_ENV });

  const rowsOf = (subject) => readRows(project).filter((row) => row.subject === subject);
  const judged = { verdict: 'pass', judge: { api, score: expect.closeTo(1), usd: expect.any(Number) } };
  expect(rowsOf('careful')).toMatchObject(Array(3).fill(judged));
  expect(rowsOf('sloppy')).toMatchObject(Array(3).fill({ verdict: 'fail', judge: null }));
  expect([code, service.requests.length]).toEqual([1, 3]);
  expect(stdout).toContain('scored 3 of 3 trials (3 pass); mean 1.000');
  expect(service.requests.map(({ text }) => text).join()).toMatch(/A deploy shrank.*get_db_status/);
});

test('a missing credential is reported before any trial runs', async () => {
  const { project, args } = triage();
  const refused = await project.run([...args, '--judge-url', (await typesafeStandIn()).url]);
  expect(refused).toMatchObject({ code: 2, stderr: expect.stringContaining('TYPESAFE_API_KEY is not set') });
  expect(existsSync(project.path('run'))).toBe(false);
});

test("the agent gets neither the configured judge's credential nor that of one that a flag names", async () => {
  const service = await openaiStandIn();
  const suite = makeSuite(
    { one: { allowNoCalls: true } },
    {
      agent: [
        'node',
        '-p',
        'Object.keys(process.env).filter((name) => /^(TYPESAFE|OPENAI|ANTHROPIC)/.test(name)).join()',
      ],
      upstreams: { shop: service.url },
      judge: { url: service.url, rubric: 'rubric.yaml' },
    },
    { 'rubric.yaml': RUBRIC },
  );
  const judge = ['--judge-backend', 'llm', '--judge-model', 'm'];
  await suite.run(['eval', '--trials', '1', '--out', 'run', ...judge], { env: JUDGE_ENV });
  expect(readRows(suite)).toMatchObject([{ verdict: 'pass', recommendation: 'ANTHROPIC_API_KEY' }]);
});
