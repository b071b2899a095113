import { mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { Journal } from '../../../src/proxy/journal/journal.js';

function openJournal() {
  const dataDir = mkdtempSync(join(tmpdir(), 'toolreel-'));
  const journal = new Journal({ dataDir, config: { limits: { journalMb: 10 } } });
  onTestFinished(() => {
    journal.close();
    rmSync(dataDir, { recursive: true });
  });
  return journal;
}

const few = (...values) => fc.constantFrom(...values);
const maybe = (arbitrary) => fc.option(arbitrary, { nil: undefined });
const headers = fc.array(fc.tuple(few('a', 'A', 'b'), few('1', '2', '')), { maxLength: 4 });
const body = few('', '{}', 'text').map((text) => Buffer.from(text));
const answer = fc.record({ status: few(200, 404), headers, body, ms: maybe(few(0, 7)) });
const anyCall = fc.record({
  upstream: few('shop', 'mail'),
  protocol: few('http', 'mcp'),
  kind: few('tool', 'protocol'),
  tool: few('get_order', 'refund'),
  effect: few('read', 'write'),
  decision: few('allow', 'deny'),
  outcome: few('replayed', 'live'),
  args: few({}, { id: 7 }),
  request: fc.record({ method: few('GET', 'POST'), target: few('/a', '/b'), headers, body }),
  response: maybe(answer),
  given: maybe(answer),
  source: maybe(fc.record({ recording: few('one', 'two'), take: few('t1', 't2'), call: few(1, 2) })),
  error: maybe(few('lost')),
});

test('calls read back as they were logged, whatever they share with the first of their sort', async () => {
  const journal = openJournal();
  let session = 0;
  const readsBack = async (calls) => {
    const logged = calls.map((call, at) => ({ ...call, seq: at + 1, argsAreBody: false }));
    session++;
    await Promise.all(logged.map((call) => journal.log(session, call)));
    expect([...journal.calls.read(session)]).toEqual(logged);
    expect([...journal.calls.read(session, 1)]).toEqual(logged.slice(1));
  };
  await fc.assert(fc.asyncProperty(fc.array(anyCall, { minLength: 1 }), readsBack), {
    seed: 16,
    numRuns: 40,
  });
});

const callWith = (seq, header, more) => ({
  seq,
  upstream: 'shop',
  outcome: 'live',
  args: {},
  request: { method: 'GET', target: '/', headers: [['x-note', header]], body: Buffer.alloc(0) },
  ...more,
});

test('a secret in a header that calls share is scrubbed from all of them', async () => {
  const journal = openJournal();
  await Promise.all([1, 2].map((seq) => journal.log(1, callWith(seq, 'late-secret'))));
  journal.scrub(1, (bytes) =>
    bytes.includes('late-secret') ? Buffer.from(bytes.toString().replaceAll('late-secret', 'hidden')) : bytes,
  );
  await journal.log(1, callWith(3, 'hidden'));

  expect([...journal.calls.read(1)].map(({ request }) => request.headers[0][1])).toEqual(
    Array(3).fill('hidden'),
  );
  for (const file of readdirSync(journal.dataDir))
    expect(readFileSync(join(journal.dataDir, file)).includes('late-secret')).toBe(false);
});

test('a call after a failed commit builds on nothing that was rolled back', async () => {
  const journal = openJournal();
  const response = { status: 200, headers: [], body: Buffer.alloc(1000, 'a') };
  const replayed = (seq, more) => callWith(seq, 'plain', { outcome: 'replayed', response, ...more });
  const failed = [journal.log(1, replayed(1)), journal.log(1, replayed(2, { durationMs: 1n }))];
  await expect(Promise.all(failed)).rejects.toThrow();

  await journal.log(1, replayed(3));
  expect([...journal.calls.read(1)]).toMatchObject([replayed(3)]);
});
