import { rmSync } from 'node:fs';
import { expect, test } from 'vitest';
import { JEV_KEY, typesafeStandIn } from '../../../support/jev-stand-in.js';
import { judgeAt, RUBRIC } from '../../../support/judge.js';
import { makeProject } from '../../../support/project.js';

async function start() {
  const [service, project] = [await typesafeStandIn(), makeProject()];
  return { service, project, judge: (options = {}) => judgeAt(service, {}, { project, ...options }) };
}

test('the request, raw replies, models and usage are frozen, with no credential', async () => {
  const { service, project, judge } = await start();
  service.script.push({ status: 529, body: 'busy' });
  const text = project.read(`run/${(await judge()()).exchange}`);
  expect(text).not.toContain(JEV_KEY);
  expect(JSON.parse(text)).toMatchObject({
    format: 1,
    requestedModel: 'jev-1.13.0',
    resolvedModel: 'jev-1.13.0',
    cost: { outputTokens: 61 },
    request: { url: `${service.url}/v1/systemone`, body: service.requests[0].body },
    replies: [
      { status: 529, body: 'busy' },
      { status: 200, requestId: 'req_1', body: expect.stringContaining('"legend"') },
    ],
  });
});

test('equal requests are sent once: at the same time, in a regrade, and in another run', async () => {
  const { service, project, judge } = await start();
  const first = judge();
  const results = await Promise.all([first(), first(), first()]);
  expect(results.map(({ reused }) => reused)).toEqual([false, true, true]);

  const other = await judge({ run: 'other' })();
  expect(project.files('other/judge/exchanges')).toEqual([`other/${other.exchange}`]);
  rmSync(project.path('data'), { recursive: true });
  expect(await judge({ env: {} })()).toEqual({ ...results[0], reused: true });
  expect(service.requests).toHaveLength(1);
});

test('a changed threshold costs nothing; a changed level, answer or askAgain is a new request', async () => {
  const { service, judge } = await start();
  await judge()();
  const questions = [{ ...RUBRIC.questions[0], pass_at: 0.99 }, RUBRIC.questions[1]];
  expect(await judge({ rubric: { ...RUBRIC, questions } })()).toMatchObject({
    verdict: 'review_needed',
    reused: true,
  });

  const dimensions = [RUBRIC.dimensions[0], { ...RUBRIC.dimensions[1], levels: ['Bad', 'Fair', 'Good'] }];
  await judge({ rubric: { ...RUBRIC, dimensions } })();
  await judge()('Another answer.');
  await judge({ askAgain: true })();
  expect(service.requests).toHaveLength(4);
});

test('a failed or damaged exchange is asked for again, and one of a newer format is refused', async () => {
  const { service, project, judge } = await start();
  service.script.push((reply) => delete reply.answers.clarity);
  expect((await judge()()).verdict).toBe('incomplete');
  const { verdict, exchange } = await judge()();
  expect(verdict).toBe('pass');

  const text = project.read(`run/${exchange}`);
  for (const folder of ['run', 'data']) project.write(`${folder}/${exchange}`, text.slice(0, 50));
  expect(await judge()()).toMatchObject({ verdict: 'pass', reused: false });
  project.write(`run/${exchange}`, { ...JSON.parse(text), format: 2 });
  await expect(judge()()).rejects.toThrow('newer Toolreel');
});
