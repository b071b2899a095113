import { expect, test } from 'vitest';
import { makeSuite } from '../../support/suite.js';

const ECHO = 'console.log(input)';

test('a bare number is the answer as a number and as text, and a field keeps its type', async () => {
  const answers = {
    a: ['42', '42'],
    b: ['42', 42],
    c: ['42', { $contains: '4' }],
    d: ['42', { $not: 42 }],
    e: [{ total: 42 }, { total: '42' }],
  };
  const cases = Object.entries(answers).map(([id, [input, answer]]) => [id, { input, expect: { answer } }]);
  const suite = makeSuite(ECHO, { cases: Object.fromEntries(cases) });
  await suite.toolreel('eval --out out');
  expect(suite.verdicts()).toEqual(['pass', 'pass', 'pass', 'fail', 'fail']);
});

test('credentials that a failing script prints reach no file and no log', async () => {
  const env = { SHOP_API_KEY: 'shop-0123456789abcdef', TYPESAFE_API_KEY: 'judge-0123456789abcdef' };
  const script = 'echo refused $SHOP_API_KEY $TYPESAFE_API_KEY; exit 1';
  const suite = makeSuite(ECHO, { cases: { a: { expect: { script } } } });
  const { stdout, stderr } = await suite.toolreel('eval --out out', { env });
  const files = ['results.jsonl', 'report.md', 'junit.xml'].map((name) => suite.read(`out/${name}`));
  expect(stdout).toContain('exited 1: refused');
  expect([stdout, stderr, ...files].join()).not.toContain('0123456789abcdef');
});

test("reported tokens get their model's list price, with cached ones cheaper", async () => {
  const tokens = { input_tokens: 100_000, output_tokens: 10_000 };
  const usages = {
    a: tokens,
    b: { ...tokens, cached_input_tokens: 100_000 },
    c: { input_tokens: 0, cache_read_input_tokens: 100_000, output_tokens: 10_000 },
    d: { ...tokens, usd: 7 },
    e: { ...tokens, model_id: 'home-made' },
  };
  const cases = Object.entries(usages).map(([id, usage]) => [id, { input: { usage } }]);
  const subjects = { agent: { command: 'cat', model: 'gpt-4o' } };
  const suite = makeSuite('', { cases: Object.fromEntries(cases), config: { subjects } });
  await suite.toolreel('eval --out out');
  expect(suite.lines('out/results.jsonl').map(({ usd }) => usd)).toEqual([0.35, 0.225, 0.225, 7, null]);
});

test('a tool that answered "not found" may be cited, and one that only failed may not', async () => {
  const answering = (status) => ({
    overrides: [{ respond: { status, body: {} } }],
    expect: { evidence: {} },
  });
  const suite = makeSuite("await get('/orders'); answer({ evidence: ['GET /orders'] })", {
    cases: { a: answering(404), b: answering(403), c: answering(503) },
  });
  await suite.toolreel('eval --out out');
  expect(suite.verdicts()).toEqual(['pass', 'fail', 'fail']);
});

test('redaction neither hides a leaked key from a pattern nor spoils a right answer', async () => {
  const noKey = { $not: { $regex: 'sk-proj' } };
  const script = `
    const key = 'sk-proj-' + 'abcdefghijklmnopqrstuvwxyz123456';
    if (input === 'write') fs.writeFileSync('code.txt', key);
    answer(input === 'leak' ? 'it is ' + key : { password: input });`;
  const suite = makeSuite(script, {
    cases: {
      a: { input: 'leak', expect: { answer: noKey } },
      b: { input: 'write', workspace: 'repo', expect: { diff: noKey } },
      c: { input: 'reset', expect: { answer: { password: 'reset' } } },
      d: { input: 'kept', expect: { answer: { password: 'reset' } } },
      e: { turns: ['leak', 'reset'], expect: { turns: [noKey] } },
    },
    files: { 'repo/code.txt': 'none' },
  });
  for (const line of ['eval --out out', 'grade out --frozen']) {
    await suite.toolreel(line);
    expect(suite.verdicts()).toEqual(['fail', 'fail', 'pass', 'fail', 'fail']);
  }
  expect(suite.read('out/results.jsonl')).not.toContain('abcdefghijklmnop');
});
