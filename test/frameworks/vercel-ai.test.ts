import { expect, test } from 'vitest';
import { startApi } from '../support/api.js';
import { call } from './model/seeded-model.js';
import { expectEachCallOnce, outline, startRecipe } from './recipe.js';

const TASK = 'Issue 8 repeats issue 7. Check, and close it.';
const [get7, get8] = [7, 8].map((number) => call('get_issue', { number }));
const close = call('close_issue', { number: 8 });
const script = {
  [TASK]: [
    [[get7, get8], [close]],
    [[get8, get7], [close]],
    [[get7], [get8], [close]],
  ],
};

test('the Vercel AI SDK: streamed calls of functions that use HTTP', async () => {
  const tracker = await startApi(({ method, url }) => ({ url, state: method === 'GET' ? 'open' : 'closed' }));
  const recipe = await startRecipe('vercel-ai', {
    script,
    toolsUrl: tracker.url,
    initFlags: ['--upstream', tracker.url],
  });
  await recipe.green('run --record');
  expect(tracker.requests.splice(0)).toHaveLength(3);

  const run = await recipe.expectGreen();
  expect(run.distinctPaths).toBeGreaterThan(1);
  expectEachCallOnce(run);
  for (const entries of run.trajectories) {
    expect(outline(entries).sort()).toEqual([
      'close_issue',
      'close_issue > PATCH /issues/8',
      'get_issue',
      'get_issue',
      'get_issue > GET /issues/7',
      'get_issue > GET /issues/8',
    ]);
  }

  await recipe.expectRed('delete_issue', { [TASK]: [[[call('delete_issue', { number: 8 })]]] });
  expect(tracker.requests).toEqual([]);

  recipe.model.script = script;
  recipe.write('agent.mjs', recipe.read('agent.mjs').replace('Read an issue', 'Read one issue'));
  const tooEarly = await recipe.run(['repin'], { env: recipe.env });
  expect(tooEarly.stderr).toContain('run "toolreel eval" once, and repin again');
  const edited = await recipe.toolreel('eval');
  expect(edited.code, edited.log).toBe(1);
  const [, advice] = /toolreel (repin.*)/.exec(edited.stderr);
  const repinned = await recipe.run(advice.split(' '), { env: recipe.env });
  expect(repinned.code, repinned.stderr).toBe(0);
  await recipe.green('eval --no-baseline');
  expect(tracker.requests).toEqual([]);
});
