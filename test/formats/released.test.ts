// The samples in v1 were written by the first release. Never regenerate them: add a folder for a new version.
import { cpSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { expect, test } from 'vitest';
import { makeProject, ROOT } from '../support/project.js';
import { during, inTurn, texts, trajectory } from '../support/proxy.js';

function sample() {
  const project = makeProject();
  cpSync(join(import.meta.dirname, 'v1'), project.dir, { recursive: true });
  return project;
}

test('a recording of format 1 replays', async () => {
  const result = await sample().run([
    'replay',
    'shop',
    '--',
    'python3',
    join(ROOT, 'examples/shop/agent.py'),
  ]);
  expect(result).toMatchObject({ code: 0, stdout: 'Order 7 is refunded.\n' });
});

test('a run and a baseline of format 1 are gated, graded again and reported', async () => {
  const project = sample();
  expect(await project.run(['gate', 'run'])).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('from 100% to 100%'),
  });
  for (const command of ['grade', 'report']) expect((await project.run([command, 'run'])).code).toBe(0);
  expect(JSON.parse(project.read('run/results.jsonl'))).toMatchObject({ verdict: 'pass', tool_calls: 3 });
});

test('a journal of format 1 is read, and its interrupted take is recovered', async () => {
  const project = sample();
  mkdirSync(project.path('.toolreel'));
  new Sqlite(project.path('.toolreel/journal.db')).exec(project.read('journal.sql')).close();
  expect((await trajectory(project, '44fbeb63c1d2')).map(({ tool }) => tool)).toEqual([
    'get_order',
    'refund',
    'get_order',
  ]);
  expect(texts(await during(project, ['replay', 'crashed'], inTurn('/orders/8')))[0]).toContain('notebook');
});
