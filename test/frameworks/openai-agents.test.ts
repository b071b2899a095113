import { expect, test } from 'vitest';
import { call } from './model/seeded-model.js';
import { expectEachCallOnce, outline, startRecipe } from './recipe.js';

const TASK = 'I was charged twice.';
const QUESTIONS = ['Is a charge repeated?', 'List the charges.'];
const handOff = call('transfer_to_billing');
const script = {
  [TASK]: QUESTIONS.map((input) => [[handOff], [call('audit', { input })], [call('refund', { amount: 42 })]]),
  ...Object.fromEntries(QUESTIONS.map((question) => [question, [[[call('read_ledger')]]]])),
};

test('OpenAI Agents: a handoff, a sub-agent and recorded functions', async () => {
  const recipe = await startRecipe('openai-agents', { script });
  await recipe.green('run --record');
  const ledger = 'charge,42\ncharge,42\nrefund,42\n';
  expect(recipe.read('ledger.csv')).toBe(ledger);

  const run = await recipe.expectGreen();
  expect(run.distinctPaths).toBeGreaterThan(1);
  expectEachCallOnce(run);
  expect(run.stderr).not.toContain('ran for real');
  for (const entries of run.trajectories) {
    expect(outline(entries)).toEqual([
      'transfer_to_billing',
      'transfer_to_billing > audit',
      'audit > read_ledger',
      'read_ledger > read_ledger',
      'transfer_to_billing > refund',
      'refund > refund',
    ]);
  }

  await recipe.expectRed('wipe_ledger', { [TASK]: [[[handOff], [call('wipe_ledger')]]] });
  expect(recipe.read('ledger.csv')).toBe(ledger);
});
