import { expect, test } from 'vitest';
import { makeProject } from '../support/project.js';
import { call } from './model/seeded-model.js';
import { expectEachCallOnce, outline, startRecipe } from './recipe.js';

const TASK = 'Remember that Acme is on the gold plan.';
const search = call('memory_search_nodes', { query: 'Acme' });
const open = call('memory_open_nodes', { names: ['Acme'] });
const create = call('memory_create_entities', {
  entities: [{ name: 'Acme', entityType: 'customer', observations: ['On the gold plan'] }],
});

test('LangChain: an MCP server on stdio, and Anthropic’s stream', async () => {
  const store = makeProject();
  const recipe = await startRecipe('langchain', {
    script: { [TASK]: [[[search, open], [create]]] },
    initFlags: ['--mcp', 'node_modules/.bin/mcp-server-memory'],
    env: { MEMORY_FILE_PATH: store.path('memory.jsonl') },
  });
  await recipe.green('run --record');
  const memory = store.read('memory.jsonl');
  expect(memory).toContain('Acme');

  recipe.model.script[TASK].push([[open], [create]], [[search], [create]]);
  const run = await recipe.expectGreen();
  expect(run.distinctPaths).toBeGreaterThan(1);
  expectEachCallOnce(run);
  expect(run.stderr).not.toContain('ran for real');
  expect(run.trajectories.flatMap(outline).sort()).toEqual(
    run.asked.flatMap(({ name }) => [name, `${name} > ${name.replace('memory_', '')}`]).sort(),
  );

  const forget = call('memory_delete_entities', { entityNames: ['Acme'] });
  await recipe.expectRed('memory_delete_entities', { [TASK]: [[[forget]]] });
  expect(store.read('memory.jsonl')).toBe(memory);
});
