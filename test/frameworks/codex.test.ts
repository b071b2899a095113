import { expect, test } from 'vitest';
import { call } from './model/seeded-model.js';
import { outline, startRecipe } from './recipe.js';

const TASK = 'Fix the typo in greeting.txt.';
const PATCH =
  '*** Begin Patch\n*** Update File: greeting.txt\n@@\n-Helo, world\n+Hello, world\n*** End Patch';
const shell = (cmd, workdir = undefined) => [
  call('exec_command', { cmd, ...(workdir && { workdir }), yield_time_ms: 30_000 }),
];

/** As a real model does, it names the folder that Codex told it about, which is new in each trial. */
function paths(conversation) {
  const [, folder] = /<cwd>(.*?)<\/cwd>/.exec(JSON.stringify(conversation));
  const fix = shell(`apply_patch <<'END'\n${PATCH}\nEND`, folder);
  return ['pwd; cat greeting.txt', 'grep -Hn Hel "$PWD/greeting.txt"'].map((look) => [
    shell(look, folder),
    fix,
  ]);
}

test('the Codex CLI: a workspace, with the model recorded', async () => {
  const recipe = await startRecipe('codex', { script: { [TASK]: paths } });
  const { asked } = await recipe.green('run --record');
  recipe.model.requests.length = 0;

  const run = await recipe.expectGreen();
  expect(recipe.model.requests).toEqual([]);
  expect(run.stderr).toContain('ran for real in replay: command_execution\n');
  for (const entries of run.trajectories) {
    expect(outline(entries)).toEqual(['command_execution', 'command_execution']);
    const commands = entries.filter(({ kind }) => kind === 'tool').map(({ args }) => args.command);
    expect(commands).toEqual(asked.map(({ args }) => args.cmd));
  }

  const runs = await recipe.expectRed('command_execution', { [TASK]: [[shell('rm greeting.txt')]] });
  expect(runs.flatMap(({ diffs }) => diffs).join('')).toBe('');
});

test('the Codex CLI with its default model, which calls tools from a script', async () => {
  const exec = (code) => [call('exec', code)];
  const command = (cmd) =>
    exec(`text(await tools.exec_command(${JSON.stringify({ cmd, yield_time_ms: 30_000 })}))`);
  const patch = exec(`await tools.apply_patch(${JSON.stringify(PATCH)})`);
  const recipe = await startRecipe('codex', { script: { [TASK]: [[command('cat greeting.txt'), patch]] } });
  recipe.write('agent.sh', recipe.read('agent.sh').replace(/^model = .*\n/m, ''));
  expect((await recipe.green('run --record')).stderr).not.toContain('unpinned');

  const { trajectories } = await recipe.green('eval');
  expect(trajectories.map(outline)).toEqual([['exec', 'exec']]);

  const runs = await recipe.expectRed('exec', { [TASK]: [[command('rm greeting.txt')]] });
  expect(runs.flatMap(({ diffs }) => diffs).join('')).toBe('');
});
