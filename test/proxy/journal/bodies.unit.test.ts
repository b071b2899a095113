import { mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { BodyTable } from '../../../src/proxy/journal/bodies.js';
import { openDatabase } from '../../../src/proxy/journal/database.js';
import { enforceLimit } from '../../../src/proxy/journal/retention.js';

const START = Buffer.alloc(2 ** 20 - 3, 'a');
const bodyEnding = (text) => Buffer.concat([START, Buffer.from(text)]);

function table() {
  const dir = mkdtempSync(join(tmpdir(), 'toolreel-'));
  const database = openDatabase(dir);
  onTestFinished(() => rmSync(dir, { recursive: true }));
  return { dir, database, bodies: new BodyTable(database) };
}

test('a secret that lies across two pieces of a body leaves the file, and a body that shares a piece stays whole', () => {
  const { dir, database, bodies } = table();
  const [secret, other] = ['TOP-SECRET', 'TOP-FLOOR'].map((text) => bodies.add(bodyEnding(text)));
  bodies.replace(secret, bodyEnding('hidden'));
  expect(bodies.read(secret).equals(bodyEnding('hidden'))).toBe(true);
  expect(bodies.read(other).equals(bodyEnding('TOP-FLOOR'))).toBe(true);
  database.close();
  for (const file of readdirSync(dir)) expect(readFileSync(join(dir, file)).includes('-SECRET')).toBe(false);
});

test('the limit on the journal removes the pieces of a body only with the last call that has them', () => {
  const { database, bodies } = table();
  const [old, kept] = ['TOP-OLD', 'TOP-KEPT'].map((text) => bodies.add(bodyEnding(text)));
  for (const [key, id] of [old, kept].entries()) {
    database.prepare(`INSERT INTO sessions VALUES (?, '', '', '', NULL, '', '', 'closed')`).run(key + 1);
    database
      .prepare(`INSERT INTO calls (id, facts, request) VALUES (?, '{}', ?)`)
      .run((key + 1) * 2 ** 28 + 1, id);
  }
  enforceLimit(database, 1, new Set([2]));
  expect(bodies.read(kept).equals(bodyEnding('TOP-KEPT'))).toBe(true);
  expect(database.prepare('SELECT count(*) FROM bodies').pluck().get()).toBe(3);
  database.close();
});
