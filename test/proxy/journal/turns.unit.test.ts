import { mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { Journal } from '../../../src/proxy/journal/journal.js';

test('a secret that lies across a shared line and a new one is scrubbed, and later turns still read whole', async () => {
  const dataDir = mkdtempSync(join(tmpdir(), 'toolreel-'));
  onTestFinished(() => rmSync(dataDir, { recursive: true }));
  const journal = new Journal({ dataDir, config: { limits: { journalMb: 10 } } });
  const log = (seq, text) =>
    journal.log(1, { seq, kind: 'model', args: { text }, request: { headers: [], body: Buffer.from(text) } });
  const start = `${'a'.repeat(400)} ${'b'.repeat(400)}FIRST-HALF `;
  const texts = [`${start}other`, ...Array.from({ length: 15 }, (_, at) => `${start}SECOND-HALF ${at}`)];
  await Promise.all(texts.map((text, at) => log(at + 1, text)));

  const clean = (text) => text.replace('FIRST-HALF SECOND-HALF', 'hidden');
  journal.scrub(1, (bytes) => (bytes.includes('F SECOND') ? Buffer.from(clean(bytes.toString())) : bytes));
  await log(17, clean(texts[15]));

  const read = [...journal.calls.read(1)].map(({ args, request }) => [args.text, request.body.toString()]);
  expect(read).toEqual([...texts, texts[15]].map((text) => [clean(text), clean(text)]));
  for (const file of readdirSync(dataDir))
    expect(readFileSync(join(dataDir, file)).includes('SECOND')).toBe(false);
  journal.close();
});
