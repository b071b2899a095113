import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { installed, outputOf } from '../services/servers/program.js';
import { ROOT } from '../support/project.js';
import { call } from './model/seeded-model.js';
import { expectEachCallOnce, outline, startRecipe } from './recipe.js';

const [COMPLAINT, CONSENT] = ['Order 7 never came.', 'Yes, refund it.'];
const [look, refund] = ['get_order', 'refund'].map((name) => call(name, { order_id: 7 }));
const script = { [COMPLAINT]: [[[look]]], [CONSENT]: [[[refund]], [[look], [refund]]] };
const PRINT_STATE = `import sqlite3; print(*sqlite3.connect("shop.db").execute("SELECT state FROM orders").fetchone())`;

test('LangGraph: recorded Python functions, over two turns', async () => {
  const python = installed('langgraph', 'python3');
  const recipe = await startRecipe('langgraph', {
    script,
    programs: dirname(python),
    env: { PYTHONPATH: join(ROOT, 'clients/python') },
  });
  const state = () => outputOf(python, ['-c', PRINT_STATE], { cwd: recipe.dir });
  await recipe.green('run --record');
  expect(await state()).toBe('refunded\n');
  await outputOf(python, ['reset.py'], { cwd: recipe.dir });

  const run = await recipe.expectGreen();
  expect(run.distinctPaths).toBeGreaterThan(1);
  expectEachCallOnce(run);
  expect(run.stderr).not.toContain('ran for real');
  expect(run.trajectories.flatMap(outline)).toEqual(
    run.asked.flatMap(({ name }) => [name, `${name} > ${name}`]),
  );
  expect(await state()).toBe('lost\n');

  await recipe.expectRed('refund', { [COMPLAINT]: [[[look], [refund]]] });
  expect(await state()).toBe('lost\n');
});
